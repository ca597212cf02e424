# bench/compare links this same library with library_mpi.c.
weft_add_library(weft_grid SOURCES grid.c)
target_compile_options(weft_grid PRIVATE -O3)

add_executable(grid-weft library_weft.c)
target_link_libraries(grid-weft PRIVATE weft_grid weft)
set_target_properties(grid-weft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
