weft_add_library(weft_inet SOURCES inet.c inet_interfaces.c inet_routes.c)
