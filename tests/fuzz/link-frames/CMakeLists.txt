weft_add_fuzzer(link-frames SOURCES link_frames.c LIBRARIES test_control_host)
