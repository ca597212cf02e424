weft_add_fuzzer(settings SOURCES settings.c LIBRARIES test_job_alone)
