weft_add_job_test(gpu SOURCES collectives.c failures.c main.c memory.c messages.c streams.c windows.c
                  LIBRARIES test_gpu test_trials)

# The usual run has every case on CUDA. HIP shares all but the driver's calls, which these cover.
foreach(gpu hip5 hip6)
  weft_register_cases(gpu.${gpu} PROGRAM gpu SETTINGS TEST_GPU=fake-${gpu}
                      USUAL mappings_of_several_segments reused_addresses_give_new_data
                            bad_buffers_are_refused calls_follow_their_stream windows_use_ipc)
endforeach()

foreach(net ucx ofi)
  if(TARGET weft-net-${net})
    weft_register_cases(gpu.${net} PROGRAM gpu SETTINGS WEFT_NET=${net}
                        CASES messages_of_all_sizes messages_keep_their_order random_collectives
                              windows_in_any_memory
                        USUAL messages_keep_their_order)
  endif()
endforeach()
