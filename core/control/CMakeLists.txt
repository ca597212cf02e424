weft_add_library(weft_control
  SOURCES census.c channel.c control.c dial.c frames.c handshake.c hub.c join.c links.c listener.c
          machine.c store.c store_client.c store_framework.c store_relay.c store_server.c
          venue.c
  LIBRARIES weft_core_headers weft_inet weft_job weft_base PkgConfig::sodium Threads::Threads m)
