pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# Each part is a static library, so that unit tests and fuzzers can link it alone.
add_library(weft_core_headers INTERFACE)
target_include_directories(weft_core_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_core_headers INTERFACE weft_api weft_inline)
weft_add_subdirectories()

# These layers make a few calls upwards (comm/upcalls.h), and so are one part.
set(layers comm memory transfer failure device collective rma lifecycle calls runtime)
list(TRANSFORM layers APPEND /*.c)
file(GLOB sources CONFIGURE_DEPENDS ${layers})
weft_add_library(weft_runtime SOURCES ${sources}
                 LIBRARIES weft_core_headers weft_streaming Threads::Threads)

set(parts weft_runtime weft_mesh weft_control weft_job weft_launch weft_recorder weft_base)
add_library(weft SHARED)
foreach(part ${parts})
  target_sources(weft PRIVATE $<TARGET_OBJECTS:${part}>)
  target_link_libraries(weft PRIVATE ${part})
endforeach()
weft_optimise_across_files(weft weft_runtime)
# This file inlines all that it can see, which would otherwise be the whole core.
set_source_files_properties(rma/calls.c PROPERTIES COMPILE_OPTIONS -fno-lto)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api>
                                       $<INSTALL_INTERFACE:include>)
# It is never unloaded, because its fork handlers and the plugins' pointers to it must stay valid.
target_link_options(weft PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libweft.map
                                 LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 INSTALL_RPATH "")
install(TARGETS weft EXPORT weft-targets LIBRARY DESTINATION lib)
