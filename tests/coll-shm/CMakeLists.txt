weft_add_job_test(coll-shm SOURCES jobs.c LIBRARIES test_trials)
weft_add_unit_test(coll-shm-protocol SOURCES protocol.c LIBRARIES weft_coll_shm)
