weft_add_fuzzer(shm-ring SOURCES shm_ring.c LIBRARIES test_shm_rig)
