# The targets' paths are relative to this folder, which may have been found through a link such as
# /lib.
get_filename_component(weft_targets_file "${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake" REALPATH)
include("${weft_targets_file}")
unset(weft_targets_file)
