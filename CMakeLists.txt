cmake_minimum_required(VERSION 3.20)

file(STRINGS api/weft/weft.h version_lines REGEX "^#define WEFT_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(weft VERSION ${version} LANGUAGES C
        DESCRIPTION "A network layer for distributed training and inference")

include(CTest)
include(cmake/Build.cmake)
include(cmake/Ptx.cmake)

foreach(part support core net-plugins rma-plugins coll-plugins tuner-plugins device-plugins
             tools integrations/nccl)
  add_subdirectory(${part})
endforeach()
if(WEFT_PYTORCH) # set by pyproject.toml
  add_subdirectory(integrations/pytorch)
else()
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(BUILD_TESTING OR NOT WEFT_PYTORCH)
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
