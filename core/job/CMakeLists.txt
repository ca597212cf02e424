weft_add_library(weft_job
  SOURCES algorithms.c catalog.c config.c core_settings.c descriptor.c inspect.c job.c library.c
          log.c registration.c selection.c settings.c terms.c terms_apply.c wishes.c
  LIBRARIES weft_launch weft_base ${CMAKE_DL_LIBS} m)
