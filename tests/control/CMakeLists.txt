weft_add_library(test_control_rig SOURCES rig.c LIBRARIES weft_control)
# An object library, because the job's code needs it from wherever it stands on the link line.
add_library(test_control_host OBJECT host.c)
target_link_libraries(test_control_host PUBLIC weft_control)

weft_add_unit_test(control SOURCES units.c LIBRARIES test_control_host test_control_rig)
weft_add_job_test(links SOURCES links.c LIBRARIES test_control_host)
