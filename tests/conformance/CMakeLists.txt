weft_add_library(test_conformance_suite
  SOURCES cases.c completions.c concurrency.c deaths.c host_program.c hosts.c large.c messages.c
          mismatches.c recovery.c resources.c stalls.c suite.c unexpected.c
  LIBRARIES test_trials)
weft_add_module(check-faults SOURCES audit.c faulty_plugin.c LIBRARIES ${CMAKE_DL_LIBS})
add_dependencies(test_conformance_suite check-faults)

if(BUILD_TESTING)
  weft_add_conformance_test(conformance SOURCES main.c LIBRARIES test_conformance_suite)
endif()
