weft_add_fuzzer(notices SOURCES notices.c surroundings.c LIBRARIES weft_comm weft_base)
