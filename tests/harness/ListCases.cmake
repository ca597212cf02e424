# Run by ctest: asks a program for its cases and adds a test for each. See weft_register_cases.

execute_process(COMMAND ${emulator} "${program}" --list ${patterns} OUTPUT_VARIABLE listing
                RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR listing STREQUAL "")
  add_test(${prefix}.cannot_list_cases ${emulator} "${program}" no-such-case)
  return()
endif()

string(REGEX MATCHALL "[^\n]+" lines "${listing}")
foreach(line ${lines})
  string(REPLACE " " ";" labels "${line}")
  list(POP_FRONT labels name limit)
  list(FIND long_cases ${name} as_long)
  list(FIND usual_cases ${name} as_usual)
  if((as_long GREATER -1 OR (usual_cases AND as_usual EQUAL -1))
     AND NOT CTEST_CONFIGURATION_TYPE MATCHES "^long$")
    continue()
  endif()
  # The program keeps the limit itself, and says more when it is passed.
  math(EXPR limit "${limit} + 30")
  add_test(${prefix}.${name} ${emulator} "${program}" ${options} ${name})
  set_tests_properties(${prefix}.${name} PROPERTIES LABELS "${label};${labels}" TIMEOUT ${limit}
                       SKIP_RETURN_CODE 77)
  if(line MATCHES " serial")
    set_tests_properties(${prefix}.${name} PROPERTIES RUN_SERIAL TRUE)
  endif()
endforeach()
