if(NOT TARGET weft)
  return()
endif()
weft_add_library(test_trials SOURCES calls.c reference.c trial.c LIBRARIES test_harness m)
