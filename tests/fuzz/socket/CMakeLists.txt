weft_add_fuzzer(socket SOURCES fuzz_socket.c LIBRARIES socket_rig)
