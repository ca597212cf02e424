# The engine that ib and ib-cast share.
pkg_check_modules(ibverbs IMPORTED_TARGET GLOBAL libibverbs>=1.13)
pkg_check_modules(verbs_hwloc IMPORTED_TARGET GLOBAL hwloc>=2.5)
if(NOT ibverbs_FOUND OR NOT verbs_hwloc_FOUND)
  message(WARNING "The net plugins ib and ib-cast are not built: they need libibverbs and hwloc")
  return()
endif()

weft_add_library(weft_verbs_front SOURCES filter.c front.c LIBRARIES weft_front)
weft_add_library(weft_verbs
  SOURCES completions.c connect.c endpoint.c events.c explain.c exposure.c failover.c frames.c gid.c
          gpu.c inbox.c lane.c locality.c loopback.c net.c nic.c partition.c paths.c progress.c
          receive.c registration.c rma.c send.c shares.c slots.c survey.c visibility.c
  LIBRARIES weft_verbs_front PkgConfig::ibverbs PkgConfig::verbs_hwloc)
target_link_options(weft_verbs INTERFACE LINKER:--undefined=weft_engine_probe)
