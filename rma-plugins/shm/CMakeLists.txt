weft_add_plugin(rma shm SOURCES plugin.c copies.c LIBRARIES weft_inline)
