weft_add_library(weft_recorder SOURCES dump.c json.c trace.c trace_file.c
                 LIBRARIES weft_job m)
