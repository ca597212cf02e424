# A script for Ptx.cmake. nvcc labels PTX with its own version, which any older driver refuses. This
# gives `file` an older `version` and `architecture`, if `ptxas` finds that they are true of it.
file(READ ${file} text)
string(REGEX REPLACE "\n\\.version [0-9.]+\n\\.target sm_[0-9]+\n"
       "\n.version ${version}\n.target sm_${architecture}\n" text "${text}")
string(REGEX REPLACE "\\.pragma \"used_bytes_mask [0-9]+\";" "" text "${text}") # only a hint
file(WRITE ${file}.older "${text}")
execute_process(COMMAND ${ptxas} -arch=sm_75 -O0 ${file}.older -o /dev/null RESULT_VARIABLE failed
                ERROR_QUIET)
if(failed)
  message(STATUS "${file} needs a driver as new as nvcc")
else()
  file(RENAME ${file}.older ${file})
endif()
