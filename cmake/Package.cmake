# `cpack` makes Debian packages: weft, with all that is installed, except that each engine is a
# package weft-NAME. Only those depend on vendors' libraries.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The weft authors" CACHE STRING "The packages' maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# What install() was given no component for.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME weft)
set(CPACK_DEBIAN_UNSPECIFIED_DESCRIPTION
    "The library, its headers and tools, and the plugins that link no other library.")

# CPack would write these itself, but with a warning for each plugin.
set(control ${PROJECT_BINARY_DIR}/debian)
get_target_property(soversion weft SOVERSION)
file(WRITE ${control}/shlibs "libweft ${soversion} weft (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

set(suggested libpmix2)
get_property(engines GLOBAL PROPERTY WEFT_ENGINES)
foreach(engine ${engines})
  string(TOUPPER ${engine} component)
  set(CPACK_DEBIAN_${component}_PACKAGE_DEPENDS "weft (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_${component}_DESCRIPTION
      "The part of weft's net plugin ${engine} that links another library.")
  list(APPEND suggested weft-${engine})
endforeach()
list(JOIN suggested ", " CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS)

include(CPack)
