weft_add_fuzzer(handshake SOURCES handshake.c LIBRARIES test_control_rig)
