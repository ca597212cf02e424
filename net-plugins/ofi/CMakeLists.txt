pkg_check_modules(libfabric IMPORTED_TARGET GLOBAL libfabric>=1.17)
if(NOT libfabric_FOUND)
  message(STATUS "The ofi plugin is left out: it needs libfabric 1.17 or later")
  return()
endif()

weft_add_library(weft_ofi_common SOURCES hardware.c LIBRARIES weft_front)
weft_add_plugin(net ofi SOURCES plugin.c LIBRARIES weft_ofi_common)
weft_add_engine(ofi
  SOURCES endpoint.c engine.c manners.c memory.c port.c progress.c provider.c receive.c rma.c
          tcp.c transmit.c
  LIBRARIES weft_ofi_common weft_inet PkgConfig::libfabric ${CMAKE_DL_LIBS} m)
