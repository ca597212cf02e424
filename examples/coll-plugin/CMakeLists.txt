cmake_minimum_required(VERSION 3.20)
project(weft-coll-hub C)
find_package(weft 1.0 REQUIRED)

add_library(weft-coll-hub MODULE hub.c)
target_link_libraries(weft-coll-hub PRIVATE weft::plugin)
target_link_options(weft-coll-hub PRIVATE LINKER:--no-undefined)
set_target_properties(weft-coll-hub PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
install(TARGETS weft-coll-hub LIBRARY DESTINATION lib/weft)
