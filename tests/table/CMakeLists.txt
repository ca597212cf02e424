# version-1.csv is what the first release wrote, and must never be changed.
weft_add_unit_test(table SOURCES reading.c LIBRARIES weft_table)
target_compile_definitions(test-table PRIVATE VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version-1.csv")

weft_add_unit_test(race SOURCES race.c ${PROJECT_SOURCE_DIR}/tools/tune/race.c)
target_include_directories(test-race PRIVATE ${PROJECT_SOURCE_DIR}/tools/tune)

weft_add_job_test(tuning SOURCES jobs.c)
