pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

weft_add_library(weft_cli SOURCES cli/cli.c)
target_link_libraries(weft_cli PRIVATE weft_inline)
target_include_directories(weft_cli PUBLIC cli)

# help2man runs the tool, which another machine's cannot do, nor always one with a sanitizer.
find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR CMAKE_CROSSCOMPILING OR WEFT_SANITIZE)
  message(STATUS "The man pages are left out; they need help2man, and a plain build for this machine")
  set(HELP2MAN OFF)
endif()

function(weft_add_man_page name summary)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
  add_custom_command(OUTPUT ${page}.gz DEPENDS ${name} manual.h2m VERBATIM
    COMMAND ${HELP2MAN} --no-info --name=${summary} --include=${CMAKE_CURRENT_SOURCE_DIR}/manual.h2m
            --output=${page} $<TARGET_FILE:${name}>
    COMMAND gzip --best --no-name --force ${page})
  add_custom_target(${name}-man ALL DEPENDS ${page}.gz)
  install(FILES ${page}.gz DESTINATION share/man/man1)
endfunction()

function(weft_add_tool name)
  cmake_parse_arguments(arg "" "SUMMARY" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE weft_cli ${arg_LIBRARIES})
  install(TARGETS ${name} RUNTIME DESTINATION bin)
  if(HELP2MAN)
    weft_add_man_page(${name} "${arg_SUMMARY}")
  endif()
endfunction()

weft_add_tool(weft-run SUMMARY "start the ranks of a job on this host"
  SOURCES run/main.c run/binding.c run/labels.c run/processes.c run/supervisor.c
  LIBRARIES PkgConfig::hwloc PkgConfig::sodium m)

weft_add_tool(weft-info SUMMARY "show a job's plugins and settings, and check a cluster's links"
  SOURCES info/main.c info/array.c info/audit.c info/judge.c info/links.c info/mailbox.c info/pair.c
          info/report.c info/schedule.c info/tree.c
  LIBRARIES weft Threads::Threads m)

# Making calls and checking their results, for the two tools below.
weft_add_library(weft_calls
  SOURCES bench/gpu.c bench/host.c bench/lists.c bench/one_sided.c bench/operations.c bench/values.c
  LIBRARIES weft_cli weft m ${CMAKE_DL_LIBS})
target_include_directories(weft_calls PUBLIC bench)

weft_add_tool(weft-bench SUMMARY "time weft's operations and check their results"
  SOURCES bench/main.c bench/measure.c bench/options.c bench/report.c LIBRARIES weft_calls)

weft_add_tool(weft-tune SUMMARY "find the fastest algorithms for a job's layout"
  SOURCES tune/main.c tune/merge.c tune/options.c tune/plan.c tune/race.c tune/report.c tune/save.c
          tune/timing.c
  LIBRARIES weft_calls weft_table)

# For vendors, so not in the wheel. Its cases are those of the suites in tests/.
if(NOT WEFT_PYTORCH)
  weft_add_tool(weft-check SUMMARY "check a plugin against the rules of its kind"
    SOURCES check/coll.c check/device.c check/main.c check/net.c check/rma.c check/rules.c
            check/subject.c check/tuner.c check/watch.c
    LIBRARIES test_collectives_suite test_conformance_suite test_device_suite test_rma_suite)
  weft_add_module(check-tap SOURCES check/tap.c)
  add_dependencies(weft-check check-tap)
endif()
