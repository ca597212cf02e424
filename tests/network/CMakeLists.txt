weft_add_library(weft_test_network SOURCES network.c LIBRARIES test_harness)
weft_add_job_test(network SOURCES network_test.c LIBRARIES weft_test_network)
