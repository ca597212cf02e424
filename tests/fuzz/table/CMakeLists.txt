weft_add_fuzzer(table SOURCES table.c LIBRARIES weft_table)
