# Compiles kernels to PTX, which NVIDIA's driver compiles for whatever card it has.

function(weft_ptx_command compiler architecture out)
  if(compiler MATCHES "nvcc[^/]*$")
    set(${out} ${compiler} -x cu -ptx -std=c++14 -arch=compute_75 PARENT_SCOPE)
  else()
    # clang needs no toolkit. Having found none, it labels the PTX with the oldest version it can.
    set(${out} ${compiler} -x cuda --cuda-device-only -nocudainc -nocudalib -std=c++14 -O3 -S
               --cuda-path=${PROJECT_BINARY_DIR} --cuda-gpu-arch=sm_${architecture} PARENT_SCOPE)
  endif()
endfunction()

# A clang may lack the target, and an nvcc may refuse the machine's C++ compiler.
function(weft_ptx_compiler_works compiler out)
  if(NOT DEFINED ${out})
    weft_ptx_command("${compiler}" 52 command)
    execute_process(COMMAND ${command} /dev/null -o ${PROJECT_BINARY_DIR}/CMakeFiles/empty.ptx
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(${out} ON CACHE INTERNAL "")
    endif()
  endif()
endfunction()

if(NOT DEFINED WEFT_PTX_COMPILER)
  foreach(name clang nvcc)
    find_program(path_of_${name} ${name} PATHS /usr/local/cuda/bin)
    weft_ptx_compiler_works(${path_of_${name}} ${name}_works)
    if(${name}_works)
      set(WEFT_PTX_COMPILER ${path_of_${name}} CACHE STRING "clang or nvcc, for PTX; or OFF")
      break()
    endif()
  endforeach()
endif()

# weft_add_ptx(OUTPUT COMPILER PATH SOURCE FILE ARCHITECTURE 52 VERSION 4.1 [DEPENDS ...]): the two
# numbers are the oldest that have the source's instructions. The source sees api/.
function(weft_add_ptx output)
  cmake_parse_arguments(arg "" "COMPILER;SOURCE;ARCHITECTURE;VERSION" "DEPENDS" ${ARGN})
  weft_ptx_command(${arg_COMPILER} ${arg_ARCHITECTURE} command)
  if(arg_COMPILER MATCHES "nvcc[^/]*$")
    cmake_path(REPLACE_FILENAME arg_COMPILER ptxas OUTPUT_VARIABLE ptxas)
    set(relabel COMMAND ${CMAKE_COMMAND} -Dfile=${output} -Dptxas=${ptxas} -Dversion=${arg_VERSION}
                        -Darchitecture=${arg_ARCHITECTURE}
                        -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/RelabelPtx.cmake)
  endif()
  add_custom_command(OUTPUT ${output} DEPENDS ${arg_SOURCE} ${arg_DEPENDS} VERBATIM
                     COMMAND ${command} -I${PROJECT_SOURCE_DIR}/api ${arg_SOURCE} -o ${output}
                     ${relabel})
endfunction()
