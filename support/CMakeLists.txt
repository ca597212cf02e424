weft_add_library(weft_inet SOURCES inet.c inet_interfaces.c inet_routes.c)

# The headers that need no object code.
add_library(weft_inline INTERFACE)
target_include_directories(weft_inline INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

weft_add_library(weft_streaming SOURCES streaming.c)

# For the first file of a NIC plugin: finding its hardware, and loading its engine.
weft_add_library(weft_front SOURCES engine.c fork_guard.c rdma_devices.c
                 LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
