weft_add_library(weft_base SOURCES error.c names.c LIBRARIES weft_core_headers Threads::Threads)
