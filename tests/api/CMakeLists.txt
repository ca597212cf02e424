weft_add_job_test(api SOURCES arguments.c communicators.c history.c main.c memory.c structs.c
                  LIBRARIES test_trials)

# weft_add_script_test(NAME SCRIPT ARGUMENT ...): a script of this folder, as the test api.NAME.
function(weft_add_script_test name script)
  add_test(NAME api.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(api.${name} PROPERTIES LABELS api TIMEOUT 120 SKIP_RETURN_CODE 77)
endfunction()

weft_add_script_test(headers_compile_as_c11 check-headers ${PROJECT_SOURCE_DIR}/api
                     ${CMAKE_C_COMPILER} -xc -std=c11)
weft_add_script_test(headers_compile_as_cxx17 check-headers ${PROJECT_SOURCE_DIR}/api
                     c++ -xc++ -std=c++17)
weft_add_script_test(structs_can_grow check-padding ${PROJECT_SOURCE_DIR}/api)
list(TRANSFORM weft_plugin_targets REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE plugin_files)
weft_add_script_test(exports check-exports ${CMAKE_NM} ${PROJECT_SOURCE_DIR}/api/weft
                     $<TARGET_FILE:weft> ${plugin_files})
