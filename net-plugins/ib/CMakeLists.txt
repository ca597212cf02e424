if(TARGET weft_verbs)
  weft_add_plugin(net ib SOURCES plugin.c LIBRARIES weft_verbs_front)
  weft_add_engine(ib SOURCES hooks.c LIBRARIES weft_verbs)
endif()
