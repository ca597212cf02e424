weft_add_unit_test(tuner SOURCES tuner_test.c ${PROJECT_SOURCE_DIR}/tuner-plugins/model/model.c
                   LIBRARIES test_layouts)
