weft_add_library(test_rma_suite SOURCES cases.c failures.c gin.c refusals.c signals.c suite.c transfers.c
                 LIBRARIES test_harness m)
if(NOT BUILD_TESTING)
  return()
endif()

weft_add_conformance_test(rma SOURCES main.c LIBRARIES test_rma_suite)
weft_register_cases(rma.message-on-shm PROGRAM rma SETTINGS WEFT_NET=shm WEFT_RMA=message)

foreach(language cuda hip)
  add_test(NAME rma.gin_compiles_as_${language}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-device-code ${PROJECT_SOURCE_DIR}/api ${language})
  set_tests_properties(rma.gin_compiles_as_${language} PROPERTIES LABELS rma TIMEOUT 120 SKIP_RETURN_CODE 77)
endforeach()
