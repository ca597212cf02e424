weft_add_library(test_layouts SOURCES layouts.c LIBRARIES weft_p2p weft_hier PkgConfig::cmocka)
weft_add_unit_test(plan SOURCES plan_test.c scenario.c machine.c LIBRARIES test_layouts)
if(WEFT_SANITIZE)
  target_compile_definitions(test-plan PRIVATE SANITIZED)
endif()

weft_add_unit_test(executor SOURCES executor_test.c LIBRARIES test_layouts)
target_link_options(test-executor PRIVATE LINKER:--wrap=calloc,--wrap=reallocarray)
