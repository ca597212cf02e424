# Test plugins. Their names do not begin with weft-, so that nothing takes them for real ones.
foreach(module sample sample-dependent)
  add_library(${module} MODULE sample_plugin.c)
  target_link_libraries(${module} PRIVATE weft_api ${CMAKE_DL_LIBS})
endforeach()
add_library(sample-helper SHARED sample_helper.c)
target_link_libraries(sample-dependent PRIVATE sample-helper)
target_link_options(sample-dependent PRIVATE LINKER:--no-as-needed)
set_target_properties(sample sample-dependent sample-helper PROPERTIES SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

weft_add_library(test_samples SOURCES samples.c)
add_dependencies(test_samples sample sample-dependent)
target_compile_definitions(test_samples PUBLIC SAMPLE_PLUGIN="$<TARGET_FILE:sample>"
                           SAMPLE_DEPENDENT="$<TARGET_FILE:sample-dependent>"
                           SAMPLE_HELPER="$<TARGET_FILE:sample-helper>")

# For programs that link weft_job without the rest of the core.
add_library(test_job_alone INTERFACE)
target_sources(test_job_alone INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/host.c)
target_link_libraries(test_job_alone INTERFACE weft_job)

weft_add_library(test_job_rig SOURCES rig.c LIBRARIES test_samples weft_job PkgConfig::cmocka)
foreach(part values config loader registration selection terms)
  weft_add_unit_test(job-${part} SOURCES ${part}.c LIBRARIES test_job_rig test_job_alone)
endforeach()

weft_add_job_test(job SOURCES ranks.c LIBRARIES test_samples)
