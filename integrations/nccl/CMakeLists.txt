add_library(nccl-net-weft MODULE dial.c exporter.c handshake.c line.c link.c listener.c memory.c
                                 plugins.c services.c survey.c tables.c transfer.c)
target_link_libraries(nccl-net-weft PRIVATE weft weft_inet weft_inline Threads::Threads
                                            ${CMAKE_DL_LIBS})
# NCCL unloads a plugin with its last communicator, but this one's thread and plugins stay.
target_link_options(nccl-net-weft PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(nccl-net-weft PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS nccl-net-weft LIBRARY DESTINATION lib)

# RCCL takes NCCL_NET_PLUGIN=weft to mean this name.
set(for_rccl ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/librccl-net-weft.so)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK libnccl-net-weft.so ${for_rccl} SYMBOLIC)
install(FILES ${for_rccl} DESTINATION lib)
