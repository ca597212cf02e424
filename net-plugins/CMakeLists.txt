add_subdirectory(verbs)
weft_add_subdirectories(verbs)
