weft_add_library(test_trials SOURCES calls.c reference.c trial.c LIBRARIES test_harness m)
weft_add_job_test(collectives SOURCES algorithms.c main.c numerics.c overlap.c sequences.c
                  LIBRARIES test_trials)
