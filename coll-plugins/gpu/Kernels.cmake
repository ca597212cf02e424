# weft_gpu_kernels: launch.h, with the kernels' source and, if there is a compiler for it, their PTX.
set(source ${CMAKE_CURRENT_LIST_DIR}/kernels.cuh)
weft_add_library(weft_gpu_kernels SOURCES ${CMAKE_CURRENT_LIST_DIR}/launch.c LIBRARIES weft_reduce)
target_compile_definitions(weft_gpu_kernels PRIVATE KERNEL_SOURCE_PATH="${source}")
set(embedded ${source})

if(WEFT_PTX_COMPILER)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx)
  weft_add_ptx(${ptx} COMPILER ${WEFT_PTX_COMPILER} SOURCE ${source} ARCHITECTURE 52 VERSION 4.1)
  target_sources(weft_gpu_kernels PRIVATE ${ptx})
  target_compile_definitions(weft_gpu_kernels PRIVATE KERNEL_PTX_PATH="${ptx}")
  list(APPEND embedded ${ptx})
endif()
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/launch.c PROPERTIES OBJECT_DEPENDS "${embedded}")
