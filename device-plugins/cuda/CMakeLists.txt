weft_add_plugin(device cuda SOURCES cuda.c LIBRARIES weft_driver)
