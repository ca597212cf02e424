weft_add_library(weft_rma_message SOURCES carrier.c LIBRARIES weft_inline)
weft_add_plugin(rma message SOURCES plugin.c LIBRARIES weft_rma_message)
