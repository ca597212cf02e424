if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  return()
endif()

# A fused multiply-add would give these ranks other prices, and so other algorithms, than x86's.
add_test(NAME aarch64.prices_round_as_elsewhere
         COMMAND ${CMAKE_OBJDUMP} --disassemble $<TARGET_FILE:weft-tuner-model>
                 $<TARGET_FILE:weft-tuner-table> $<TARGET_FILE:weft-coll-p2p>
                 $<TARGET_FILE:weft-coll-hier> $<TARGET_FILE:weft-coll-shm>)
set_tests_properties(aarch64.prices_round_as_elsewhere PROPERTIES
                     FAIL_REGULAR_EXPRESSION "\tfn?m(add|sub|la|ls)\t")

# The part of abi.version_1 that runs no program.
if(CMAKE_CROSSCOMPILING)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME aarch64.has_the_same_abi
           COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/abi/test_abi.py -k _stand)
  set_tests_properties(aarch64.has_the_same_abi PROPERTIES TIMEOUT 300
                       ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
endif()
