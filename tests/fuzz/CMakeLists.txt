option(WEFT_FUZZ "Link the fuzzers with libFuzzer (needs clang; see scripts/fuzz)" OFF)

weft_add_library(weft_fuzz_replay SOURCES replay.c)

# weft_add_fuzzer(NAME SOURCES ... [LIBRARIES ...]): builds fuzz-NAME from sources that implement
# fuzz.h, in the folder tests/fuzz/NAME. Without WEFT_FUZZ it is a test that replays corpus/ there.
function(weft_add_fuzzer name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  set(target fuzz-${name})
  add_executable(${target} ${arg_SOURCES})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_link_libraries(${target} PRIVATE weft_api ${arg_LIBRARIES})
  if(WEFT_FUZZ)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${target} PRIVATE weft_fuzz_replay)
    add_test(NAME fuzz.${name} COMMAND ${target} ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 120)
  endif()
endfunction()

weft_add_subdirectories()
