include(Kernels.cmake)
weft_add_plugin(coll gpu SOURCES plugin.c workspace.c LIBRARIES weft_gpu_kernels weft_p2p weft_hier)
