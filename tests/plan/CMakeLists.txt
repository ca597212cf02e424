weft_add_library(test_layouts SOURCES layouts.c LIBRARIES weft_p2p weft_hier PkgConfig::cmocka)
weft_add_unit_test(plan SOURCES plan_test.c scenario.c machine.c LIBRARIES test_layouts)
if(WEFT_SANITIZE)
  target_compile_definitions(test-plan PRIVATE SANITIZED)
endif()

weft_add_unit_test(executor SOURCES executor_test.c LIBRARIES test_layouts)
target_link_options(test-executor PRIVATE LINKER:--wrap=calloc,--wrap=reallocarray)

# Its objects stand before the usual libraries, and so take the place of theirs.
set(top ${PROJECT_SOURCE_DIR})
file(GLOB counted CONFIGURE_DEPENDS ${top}/coll-plugins/plan/*.c)
list(APPEND counted ${top}/coll-plugins/p2p/p2p.c ${top}/coll-plugins/hier/hier.c
     ${top}/coll-plugins/hier/hosts.c ${top}/core/control/census.c ${top}/core/comm/members.c)
add_library(test_counted OBJECT ${counted})
target_link_libraries(test_counted PUBLIC weft_p2p weft_hier weft_control)
target_compile_options(test_counted PRIVATE -fsanitize-coverage=trace-pc)
weft_add_unit_test(growth SOURCES growth_test.c ${top}/bench/rehearsal.c
                   LIBRARIES test_counted test_layouts)
target_include_directories(test-growth PRIVATE ${top}/bench)
