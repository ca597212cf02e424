add_subdirectory(driver)
weft_add_subdirectories(driver)
