set(exporter $<TARGET_FILE:nccl-net-weft>)
set(old_library $<TARGET_FILE:nccl-net-old>)

add_library(nccl-net-old MODULE old_library.c)
target_link_libraries(nccl-net-old PRIVATE weft_api weft_inline ${CMAKE_DL_LIBS})
target_compile_definitions(nccl-net-old PRIVATE EXPORTER="${exporter}")
set_target_properties(nccl-net-old PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(nccl-net-old nccl-net-weft)

weft_add_test_program(nccl SOURCES hosting.c layout.c main.c offering.c
                      LIBRARIES weft_net_nccl weft_inet ${CMAKE_DL_LIBS})
target_compile_definitions(test-nccl PRIVATE EXPORTER="${exporter}" OLD_LIBRARY="${old_library}")
add_dependencies(test-nccl nccl-net-old weft-info)
add_dependencies(test-conformance nccl-net-old)
weft_register_cases(nccl PROGRAM nccl SETTINGS WEFT_SOCKET_IFNAME=lo)

# register_hosted(PREFIX PROGRAM LIBRARY OFFER [SETTING ...] [CASES ...] [USUAL ...]): a suite on the
# nccl plugin, which hosts the library, which in the end offers that net plugin.
function(register_hosted prefix program library offer)
  weft_register_cases(${prefix} PROGRAM ${program}
                      SETTINGS WEFT_NET=nccl WEFT_SOCKET_IFNAME=lo WEFT_NCCL_PLUGIN=${library}
                               WEFT_NCCL_OFFER=${offer} ${ARGN})
endfunction()

set(usual ${weft_quick_conformance_cases})
if(WEFT_SANITIZE)
  set(usual every_small_size truncation_gives_both_sizes unexpected_in_reverse_order
            blocked_thread_holds_up_no_other abort_with_a_peer_stopped death_before_a_call)
endif()
register_hosted(conformance.nccl conformance ${exporter} socket USUAL ${usual})
# The rest only repeats the same code with other versions and plugins.
if(NOT WEFT_SANITIZE)
  set(few weft_memory_on_either_side truncation_gives_both_sizes all_pairs_at_once)
  foreach(version RANGE 6 11)
    set(library ${exporter})
    if(version LESS 8)
      set(library ${old_library})
    endif()
    register_hosted(conformance.nccl-v${version} conformance ${library} socket
                    WEFT_NCCL_ABI=${version} CASES ${few})
  endforeach()
  foreach(net shm ofi ucx)
    if(TARGET weft-net-${net})
      register_hosted(conformance.nccl-on-${net} conformance ${exporter} ${net}
                      CASES ${weft_quick_conformance_cases} USUAL weft_memory_on_either_side)
    endif()
  endforeach()
  weft_add_guest_test(nccl-on-ib LONG ENVIRONMENT WEFT_NET=nccl
                      COMMAND $<TARGET_FILE:test-conformance> --set WEFT_NCCL_PLUGIN=${exporter}
                              --set WEFT_NCCL_OFFER=ib ${weft_quick_conformance_cases})
  register_hosted(collectives.nccl collectives ${exporter} socket CASES "random_on_*"
                  USUAL random_on_uneven_hosts)
  register_hosted(rma.message-on-nccl rma ${exporter} socket USUAL random_traffic_matches_a_model)
endif()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY AND NOT WEFT_SANITIZE)
  add_executable(test-real-nccl real_nccl.c)
  target_include_directories(test-real-nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(test-real-nccl PRIVATE CUDA::cudart ${NCCL_LIBRARY})
endif()
add_test(NAME nccl.real_nccl COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-real-nccl ${PROJECT_BINARY_DIR})
set_tests_properties(nccl.real_nccl PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
