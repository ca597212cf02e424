# `cpack` makes Debian packages: weft, with all that is installed, except that each engine is a
# package weft-NAME. Only those depend on vendors' libraries.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_PACKAGE_CONTACT "The weft authors" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Messages, collectives and one-sided operations between the processes of a job.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# What install() was given no component for.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME weft)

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
