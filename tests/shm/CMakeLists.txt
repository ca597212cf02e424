weft_add_library(test_shm_rig SOURCES rig.c LIBRARIES weft_net_shm)
weft_add_unit_test(shm-protocol SOURCES protocol.c LIBRARIES test_shm_rig)

pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
weft_add_job_test(shm SOURCES confined.c traffic.c LIBRARIES PkgConfig::seccomp)
weft_add_job_test(fast-path SOURCES fast_path.c LIBRARIES PkgConfig::seccomp)
