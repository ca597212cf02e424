find_package(Python3 REQUIRED COMPONENTS Interpreter)

# weft_add_script_test(NAME): runs test_NAME.py as the test tools.NAME.
function(weft_add_script_test name)
  add_test(NAME tools.${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(tools.${name} PROPERTIES LABELS tools TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_SANITIZE=${WEFT_SANITIZE};CC=${CMAKE_C_COMPILER}")
endfunction()

foreach(name run bench tune info links examples install package compare sweep nics one_sided gpu scaling)
  weft_add_script_test(${name})
endforeach()

set(info ${PROJECT_SOURCE_DIR}/tools/info)
weft_add_unit_test(links-schedule LIBRARIES weft_cli
                   SOURCES links_schedule.c ${info}/array.c ${info}/judge.c ${info}/schedule.c)
target_include_directories(test-links-schedule PRIVATE ${info})

add_library(weft-net-unplugged MODULE unplugged_net.c)
target_link_libraries(weft-net-unplugged PRIVATE weft_api)
set_target_properties(weft-net-unplugged PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unplugged)

# One of its rules is a bound on how long a sleeper takes to wake.
weft_add_script_test(check)
set_tests_properties(tools.check PROPERTIES RUN_SERIAL TRUE)

weft_add_conformance_test(mesh SOURCES mesh.c)

# The two benchmarks with sabotage.c between them and the library.
add_library(test_sabotage OBJECT sabotage.c)
target_link_libraries(test_sabotage PUBLIC weft)
target_link_options(test_sabotage INTERFACE LINKER:--wrap=weft_allgather,--wrap=weft_comm_history)
add_executable(sabotaged-bench $<TARGET_OBJECTS:weft-bench>)
target_link_libraries(sabotaged-bench PRIVATE test_sabotage weft_calls)
add_executable(sabotaged-grid $<TARGET_OBJECTS:grid-weft>)
target_link_libraries(sabotaged-grid PRIVATE test_sabotage weft_grid)

# weft-tune with those faults, and with a clock that only its calls move.
add_executable(staged-tune $<TARGET_OBJECTS:weft-tune> staged_clock.c)
target_link_libraries(staged-tune PRIVATE test_sabotage weft_calls weft_table)
target_link_options(staged-tune PRIVATE LINKER:--wrap=cli_now,--wrap=weft_reduce_scatter)

weft_add_script_test(doc_samples)
weft_add_script_test(example_plugins)

# The long run puts the example transport through the whole suite.
weft_register_cases(conformance.example PROGRAM conformance
                    SETTINGS WEFT_PLUGIN_PATH=${PROJECT_BINARY_DIR}/examples WEFT_NET=unix
                    USUAL every_small_size truncation_gives_both_sizes unexpected_in_reverse_order
                          ended_sends_outlive_their_sender)
