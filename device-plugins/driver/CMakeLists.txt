# What cuda and hip share. Each of them defines what vendor.h declares.
weft_add_library(weft_driver SOURCES devices.c errors.c kernels.c loader.c memory.c plugin.c queues.c
                 LIBRARIES weft_inline Threads::Threads ${CMAKE_DL_LIBS})
