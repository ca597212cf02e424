weft_add_plugin(coll shm SOURCES board.c copy.c flows.c plugin.c rounds.c LIBRARIES weft_reduce)
# The fences order memory between processes, which ThreadSanitizer does not follow anyway.
target_compile_options(weft-coll-shm PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
