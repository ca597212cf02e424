weft_add_library(weft_coll_shm SOURCES board.c calls.c flows.c rounds.c tiny.c
                 LIBRARIES weft_streaming weft_reduce)
# The fences order memory between processes, which ThreadSanitizer does not follow anyway.
target_compile_options(weft_coll_shm PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
weft_add_plugin(coll shm SOURCES plugin.c LIBRARIES weft_coll_shm m)
weft_optimise_across_files(weft_coll_shm weft-coll-shm)
