weft_add_library(socket_rig SOURCES rig.c $<TARGET_OBJECTS:weft-net-socket> LIBRARIES weft_inet m)
target_include_directories(socket_rig PUBLIC ${PROJECT_SOURCE_DIR}/net-plugins/socket)

weft_add_job_test(socket SOURCES plugin_test.c LIBRARIES socket_rig)
weft_add_job_test(inet SOURCES inet_test.c LIBRARIES weft_inet weft_test_network)
