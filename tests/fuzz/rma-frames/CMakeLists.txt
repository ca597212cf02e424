weft_add_fuzzer(rma-frames SOURCES rma_frames.c LIBRARIES weft_rma_message)
