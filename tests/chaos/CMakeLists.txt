weft_add_job_test(chaos SOURCES chaos.c LIBRARIES test_trials weft_test_network)
