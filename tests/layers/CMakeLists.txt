find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME unit.layers COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)
set_tests_properties(unit.layers PROPERTIES LABELS unit TIMEOUT 60)
