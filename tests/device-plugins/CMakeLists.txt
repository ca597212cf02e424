weft_add_library(test_device_rig SOURCES rig.c LIBRARIES test_gpu Threads::Threads)
weft_add_library(test_device_suite SOURCES cases.c drivers.c fakes.c memory.c queues.c
                 LIBRARIES test_device_rig m)
if(NOT BUILD_TESTING)
  return()
endif()

add_library(fake-kernels-sample MODULE sample_kernel.c)
set_target_properties(fake-kernels-sample PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake-gpu/kernels)

weft_add_test_program(device-plugins SOURCES main.c LIBRARIES test_device_suite)
add_dependencies(test-device-plugins fake-kernels-sample)
foreach(gpu fake-cuda fake-hip5 fake-hip6)
  weft_register_cases(device-plugins.${gpu} PROGRAM device-plugins SETTINGS TEST_GPU=${gpu})
endforeach()

# scripts/hip-headers fills build-hip.
if(NOT WEFT_SANITIZE)
  set(cuda_headers /usr/local/cuda/include)
  set(hip5_headers ${PROJECT_SOURCE_DIR}/build-hip/5/usr/include)
  set(hip6_headers ${PROJECT_SOURCE_DIR}/build-hip/6/triton/backends/amd/include)
  foreach(vendor cuda hip5 hip6)
    add_test(NAME device-plugins.declarations.${vendor}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-declarations ${${vendor}_headers})
    set_tests_properties(device-plugins.declarations.${vendor} PROPERTIES LABELS device-plugins
                         SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()
