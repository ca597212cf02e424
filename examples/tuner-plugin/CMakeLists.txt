cmake_minimum_required(VERSION 3.20)
project(weft-tuner-steps C)
find_package(weft 1.0 REQUIRED)

add_library(weft-tuner-steps MODULE steps.c)
target_link_libraries(weft-tuner-steps PRIVATE weft::plugin)
target_link_options(weft-tuner-steps PRIVATE LINKER:--no-undefined)
set_target_properties(weft-tuner-steps PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
install(TARGETS weft-tuner-steps LIBRARY DESTINATION lib/weft)
