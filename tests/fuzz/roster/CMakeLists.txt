weft_add_fuzzer(roster SOURCES roster.c LIBRARIES weft_control)
