weft_add_plugin(rma shm SOURCES plugin.c LIBRARIES weft_inline)
