weft_add_unit_test(streaming SOURCES streaming.c LIBRARIES weft_streaming)
