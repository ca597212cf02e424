pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

weft_add_library(weft_cli SOURCES cli/cli.c)
target_include_directories(weft_cli PUBLIC cli)

function(weft_add_tool name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE weft_cli ${arg_LIBRARIES})
  install(TARGETS ${name} RUNTIME DESTINATION bin)
endfunction()

weft_add_tool(weft-run
  SOURCES run/main.c run/binding.c run/labels.c run/processes.c run/supervisor.c
  LIBRARIES PkgConfig::hwloc PkgConfig::sodium m)

weft_add_tool(weft-info SOURCES info/main.c LIBRARIES weft)

weft_add_tool(weft-bench
  SOURCES bench/gpu.c bench/main.c bench/measure.c bench/one_sided.c bench/operations.c
          bench/options.c bench/report.c bench/values.c
  LIBRARIES weft m ${CMAKE_DL_LIBS})
