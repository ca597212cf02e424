set(kernels ${PROJECT_SOURCE_DIR}/coll-plugins/gpu)

# What the fake drivers run in place of kernels. As on a GPU, a misaligned access is fatal.
enable_language(CXX)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX prototypes)
list(APPEND options -O1 -g1 -fno-strict-aliasing)
if(NOT WEFT_SANITIZE)
  list(APPEND options -fsanitize=alignment -fsanitize-undefined-trap-on-error)
endif()
foreach(name reduce gin)
  add_library(fake-kernels-${name} MODULE ${name}_on_host.cc)
  target_include_directories(fake-kernels-${name} PRIVATE ${kernels} ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(fake-kernels-${name} PRIVATE weft_api)
  set_target_properties(fake-kernels-${name} PROPERTIES PREFIX "" CXX_STANDARD 14
                        COMPILE_OPTIONS "${options}"
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake-gpu/kernels)
  add_dependencies(test_gpu fake-kernels-${name})
endforeach()

weft_add_job_test(gpu-kernels SOURCES compare.c ../reduce/scalar.c ../collectives/reference.c
                  LIBRARIES test_device_rig weft_gpu_kernels)
target_include_directories(test-gpu-kernels PRIVATE ../reduce ../collectives)
weft_register_cases(gpu-kernels.hip6 PROGRAM gpu-kernels SETTINGS TEST_GPU=fake-hip6
                    CASES every_conversion)
weft_add_test_program(gpu-speed SOURCES speed.c LIBRARIES test_device_rig weft_gpu_kernels)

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
