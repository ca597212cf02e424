weft_add_library(weft_net_nccl SOURCES endpoint.c library.c progress.c receive.c transmit.c vendor.c
                 LIBRARIES weft_front weft_inline)
weft_add_plugin(net nccl SOURCES plugin.c LIBRARIES weft_net_nccl)
