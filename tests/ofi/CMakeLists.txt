if(NOT TARGET engine-ofi)
  add_test(NAME ofi.plugin COMMAND sh -c "echo 'Skipped: libfabric was not found'; exit 77")
  set_tests_properties(ofi.plugin PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

weft_register_cases(conformance.ofi PROGRAM conformance SETTINGS WEFT_NET=ofi
                    USUAL ${weft_quick_conformance_cases})
weft_register_cases(collectives.ofi PROGRAM collectives SETTINGS WEFT_NET=ofi
                    USUAL random_on_uneven_hosts)
weft_register_cases(rma.ofi PROGRAM rma SETTINGS WEFT_NET=ofi)
# The default provider for TCP has no atomics.
add_test(NAME rma.ofi.native_atomics
         COMMAND test-rma --set WEFT_NET=ofi --set WEFT_OFI_PROVIDER=tcp$<SEMICOLON>ofi_rxm
                 signals_add_wrap_and_reset compare_swap_* operations_are_native)
set_tests_properties(rma.ofi.native_atomics PROPERTIES LABELS rma TIMEOUT 300)

# It must not link libfabric, to see whether the plugin loads it. Its fake takes the engine's calls.
weft_add_job_test(ofi SOURCES fake.c jobs.c LIBRARIES test_trials ${CMAKE_DL_LIBS})
target_include_directories(test-ofi PRIVATE ${libfabric_INCLUDE_DIRS})
set_target_properties(test-ofi PROPERTIES ENABLE_EXPORTS ON)

weft_add_job_test(ofi-engine SOURCES engine_test.c rig.c $<TARGET_OBJECTS:engine-ofi>
                  LIBRARIES weft_ofi_common weft_inet PkgConfig::libfabric ${CMAKE_DL_LIBS})

# Soft-RoCE has no completion queue large enough for ofi_rxm's default of 1,024 peers.
weft_add_guest_test(ofi LONG ENVIRONMENT WEFT_NET=ofi FI_UNIVERSE_SIZE=32
  COMMAND $<TARGET_FILE:test-conformance> --set WEFT_OFI_PROVIDER=verbs
          weft_memory_on_either_side read_only_buffers_are_sent truncation_gives_both_sizes)
