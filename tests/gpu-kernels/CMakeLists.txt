set(kernels ${PROJECT_SOURCE_DIR}/coll-plugins/gpu)

# What the fake drivers run in place of the kernels. As on a GPU, a misaligned access is fatal.
enable_language(CXX)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX prototypes)
add_library(fake-kernels-reduce MODULE on_host.cc)
target_include_directories(fake-kernels-reduce PRIVATE ${kernels})
set_target_properties(fake-kernels-reduce PROPERTIES PREFIX "" CXX_STANDARD 14
                      COMPILE_OPTIONS "${options};-O1;-g1;-fno-strict-aliasing"
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake-gpu/kernels)
if(NOT WEFT_SANITIZE)
  target_compile_options(fake-kernels-reduce PRIVATE -fsanitize=alignment
                         -fsanitize-undefined-trap-on-error)
endif()

if(NOT WEFT_SANITIZE)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  find_program(WEFT_CLANG clang)
  find_program(WEFT_PTXAS ptxas PATHS /usr/local/cuda/bin)
  find_library(WEFT_NVRTC nvrtc PATHS /usr/local/cuda/lib64)
  find_library(WEFT_HIPRTC hiprtc PATHS /opt/rocm/lib)
  set(for_ptxas ${PROJECT_BINARY_DIR}/coll-plugins/gpu/kernels.ptx ${WEFT_PTXAS})
  set(for_nvrtc ${kernels}/kernels.cuh ${WEFT_NVRTC} ${WEFT_PTXAS})
  set(for_amd ${kernels}/kernels.cuh ${WEFT_CLANG})
  set(for_hiprtc ${kernels}/kernels.cuh ${WEFT_HIPRTC})
  foreach(tool ptxas nvrtc amd hiprtc)
    add_test(NAME gpu-kernels.compile_with_${tool}
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compiles.py ${tool} ${for_${tool}})
    set_tests_properties(gpu-kernels.compile_with_${tool} PROPERTIES LABELS gpu-kernels
                         SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()
