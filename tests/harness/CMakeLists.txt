weft_add_library(test_harness SOURCES check.c data.c job.c machine.c runner.c
                 LIBRARIES weft Threads::Threads ${CMAKE_DL_LIBS})
