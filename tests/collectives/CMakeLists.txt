weft_add_library(test_trials SOURCES calls.c reference.c trial.c LIBRARIES test_harness m)
weft_add_library(test_collectives_suite SOURCES algorithms.c cases.c numerics.c overlap.c sequences.c
                 LIBRARIES test_trials)

if(BUILD_TESTING)
  weft_add_job_test(collectives SOURCES main.c LIBRARIES test_collectives_suite)
endif()
