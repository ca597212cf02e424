weft_add_plugin(tuner model SOURCES model.c LIBRARIES m)
