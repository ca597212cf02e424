if(NOT TARGET weft_verbs)
  add_test(NAME verbs.not_built COMMAND sh -c "echo 'Skipped: no libibverbs'; exit 77")
  set_tests_properties(verbs.not_built PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

set(cast ${PROJECT_SOURCE_DIR}/net-plugins/ib-cast)
weft_add_unit_test(verbs SOURCES units.c ${cast}/scheduler.c LIBRARIES weft_verbs_front PkgConfig::ibverbs)
foreach(part gid partition paths shares)
  target_sources(test-verbs PRIVATE ${PROJECT_SOURCE_DIR}/net-plugins/verbs/${part}.c)
endforeach()
target_include_directories(test-verbs PRIVATE ${cast})

weft_add_library(verbs_fabric SOURCES fabric.c LIBRARIES test_trials)
weft_add_job_test(nic-absent SOURCES absent.c LIBRARIES verbs_fabric)

add_library(fake-ionic SHARED fake_ionic.c)
target_link_libraries(fake-ionic PRIVATE PkgConfig::ibverbs ${CMAKE_DL_LIBS})
target_link_options(fake-ionic PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/fake_ionic.map)
set_target_properties(fake-ionic PROPERTIES OUTPUT_NAME ionic SOVERSION 1 C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# These run in the guest.
weft_add_test_program(verbs-engine
  SOURCES engine.c engine_gpu.c gpu_nic.c rig.c ${PROJECT_SOURCE_DIR}/net-plugins/ib/hooks.c
  LIBRARIES verbs_fabric weft_verbs)
target_link_options(test-verbs-engine PRIVATE LINKER:--wrap=ibv_create_qp,--wrap=ibv_create_srq
                    LINKER:--wrap=ibv_get_async_event,--wrap=ibv_ack_async_event,--wrap=ibv_query_device)
weft_add_test_program(verbs-jobs SOURCES ainic.c jobs.c main.c one_sided.c rails.c
                      LIBRARIES verbs_fabric ${CMAKE_DL_LIBS})
add_dependencies(test-verbs-jobs fake-ionic)
target_compile_definitions(test-verbs-jobs PRIVATE FAKE_IONIC="$<TARGET_FILE:fake-ionic>")
weft_add_test_program(verbs-gpu SOURCES gpu_jobs.c gpu_nic.c LIBRARIES verbs_fabric test_gpu)
set_target_properties(test-verbs-gpu PROPERTIES ENABLE_EXPORTS ON)

set(on_rails ${CMAKE_CURRENT_SOURCE_DIR}/on-rails)
set(conformance $<TARGET_FILE:test-conformance>)
set(rma $<TARGET_FILE:test-rma>)
if(WEFT_SANITIZE)
  weft_add_guest_test(verbs-engine SANITIZED COMMAND ${on_rails} $<TARGET_FILE:test-verbs-engine>)
endif()
weft_add_guest_test(verbs COMMAND ${on_rails} $<TARGET_FILE:test-verbs-jobs>
  then $<TARGET_FILE:test-verbs-gpu> dmabuf_* peer_memory_* mapping_* gpu_*)
weft_add_guest_test(verbs-gpu LONG COMMAND ${on_rails} $<TARGET_FILE:test-verbs-gpu> nic_* other_*)
weft_add_guest_test(ib COMMAND ${on_rails} $<TARGET_FILE:test-verbs-engine>
  then env WEFT_NET=ib ${conformance} --set WEFT_IB_HCA=rxe0 ${weft_quick_conformance_cases})
weft_add_guest_test(rma COMMAND ${on_rails} env WEFT_NET=ib ${rma} --set WEFT_IB_HCA=rxe0
  then env WEFT_NET=ib-cast ${rma} --set WEFT_IB_HCA=rxe_a
       plugin_follows_* operations_are_native random_traffic_* signal_never_* atomics_* gin_gets_*)
weft_add_guest_test(ib-cast-rma LONG ENVIRONMENT WEFT_NET=ib-cast
  COMMAND ${on_rails} ${rma} --set WEFT_IB_HCA=rxe_a)

# ib-cast takes two NICs, so that its scheduler has a choice.
foreach(net_and_nics "ib;rxe0" "ib-cast;rxe_a")
  list(POP_FRONT net_and_nics net nics)
  weft_add_guest_test(${net}-conformance LONG ENVIRONMENT WEFT_NET=${net}
    COMMAND ${on_rails} ${conformance} --light --set WEFT_IB_HCA=${nics})
  weft_add_guest_test(${net}-collectives LONG COMMAND ${on_rails} $<TARGET_FILE:test-collectives>
    --light --set WEFT_NET=${net} --set WEFT_IB_HCA=${nics})
endforeach()
