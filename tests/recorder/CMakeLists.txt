# Python's JSON parser is the judge of what the recorder writes.
weft_add_library(test_recorder_judge SOURCES judge.c LIBRARIES test_harness)
target_compile_definitions(test_recorder_judge PRIVATE JUDGE="${CMAKE_CURRENT_SOURCE_DIR}/judge.py")

weft_add_job_test(recorder SOURCES jobs.c LIBRARIES test_recorder_judge)
weft_add_job_test(recorder-files SOURCES files.c
                  LIBRARIES test_recorder_judge weft_recorder test_job_alone)
