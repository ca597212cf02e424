# For tools.check and tools.mishaps. These plugins misuse memory on purpose, so a sanitizer has
# nothing to add.
if(NOT WEFT_SANITIZE)
  add_library(flawed MODULE coll.c device.c entry.c net.c rma.c tuner.c)
  target_link_libraries(flawed PRIVATE weft_api ${CMAKE_DL_LIBS})
  target_compile_definitions(flawed PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}/lib/weft")
  set_target_properties(flawed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME tools.mishaps COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_mishaps.py)
  set_tests_properties(tools.mishaps PROPERTIES LABELS tools TIMEOUT 600
    ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools")
endif()
