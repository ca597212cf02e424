weft_add_fuzzer(nccl-parcels SOURCES nccl_parcels.c LIBRARIES weft_net_nccl)
