weft_add_job_test(gpu SOURCES collectives.c failures.c main.c memory.c messages.c streams.c windows.c
                  LIBRARIES test_gpu test_trials)
