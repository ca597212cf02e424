pkg_check_modules(UCX QUIET IMPORTED_TARGET GLOBAL ucx>=1.13)
if(NOT UCX_FOUND)
  message(STATUS "UCX 1.13 or later was not found, so the ucx plugin is left out")
  return()
endif()

weft_add_plugin(net ucx SOURCES plugin.c LIBRARIES weft_front)
weft_add_engine(ucx
  SOURCES config.c connect.c datatype.c deputy.c devices.c endpoint.c engine.c exit.c flush.c
          imports.c listener.c log.c progress.c receive.c rma.c send.c worker.c
  LIBRARIES PkgConfig::UCX weft_front weft_inet)
