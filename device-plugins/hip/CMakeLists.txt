weft_add_plugin(device hip SOURCES hip.c LIBRARIES weft_driver)
