set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(example allreduce experts recovery)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE weft)
  set_target_properties(example-${example} PROPERTIES OUTPUT_NAME ${example})
endforeach()

# Each of these folders is a project of its own, for use outside this tree. Its source is installed.
# It is built here only for the sake of the warnings, the linter and the test suites.
foreach(kind net rma coll tuner)
  install(DIRECTORY ${kind}-plugin DESTINATION share/doc/weft/examples PATTERN build EXCLUDE)
  file(GLOB source CONFIGURE_DEPENDS ${kind}-plugin/*.c)
  cmake_path(GET source STEM name)
  add_library(example-${kind}-plugin MODULE ${source})
  target_link_libraries(example-${kind}-plugin PRIVATE weft_api)
  set_target_properties(example-${kind}-plugin PROPERTIES PREFIX "" OUTPUT_NAME weft-${kind}-${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cuda_driver)
  weft_ptx_compiler_works("${CUDAToolkit_NVCC_EXECUTABLE}" nvcc_works)
endif()
if(nvcc_works)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/gin_kernel.ptx)
  weft_add_ptx(${ptx} COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} ARCHITECTURE 70 VERSION 6.3
               SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/gin_kernel.cu
               DEPENDS gin_kernel.h ${PROJECT_SOURCE_DIR}/api/weft/gin.h)
  add_executable(example-gin gin.c ${ptx})
  target_link_libraries(example-gin PRIVATE weft CUDA::cuda_driver)
  set_target_properties(example-gin PROPERTIES OUTPUT_NAME gin)
endif()
