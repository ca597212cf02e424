file(GLOB sources CONFIGURE_DEPENDS *.c ../rma/*.c ../device/*.c)
weft_add_library(weft_comm SOURCES ${sources}
                 LIBRARIES weft_core_headers weft_inline weft_streaming Threads::Threads)
