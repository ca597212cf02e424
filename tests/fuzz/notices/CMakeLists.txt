weft_add_fuzzer(notices SOURCES notices.c surroundings.c ${PROJECT_SOURCE_DIR}/core/job/registration.c LIBRARIES weft_runtime weft_base)
