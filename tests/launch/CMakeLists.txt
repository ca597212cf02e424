find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(launch-probe probe.c)
target_link_libraries(launch-probe PRIVATE weft)

# The test launch.NAME runs the file, or those of its classes that follow it.
function(add_launch_test name file)
  add_test(NAME launch.${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
  set_tests_properties(launch.${name} PROPERTIES LABELS launch TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools;TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_SANITIZE=${WEFT_SANITIZE};CC=${CMAKE_C_COMPILER}")
endfunction()

add_launch_test(variables test_variables.py)
add_launch_test(hydra test_mpi.py Hydra)
# The rest runs the same code of weft's again, and beside libraries that leak.
if(NOT WEFT_SANITIZE)
  add_launch_test(open-mpi test_mpi.py OpenMpi)
  add_launch_test(slurm test_slurm.py)
  add_launch_test(torchrun test_torchrun.py)
endif()

pkg_check_modules(pmix QUIET pmix)
if(pmix_FOUND)
  weft_add_unit_test(pmix-abi SOURCES pmix_abi.c LIBRARIES weft_core_headers)
  target_include_directories(test-pmix-abi SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
endif()
