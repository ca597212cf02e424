weft_add_library(weft_mesh SOURCES mesh.c shape.c LIBRARIES weft_core_headers)
