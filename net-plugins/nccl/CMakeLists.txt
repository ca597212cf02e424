weft_add_library(weft_nccl_vendor SOURCES vendor.c LIBRARIES weft_inline)
weft_add_plugin(net nccl SOURCES endpoint.c library.c plugin.c progress.c receive.c transmit.c
                LIBRARIES weft_nccl_vendor weft_front)
