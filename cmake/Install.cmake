install(DIRECTORY api/weft DESTINATION include)
