find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(setting-rows setting_rows.c)
target_link_libraries(setting-rows PRIVATE test_job_alone weft_cli)
add_dependencies(setting-rows ${weft_plugin_targets})

# Rewrites the pages of docs/ that come from the source.
add_custom_target(reference VERBATIM DEPENDS setting-rows
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/reference.py ${PROJECT_BINARY_DIR})

foreach(name reference pages)
  add_test(NAME docs.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(docs.${name} PROPERTIES LABELS docs TIMEOUT 300
                       ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts")
endforeach()
