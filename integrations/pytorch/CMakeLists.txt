# The native part of weft-torch. Only pip builds it, through pyproject.toml.
enable_language(CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# Not find_package(Torch), which wants the CUDA toolkit if PyTorch was built with it.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c [[
import torch, torch.utils.cpp_extension as extension
print(torch.__version__, extension.TORCH_LIB_PATH, *extension.include_paths(), sep=";", end="")]]
  OUTPUT_VARIABLE torch_includes RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "weft-torch is compiled against the PyTorch that it will run with, and the "
          "build cannot import one. Install torch and scikit-build-core, then give pip "
          "--no-build-isolation.")
endif()
list(POP_FRONT torch_includes torch_version torch_libraries)
if(torch_version VERSION_LESS 2.12)
  message(FATAL_ERROR "weft-torch needs PyTorch 2.12 or later, and this is ${torch_version}.")
endif()

# Two of the project's warnings exist only for C.
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX prototypes)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# One translation unit, because PyTorch's headers take most of the time to compile and to lint.
Python_add_library(_native MODULE WITH_SOABI native/module.cpp)
target_compile_features(_native PRIVATE cxx_std_20)
target_include_directories(_native SYSTEM PRIVATE ${torch_includes})
foreach(library c10 torch_cpu torch_python)
  target_link_libraries(_native PRIVATE ${torch_libraries}/lib${library}.so)
endforeach()
target_link_libraries(_native PRIVATE weft Threads::Threads)
# PyTorch's libraries are loaded by the time that this is.
set_target_properties(_native PROPERTIES CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN/lib
                                         CXX_SCAN_FOR_MODULES OFF)

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/torch-version.txt ${torch_version})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/torch-version.txt DESTINATION .)
install(TARGETS _native LIBRARY DESTINATION .)
