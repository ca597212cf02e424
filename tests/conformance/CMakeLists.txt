weft_add_conformance_test(conformance
  SOURCES completions.c concurrency.c deaths.c host_program.c hosts.c large.c main.c messages.c
          mismatches.c recovery.c resources.c stalls.c suite.c unexpected.c
  LIBRARIES test_trials)

add_library(faulty MODULE faulty_plugin.c)
target_link_libraries(faulty PRIVATE weft_api ${CMAKE_DL_LIBS})
set_target_properties(faulty PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-conformance faulty)
target_compile_definitions(test-conformance PRIVATE FAULTY_PLUGIN="$<TARGET_FILE:faulty>")
