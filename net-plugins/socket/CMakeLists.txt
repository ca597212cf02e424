weft_add_plugin(net socket
  SOURCES dial.c endpoint.c lane.c listener.c plugin.c progress.c receive.c transmit.c
  LIBRARIES weft_inline weft_inet m)
