weft_add_library(weft_net_shm
                 SOURCES endpoint.c progress.c receive.c ring.c send.c single_copy.c
                 LIBRARIES weft_inline weft_streaming)
# GCC warns that TSan ignores fences. Ours order accesses between processes, which it cannot see.
if(WEFT_SANITIZE MATCHES thread AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_compile_options(weft_net_shm PRIVATE -Wno-tsan)
endif()
weft_add_plugin(net shm SOURCES plugin.c LIBRARIES weft_net_shm)
weft_optimise_across_files(weft_net_shm weft-net-shm)
