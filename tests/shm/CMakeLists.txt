weft_add_library(test_shm_rig SOURCES rig.c LIBRARIES weft_net_shm)
weft_add_unit_test(shm-protocol SOURCES protocol.c LIBRARIES test_shm_rig)
