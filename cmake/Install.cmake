# Headers and package files. Each target installs itself. Nothing here names the prefix, so that an
# install can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY api/weft DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/weft)

# weft::plugin has the headers alone, since a plugin must not link the library.
add_library(weft_plugin_headers INTERFACE)
set_target_properties(weft_plugin_headers PROPERTIES EXPORT_NAME plugin)
install(TARGETS weft_plugin_headers EXPORT weft-targets INCLUDES DESTINATION include)

install(EXPORT weft-targets NAMESPACE weft:: DESTINATION lib/cmake/weft)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION lib/cmake/weft)

configure_file(cmake/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION lib/pkgconfig)

include(cmake/Package.cmake)
