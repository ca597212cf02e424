cmake_minimum_required(VERSION 3.20)
project(weft-rma-unix C)
find_package(weft 1.0 REQUIRED)

add_library(weft-rma-unix MODULE unix.c)
target_link_libraries(weft-rma-unix PRIVATE weft::plugin)
target_link_options(weft-rma-unix PRIVATE LINKER:--no-undefined)
set_target_properties(weft-rma-unix PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
install(TARGETS weft-rma-unix LIBRARY DESTINATION lib/weft)
