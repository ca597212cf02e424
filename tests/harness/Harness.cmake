# Declares programs that use tests/harness. Each of their cases is a ctest test of its own.

# The plugins that this build makes, as target names.
function(weft_find_plugins folder out)
  get_property(found DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER found INCLUDE REGEX "^weft-(net|rma|coll|tuner|device)-")
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child ${children})
    weft_find_plugins(${child} below)
    list(APPEND found ${below})
  endforeach()
  set(${out} ${found} PARENT_SCOPE)
endfunction()
weft_find_plugins(${PROJECT_SOURCE_DIR} weft_plugin_targets)

# The usual run takes the largest counts once each, and sweeps the descriptor limit once.
set(weft_long_conformance_cases_shm messages_around_2_31_and_2_32 descriptors_run_out_at_each_step)
set(weft_long_conformance_cases_socket collectives_around_2_31_and_2_32)

# For plugins that are slow to start or run emulated: one or two quick cases of each area.
set(weft_quick_conformance_cases
    plugin_carries_the_traffic every_small_size weft_memory_on_either_side tags_pick_messages
    truncation_gives_both_sizes small_sends_need_no_receive unexpected_in_reverse_order
    ended_sends_outlive_their_sender destroy_finishes_pending_sends blocked_thread_holds_up_no_other
    split_keeps_traffic_apart straggler_in_a_message_is_named frozen_rank_is_named
    abort_with_a_peer_stopped sender_learns_of_mismatch death_before_a_call two_die_before_the_shrink
    forks_disturb_nothing programs_inherit_no_descriptor signals_stay_the_programs
    closed_streams_stay_closed sleepers_wake_promptly)

# weft_add_test_program(NAME SOURCES ... [LIBRARIES ...]): builds test-NAME and registers nothing.
# Its sources see the top of the build tree as TEST_BUILD_DIR.
function(weft_add_test_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE test_harness Threads::Threads m ${arg_LIBRARIES})
  target_compile_definitions(test-${name} PRIVATE TEST_BUILD_DIR="${PROJECT_BINARY_DIR}")
  if(weft_plugin_targets)
    add_dependencies(test-${name} ${weft_plugin_targets})
  endif()
endfunction()

# weft_register_cases(PREFIX PROGRAM NAME [SETTINGS NAME=VALUE ...] [CASES PATTERN ...]
# [USUAL CASE ...] [LONG CASE ...]): makes the cases of test-NAME the tests PREFIX.CASE, labelled
# NAME. Those that are LONG, or not among USUAL if that is given, run only under `ctest -C long`.
function(weft_register_cases prefix)
  cmake_parse_arguments(arg "" "PROGRAM" "SETTINGS;CASES;USUAL;LONG" ${ARGN})
  list(TRANSFORM arg_SETTINGS PREPEND --set=)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${prefix}.cases.cmake)
  file(GENERATE OUTPUT ${script} CONTENT
"set(prefix ${prefix})
set(label ${arg_PROGRAM})
set(emulator [[${CMAKE_CROSSCOMPILING_EMULATOR}]])
set(program [[$<TARGET_FILE:test-${arg_PROGRAM}>]])
set(options [[${arg_SETTINGS}]])
set(patterns [[${arg_CASES}]])
set(usual_cases [[${arg_USUAL}]])
set(long_cases [[${arg_LONG}]])
include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ListCases.cmake]])
")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# weft_add_job_test(NAME SOURCES ... [LIBRARIES ...]): a TEST_MAIN program, run as NAME.CASE.
function(weft_add_job_test name)
  weft_add_test_program(${name} ${ARGN})
  weft_register_cases(${name} PROGRAM ${name})
endfunction()

# weft_add_conformance_test(NAME SOURCES ... [LIBRARIES ...]): a TEST_CONFORMANCE_MAIN program, run
# as NAME.NET.CASE for the plugins that need nothing of the machine. Another plugin's folder picks
# its own cases, with weft_register_cases or weft_add_guest_test.
function(weft_add_conformance_test name)
  weft_add_test_program(${name} ${ARGN})
  foreach(net shm socket)
    weft_register_cases(${name}.${net} PROGRAM ${name} SETTINGS WEFT_NET=${net}
                        LONG ${weft_long_conformance_cases_${net}})
  endforeach()
endfunction()

# weft_add_guest_test(NAME [SANITIZED] [LONG] [ENVIRONMENT NAME=VALUE ...] COMMAND ...): the test
# guest.NAME, which runs the command in one boot of the Soft-RoCE guest. Builds with a sanitizer
# have it only if it says SANITIZED, and then only with AddressSanitizer. If it is LONG, it runs
# only under `ctest -C long`.
function(weft_add_guest_test name)
  cmake_parse_arguments(arg "SANITIZED;LONG" "" "ENVIRONMENT;COMMAND" ${ARGN})
  if(WEFT_SANITIZE AND NOT (arg_SANITIZED AND WEFT_SANITIZE MATCHES address))
    return()
  endif()
  set(seconds 900)
  if(arg_LONG)
    set(only_when CONFIGURATIONS long)
    set(seconds 7200)
  endif()
  add_test(NAME guest.${name} ${only_when}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/soft-roce env ${arg_ENVIRONMENT} ${arg_COMMAND})
  # Guests start first, so that they run beside each other. Ranks that spin would slow them.
  math(EXPR with_boot "${seconds} + 300")
  set_tests_properties(guest.${name} PROPERTIES LABELS guest SKIP_RETURN_CODE 77 COST ${seconds}
                       TIMEOUT ${with_boot} ENVIRONMENT SOFT_ROCE_TIMEOUT=${seconds})
endfunction()
