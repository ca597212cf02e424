if(NOT TARGET weft)
  return()
endif()
weft_add_library(weft_test_network SOURCES network.c LIBRARIES test_harness)
