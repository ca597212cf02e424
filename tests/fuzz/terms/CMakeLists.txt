weft_add_fuzzer(terms SOURCES terms.c LIBRARIES test_job_alone test_samples)
