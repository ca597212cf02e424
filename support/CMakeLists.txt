weft_add_library(weft_inet SOURCES inet.c inet_interfaces.c inet_routes.c)

add_library(weft_copy INTERFACE)
target_include_directories(weft_copy INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
