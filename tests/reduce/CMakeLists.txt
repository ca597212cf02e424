# A plain program without cmocka or libweft, so that it can be cross-compiled as it is.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/kernels.c ${CMAKE_CURRENT_SOURCE_DIR}/scalar.c
            ${PROJECT_SOURCE_DIR}/tests/collectives/reference.c
            ${PROJECT_SOURCE_DIR}/tests/harness/data.c)
set(includes ${PROJECT_SOURCE_DIR}/tests/collectives ${PROJECT_SOURCE_DIR}/tests/harness)
add_executable(test-reduce ${sources})
target_include_directories(test-reduce PRIVATE ${includes})
target_link_libraries(test-reduce PRIVATE weft_reduce m)

set(neon_program test-reduce)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64" AND NOT WEFT_SANITIZE)
  find_program(WEFT_AARCH64_CC aarch64-linux-gnu-gcc)
  find_program(WEFT_AARCH64_QEMU qemu-aarch64)
  if(WEFT_AARCH64_CC AND WEFT_AARCH64_QEMU)
    set(library ${PROJECT_SOURCE_DIR}/coll-plugins/reduce)
    file(GLOB headers ${library}/*.h ${CMAKE_CURRENT_SOURCE_DIR}/*.h)
    list(APPEND sources ${library}/reduce.c ${library}/portable.c ${library}/neon.c)
    list(APPEND includes ${library} ${PROJECT_SOURCE_DIR}/api)
    list(TRANSFORM includes PREPEND -I)
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-reduce-aarch64)
    add_custom_command(OUTPUT ${program} DEPENDS ${sources} ${headers} VERBATIM
                       COMMAND ${WEFT_AARCH64_CC} -O2 -Wall -Wextra -static ${includes} ${sources}
                               -Wno-missing-field-initializers -lm -o ${program})
    add_custom_target(reduce-aarch64 ALL DEPENDS ${program})
    set(neon_program ${WEFT_AARCH64_QEMU} ${program})
  endif()
endif()

foreach(set portable avx2 avx512)
  add_test(NAME reduce.${set} COMMAND test-reduce ${set})
endforeach()
add_test(NAME reduce.neon COMMAND ${neon_program} neon)
set_tests_properties(reduce.portable reduce.avx2 reduce.avx512 reduce.neon
                     PROPERTIES LABELS reduce SKIP_RETURN_CODE 77 TIMEOUT 300)
