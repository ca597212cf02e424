weft_add_library(weft_base SOURCES error.c names.c text.c value.c
                 LIBRARIES weft_core_headers Threads::Threads m)
