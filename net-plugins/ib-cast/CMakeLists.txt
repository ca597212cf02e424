if(TARGET weft_verbs)
  weft_add_plugin(net ib-cast SOURCES plugin.c LIBRARIES weft_verbs_front)
  weft_add_engine(ib-cast SOURCES hooks.c scheduler.c udma.c LIBRARIES weft_verbs)
endif()
