weft_add_library(weft_launch SOURCES launch.c launchers.c nesting.c pmi.c pmix.c
                 LIBRARIES weft_base Threads::Threads ${CMAKE_DL_LIBS} m)
