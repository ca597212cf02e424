weft_add_library(weft_p2p SOURCES p2p.c LIBRARIES weft_plan)
weft_add_plugin(coll p2p SOURCES plugin.c LIBRARIES weft_p2p)
