weft_add_fuzzer(store-protocol SOURCES store_protocol.c
                LIBRARIES test_control_host test_control_rig)
