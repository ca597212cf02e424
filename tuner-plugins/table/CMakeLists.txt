# The file format, which weft-tune shares.
weft_add_library(weft_table SOURCES cells.c read.c sheet.c table.c LIBRARIES m)

weft_add_plugin(tuner table SOURCES plugin.c LIBRARIES weft_table)
