# The examples, built from the headers of version 1. One that comes to need more is copied here first.
set(examples ${PROJECT_SOURCE_DIR}/examples)
include_directories(BEFORE v1)
foreach(source ${examples}/allreduce.c ${examples}/experts.c gin.c)
  cmake_path(GET source STEM program)
  add_executable(frozen-${program} ${source})
  target_link_libraries(frozen-${program} PRIVATE weft)
  set_target_properties(frozen-${program} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
foreach(kind net rma coll tuner)
  get_target_property(name example-${kind}-plugin OUTPUT_NAME)
  file(GLOB source ${examples}/${kind}-plugin/*.c)
  add_library(frozen-${kind}-plugin MODULE ${source})
  set_target_properties(frozen-${kind}-plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        EXPORT_COMPILE_COMMANDS OFF
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME abi.version_1 COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_abi.py)
set_tests_properties(abi.version_1 PROPERTIES LABELS abi TIMEOUT 300
                     ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER};TEST_CROSS=$<BOOL:${CMAKE_CROSSCOMPILING}>")
