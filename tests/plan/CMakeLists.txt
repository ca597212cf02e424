weft_add_library(test_layouts SOURCES layouts.c LIBRARIES weft_p2p weft_hier PkgConfig::cmocka)
weft_add_unit_test(plan SOURCES plan_test.c scenario.c machine.c LIBRARIES test_layouts)
