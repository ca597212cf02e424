# Fake GPU drivers with the real ones' sonames, each alone in a folder; and test_gpu, which is gpu.h.
set(plugins ${PROJECT_SOURCE_DIR}/device-plugins)
add_library(test_gpu_headers INTERFACE)
target_include_directories(test_gpu_headers INTERFACE . ../gpu ../harness ${plugins}/driver
                           ${plugins}/cuda ${plugins}/hip)

weft_add_library(test_gpu SOURCES ../gpu/gpu.c LIBRARIES test_gpu_headers test_harness ${CMAKE_DL_LIBS})
target_compile_definitions(test_gpu PRIVATE FAKE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
if(NOT BUILD_TESTING)
  return()
endif()

# add_fake(FOLDER NAME SOVERSION HIP_VERSION SOURCE...)
function(add_fake folder name soversion hip)
  set(target fake-${folder}-${name})
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE weft_api test_gpu_headers Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  target_compile_definitions(${target} PRIVATE FAKE_HIP=${hip}
                             KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/kernels")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_dependencies(test_gpu ${target})
endfunction()

set(engine calls.c ipc.c kernels.c memory.c regions.c streams.c virtual.c work.c)
add_fake(cuda cuda 1 0 ${engine} cuda.c)
add_fake(cuda nvrtc 13 0 compiler.c)
add_fake(hip5 amdhip64 5 5 ${engine} hip.c compiler.c)
add_fake(hip6 amdhip64 6 6 ${engine} hip.c)
add_fake(hip6 hiprtc 6 6 compiler.c)
