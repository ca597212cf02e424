weft_add_library(weft_hier SOURCES hier.c hosts.c LIBRARIES weft_plan)
weft_add_plugin(coll hier SOURCES plugin.c LIBRARIES weft_hier)
