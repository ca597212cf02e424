set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# bench/compare links this same library with library_mpi.c.
weft_add_library(weft_grid SOURCES grid.c LIBRARIES weft_inline)
target_compile_options(weft_grid PRIVATE -O3)

add_executable(grid-weft library_weft.c)
target_link_libraries(grid-weft PRIVATE weft_grid weft)

include(CheckSymbolExists)
check_symbol_exists(mallinfo2 malloc.h HAVE_MALLINFO2) # glibc 2.33; weft itself needs less
if(HAVE_MALLINFO2)
  add_executable(predictor predictor.c rehearsal.c ${PROJECT_SOURCE_DIR}/core/comm/members.c
                           ${PROJECT_SOURCE_DIR}/tuner-plugins/model/model.c)
  target_link_libraries(predictor PRIVATE weft_p2p weft_hier weft_control m)
endif()

# bench/startup links this same library with library_mpi.c.
weft_add_library(weft_first_call SOURCES first_call.c LIBRARIES weft_inline)
add_executable(first-call-weft library_weft.c)
target_link_libraries(first-call-weft PRIVATE weft_first_call weft)
