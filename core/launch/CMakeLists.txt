weft_add_library(weft_launch SOURCES launch.c launchers.c nesting.c pmi.c pmix.c
                 LIBRARIES weft_job weft_inline Threads::Threads ${CMAKE_DL_LIBS} m)
# The settings ask for the launcher, whose variables are read as settings are.
target_link_libraries(weft_job PUBLIC weft_launch)
