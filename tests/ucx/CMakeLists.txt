if(NOT TARGET weft-net-ucx)
  add_test(NAME ucx.needs_libucx COMMAND sh -c "echo 'Skipped: UCX was not found'; exit 77")
  set_tests_properties(ucx.needs_libucx PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# UCX hooks madvise, which an ending thread calls when ThreadSanitizer has let go of it.
if(WEFT_SANITIZE MATCHES thread)
  set(no_hooks UCX_MEM_EVENTS=no)
endif()

weft_register_cases(conformance.ucx PROGRAM conformance SETTINGS WEFT_NET=ucx ${no_hooks}
                    USUAL ${weft_quick_conformance_cases})
weft_register_cases(collectives.ucx PROGRAM collectives SETTINGS WEFT_NET=ucx ${no_hooks}
                    USUAL random_on_uneven_hosts)
weft_register_cases(rma.message-on-ucx PROGRAM rma SETTINGS WEFT_NET=ucx ${no_hooks}
                    USUAL plugin_follows_the_net random_traffic_matches_a_model target_outlives_a_busy_origin)
# On TCP the plugin must be named, and a target does not outlive its origin.
weft_register_cases(rma.ucx PROGRAM rma SETTINGS WEFT_NET=ucx WEFT_RMA=ucx ${no_hooks}
                    CASES "!(target_outlives_*)")
if(UCX_VERSION VERSION_GREATER_EQUAL 1.16)
  set(no_atomics TEST_NO_NATIVE_ATOMICS=1)
endif()
weft_add_guest_test(ucx-read-only LONG ENVIRONMENT WEFT_NET=ucx
                    COMMAND $<TARGET_FILE:test-conformance> read_only_buffers_are_sent)
weft_add_guest_test(ucx-rma LONG ENVIRONMENT WEFT_NET=ucx ${no_atomics}
                    COMMAND $<TARGET_FILE:test-rma>)

weft_add_test_program(ucx SOURCES jobs.c LIBRARIES weft_test_network)
target_include_directories(test-ucx SYSTEM PRIVATE ${UCX_INCLUDE_DIRS})
weft_register_cases(ucx PROGRAM ucx SETTINGS ${no_hooks})

# This program loads UCX before it could be given a setting.
if(no_hooks)
  return()
endif()
weft_add_job_test(ucx-protocol SOURCES protocol.c rig.c $<TARGET_OBJECTS:engine-ucx>
                  LIBRARIES PkgConfig::UCX weft_front weft_inet ${CMAKE_DL_LIBS})
target_include_directories(test-ucx-protocol PRIVATE ${PROJECT_SOURCE_DIR}/net-plugins/ucx)
