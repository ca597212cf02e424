include(Kernels.cmake)
