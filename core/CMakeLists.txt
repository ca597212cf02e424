pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# Each part is a static library, so that unit tests and fuzzers can link it alone.
add_library(weft_core_headers INTERFACE)
target_include_directories(weft_core_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_core_headers INTERFACE weft_api)
weft_add_subdirectories()
