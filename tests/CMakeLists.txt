if(NOT BUILD_TESTING)
  # Only the libraries of cases that weft-check runs.
  foreach(folder harness collectives conformance rma fake-gpu device-plugins)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(PREPEND CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_SOURCE_DIR}/aarch64/skip-or-run)
endif()

# weft_add_unit_test(NAME SOURCES ... [LIBRARIES ...]): a cmocka program that runs in one process.
function(weft_add_unit_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE weft_api PkgConfig::cmocka m ${arg_LIBRARIES})
  add_test(NAME unit.${name} COMMAND test-${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

include(harness/Harness.cmake)
weft_add_subdirectories()
