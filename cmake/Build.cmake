# Compiler flags, the layout of the build tree, and the functions that declare targets.

option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers
                    $<$<BOOL:${WEFT_WERROR}>:-Werror>)
# Ranks choose an algorithm without a word, so each must round its prices alike, whatever processor
# and compiler it has. Left alone, compilers fuse a * b + c where the processor can, as AArch64's do.
add_compile_options(-ffp-contract=off)
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

# The build tree has the layout of an install, so that both find their parts the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_library(weft_api INTERFACE)
target_include_directories(weft_api INTERFACE ${PROJECT_SOURCE_DIR}/api)

# weft_add_library(NAME SOURCES ... [LIBRARIES ...]): static code that several targets share.
function(weft_add_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC weft_api ${arg_LIBRARIES})
endfunction()

# weft_optimise_across_files(TARGET...): link-time optimisation, for code in which a small call
# passes through many short functions. Only GCC's works with the system's linker as it comes,
# and only an optimised build can inline what is marked PER_CALL.
function(weft_optimise_across_files)
  string(TOUPPER CMAKE_C_FLAGS_${CMAKE_BUILD_TYPE} flags)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT WEFT_SANITIZE AND "${${flags}}" MATCHES "-O[23]")
    set_target_properties(${ARGN} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  endif()
endfunction()

function(weft_add_module target)
  set(component Unspecified)
  if(target MATCHES "^engine-(.*)")
    set(component ${CMAKE_MATCH_1})
    set_property(GLOBAL APPEND PROPERTY WEFT_ENGINES ${component})
  endif()
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE weft_api ${arg_LIBRARIES})
  if(NOT WEFT_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" INSTALL_RPATH ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
  install(TARGETS ${target} LIBRARY DESTINATION lib/weft COMPONENT ${component})
endfunction()

# weft_add_plugin(KIND NAME SOURCES ... [LIBRARIES ...]): builds lib/weft/weft-KIND-NAME.so.
function(weft_add_plugin kind name)
  weft_add_module(weft-${kind}-${name} ${ARGN})
endfunction()

# weft_add_engine(NAME SOURCES ... [LIBRARIES ...]): builds lib/weft/engine-NAME.so, the part of the
# net plugin NAME that links a vendor's library. See support/engine.h. It is the component NAME of
# an install, and so a package of its own.
function(weft_add_engine name)
  weft_add_module(engine-${name} ${ARGN})
  target_link_libraries(engine-${name} PRIVATE weft_inline)
  set_target_properties(engine-${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(weft-net-${name} engine-${name})
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt, except those given.
function(weft_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name IN_LIST ARGN)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()
