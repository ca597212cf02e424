<abi-corpus version="2.1">
  <elf-variable-symbols>
    <elf-symbol name="abi_weft_allgather" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_allgatherv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_allocation_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_allreduce" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_alltoall" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_alltoallv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_barrier" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_broadcast" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_call_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_choice_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_host_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_message_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_shape_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_coll_vtable_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_collective_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_abort" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_check" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_destroy" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_history" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_init" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_job_rank" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_net" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_peer_stats" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_progress" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_rank" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_route" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_set_tuner" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_shrink" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_size" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_split" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_comm_stats" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_compare_swap" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_config_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_counter_read" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_counter_reset" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_counter_wait" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_device_code_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_device_host_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_device_ref_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_device_report_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_device_vtable_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_fetch_add" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_flush" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gather" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gatherv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_get" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_action_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_config_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_counter" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_descriptor_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_flush" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_get" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_open" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_put" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_put_value" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_read" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_reset" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_ring_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_signal" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_signal_add" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_state_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_status" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_tally_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_tickets_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_wait" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_wait_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_waiter_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_win" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_gin_win_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_group_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_host_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_inspect" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_inspector_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_job_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_kind_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_last_error" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_log_level_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mem_alloc" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mem_free" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_memory_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mesh_comm" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mesh_coordinate" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mesh_create" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mesh_destroy" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_mesh_shard" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_net_host_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_net_link_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_net_nic_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_net_op_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_net_vtable_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_op_name" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_op_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_opts_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_peer_stats_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_plugin_entry" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_plugin_report_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_plugin_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_probe_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_put" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_put_value" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_record_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_recv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_reduce" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_reduce_scatter" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_reduce_scatterv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_registration_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_action_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_create" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_destroy" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_host_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_link_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_mapping_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_message_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_op_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_plugin" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_traits_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_vtable_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_rma_window_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_route_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_scatter" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_scatterv" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_send" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_setting_report_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_setting_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_setting_type_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_shared_ref_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_signal_add" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_signal_read" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_signal_reset" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_signal_wait" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_stats_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_status_name" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_status_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_store_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_stream_wait" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_test" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_tuner_vtable_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_type_name" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_type_size" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_type_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_value_t" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_version" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_wait" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_win_bytes" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_win_create" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="abi_weft_win_destroy" size="8" type="object-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  </elf-variable-symbols>
  <abi-instr address-size="64" path="&lt;stdin&gt;" language="LANG_C11">
    <type-decl name="bool" size-in-bits="8" id="type-id-1" />
    <type-decl name="char" size-in-bits="8" id="type-id-2" />
    <array-type-def dimensions="1" type-id="type-id-2" size-in-bits="8192" id="type-id-3">
      <subrange length="1024" type-id="type-id-4" id="type-id-5" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-2" size-in-bits="2048" id="type-id-6">
      <subrange length="256" type-id="type-id-4" id="type-id-7" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-2" size-in-bits="512" id="type-id-8">
      <subrange length="64" type-id="type-id-4" id="type-id-9" />
    </array-type-def>
    <type-decl name="double" size-in-bits="64" id="type-id-10" />
    <enum-decl name="weft_collective" id="type-id-11">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_COLL_BARRIER" value="0" />
      <enumerator name="WEFT_COLL_BROADCAST" value="1" />
      <enumerator name="WEFT_COLL_REDUCE" value="2" />
      <enumerator name="WEFT_COLL_ALLREDUCE" value="3" />
      <enumerator name="WEFT_COLL_GATHER" value="4" />
      <enumerator name="WEFT_COLL_GATHERV" value="5" />
      <enumerator name="WEFT_COLL_SCATTER" value="6" />
      <enumerator name="WEFT_COLL_SCATTERV" value="7" />
      <enumerator name="WEFT_COLL_ALLGATHER" value="8" />
      <enumerator name="WEFT_COLL_ALLGATHERV" value="9" />
      <enumerator name="WEFT_COLL_REDUCE_SCATTER" value="10" />
      <enumerator name="WEFT_COLL_REDUCE_SCATTERV" value="11" />
      <enumerator name="WEFT_COLL_ALLTOALL" value="12" />
      <enumerator name="WEFT_COLL_ALLTOALLV" value="13" />
    </enum-decl>
    <enum-decl name="weft_gin_action" id="type-id-13">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_GIN_PUT" value="0" />
      <enumerator name="WEFT_GIN_PUT_VALUE" value="1" />
      <enumerator name="WEFT_GIN_GET" value="2" />
      <enumerator name="WEFT_GIN_SIGNAL" value="3" />
    </enum-decl>
    <enum-decl name="weft_gin_wait" id="type-id-14">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_GIN_WAIT_ROOM" value="1" />
      <enumerator name="WEFT_GIN_WAIT_FLUSH" value="2" />
      <enumerator name="WEFT_GIN_WAIT_SIGNAL" value="3" />
      <enumerator name="WEFT_GIN_WAIT_COUNTER" value="4" />
    </enum-decl>
    <enum-decl name="weft_kind" id="type-id-15">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_KIND_NET" value="1" />
      <enumerator name="WEFT_KIND_RMA" value="2" />
      <enumerator name="WEFT_KIND_COLL" value="3" />
      <enumerator name="WEFT_KIND_TUNER" value="4" />
      <enumerator name="WEFT_KIND_DEVICE" value="5" />
    </enum-decl>
    <enum-decl name="weft_log_level" id="type-id-16">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_LOG_NONE" value="0" />
      <enumerator name="WEFT_LOG_WARN" value="1" />
      <enumerator name="WEFT_LOG_INFO" value="2" />
      <enumerator name="WEFT_LOG_DEBUG" value="3" />
    </enum-decl>
    <enum-decl name="weft_memory" id="type-id-17">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_MEMORY_AUTO" value="0" />
      <enumerator name="WEFT_MEMORY_HOST" value="1" />
      <enumerator name="WEFT_MEMORY_CUDA" value="2" />
      <enumerator name="WEFT_MEMORY_HIP" value="3" />
    </enum-decl>
    <enum-decl name="weft_op" id="type-id-18">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_SUM" value="0" />
      <enumerator name="WEFT_PROD" value="1" />
      <enumerator name="WEFT_MIN" value="2" />
      <enumerator name="WEFT_MAX" value="3" />
      <enumerator name="WEFT_AVG" value="4" />
      <enumerator name="WEFT_BAND" value="5" />
      <enumerator name="WEFT_BOR" value="6" />
      <enumerator name="WEFT_BXOR" value="7" />
    </enum-decl>
    <enum-decl name="weft_registration" id="type-id-19">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_REGISTRATION_NONE" value="0" />
      <enumerator name="WEFT_REGISTRATION_DMABUF" value="1" />
      <enumerator name="WEFT_REGISTRATION_ADDRESS" value="2" />
    </enum-decl>
    <enum-decl name="weft_rma_action" id="type-id-20">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_RMA_PUT" value="0" />
      <enumerator name="WEFT_RMA_GET" value="1" />
      <enumerator name="WEFT_RMA_SIGNAL" value="2" />
      <enumerator name="WEFT_RMA_FETCH_ADD" value="3" />
      <enumerator name="WEFT_RMA_COMPARE_SWAP" value="4" />
    </enum-decl>
    <enum-decl name="weft_setting_type" id="type-id-21">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_SETTING_TEXT" value="0" />
      <enumerator name="WEFT_SETTING_BOOL" value="1" />
      <enumerator name="WEFT_SETTING_INTEGER" value="2" />
      <enumerator name="WEFT_SETTING_BYTES" value="3" />
      <enumerator name="WEFT_SETTING_DURATION" value="4" />
      <enumerator name="WEFT_SETTING_CHOICE" value="5" />
      <enumerator name="WEFT_SETTING_RANGE" value="6" />
    </enum-decl>
    <enum-decl name="weft_status" id="type-id-22">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_OK" value="0" />
      <enumerator name="WEFT_PENDING" value="1" />
      <enumerator name="WEFT_ERR_INVALID" value="-1" />
      <enumerator name="WEFT_ERR_TRUNCATED" value="-2" />
      <enumerator name="WEFT_ERR_MISMATCH" value="-3" />
      <enumerator name="WEFT_ERR_TIMEOUT" value="-4" />
      <enumerator name="WEFT_ERR_PEER" value="-5" />
      <enumerator name="WEFT_ERR_ABORTED" value="-6" />
      <enumerator name="WEFT_ERR_NO_MEMORY" value="-7" />
      <enumerator name="WEFT_ERR_SYSTEM" value="-8" />
      <enumerator name="WEFT_ERR_UNSUPPORTED" value="-9" />
      <enumerator name="WEFT_ERR_PLUGIN" value="-10" />
      <enumerator name="WEFT_ERR_REFUSED" value="-11" />
    </enum-decl>
    <enum-decl name="weft_type" id="type-id-23">
      <underlying-type type-id="type-id-12" />
      <enumerator name="WEFT_INT8" value="0" />
      <enumerator name="WEFT_UINT8" value="1" />
      <enumerator name="WEFT_INT16" value="2" />
      <enumerator name="WEFT_INT32" value="3" />
      <enumerator name="WEFT_UINT32" value="4" />
      <enumerator name="WEFT_INT64" value="5" />
      <enumerator name="WEFT_UINT64" value="6" />
      <enumerator name="WEFT_BOOL" value="7" />
      <enumerator name="WEFT_FLOAT16" value="8" />
      <enumerator name="WEFT_BFLOAT16" value="9" />
      <enumerator name="WEFT_FLOAT32" value="10" />
      <enumerator name="WEFT_FLOAT64" value="11" />
      <enumerator name="WEFT_FLOAT8_E4M3" value="12" />
      <enumerator name="WEFT_FLOAT8_E5M2" value="13" />
    </enum-decl>
    <type-decl name="int" size-in-bits="32" id="type-id-24" />
    <type-decl name="long int" size-in-bits="64" id="type-id-25" />
    <class-decl name="weft_allocation" size-in-bits="384" is-struct="yes" visibility="default" id="type-id-26">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="id" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="base" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="bytes" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="288">
        <var-decl name="is_virtual" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="296">
        <var-decl name="is_unpinnable" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="device" type-id="type-id-31" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_call" size-in-bits="832" is-struct="yes" visibility="default" id="type-id-32">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="shape" type-id="type-id-33" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="sequence" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="signature" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="send" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="recv" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="send_counts" type-id="type-id-34" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="send_offsets" type-id="type-id-34" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="recv_counts" type-id="type-id-34" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="recv_offsets" type-id="type-id-34" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="own_count" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="in_place" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="736">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="device" type-id="type-id-31" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_choice" size-in-bits="896" is-struct="yes" visibility="default" id="type-id-35">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="plugin_name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="algorithm_name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="algorithm" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="local_steps" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="remote_steps" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="local_bytes" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="remote_bytes" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="local_messages" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="remote_messages" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="sync_steps" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="memory_bytes" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="seconds" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="832">
        <var-decl name="chunk_bytes" type-id="type-id-27" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_host" size-in-bits="320" is-struct="yes" visibility="default" id="type-id-37">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="send" type-id="type-id-38" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="recv" type-id="type-id-38" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="mismatch" type-id="type-id-39" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="length_mismatch" type-id="type-id-40" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_message" size-in-bits="3520" is-struct="yes" visibility="default" id="type-id-41">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="peer" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="tag" type-id="type-id-42" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="buffer" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="bytes" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="consume" type-id="type-id-43" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="done" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="core" type-id="type-id-44" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_shape" size-in-bits="384" is-struct="yes" visibility="default" id="type-id-45">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="collective" type-id="type-id-46" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="type" type-id="type-id-47" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="op" type-id="type-id-48" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="root" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="element_bytes" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="count" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="device" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="328">
        <var-decl name="padding" type-id="type-id-49" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_coll_vtable" size-in-bits="704" is-struct="yes" visibility="default" id="type-id-50">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="algorithms" type-id="type-id-51" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="create" type-id="type-id-52" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="destroy" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="estimate" type-id="type-id-54" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="start" type-id="type-id-55" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="progress" type-id="type-id-56" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="arm" type-id="type-id-57" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="cancel" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="audit" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="prepare" type-id="type-id-58" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_config" size-in-bits="320" is-struct="yes" visibility="default" id="type-id-59">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="rank" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="ranks" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="root" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="store" type-id="type-id-60" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="settings" type-id="type-id-51" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device" size-in-bits="448" is-struct="yes" visibility="default" id="type-id-61">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="calls" type-id="type-id-62" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="index" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="pci_address" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="exports_dmabuf" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="328">
        <var-decl name="has_peer_memory" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="cannot_hold" type-id="type-id-36" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device_code" size-in-bits="192" is-struct="yes" visibility="default" id="type-id-63">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="source" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="ptx" type-id="type-id-36" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device_host" size-in-bits="640" is-struct="yes" visibility="default" id="type-id-64">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="possible" type-id="type-id-65" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="home" type-id="type-id-66" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="register_with" type-id="type-id-67" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="copy" type-id="type-id-68" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="drain" type-id="type-id-69" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="discard" type-id="type-id-70" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="share" type-id="type-id-71" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="map" type-id="type-id-72" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="unmap" type-id="type-id-73" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device_ref" size-in-bits="1344" is-struct="yes" visibility="default" id="type-id-74">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="allocation" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="base" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="offset" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="memory" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="288">
        <var-decl name="reserved" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="handle" type-id="type-id-76" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device_report" size-in-bits="512" is-struct="yes" visibility="default" id="type-id-77">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="plugin" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="pci_address" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="nic" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="index" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="352">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="path" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="virtual_path" type-id="type-id-36" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_device_vtable" size-in-bits="1536" is-struct="yes" visibility="default" id="type-id-78">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="open" type-id="type-id-79" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="device_at" type-id="type-id-80" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="device_current" type-id="type-id-81" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="describe" type-id="type-id-82" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="allocate" type-id="type-id-83" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="release" type-id="type-id-84" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="pin" type-id="type-id-85" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="unpin" type-id="type-id-86" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="ipc_export" type-id="type-id-87" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="ipc_open" type-id="type-id-88" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="ipc_close" type-id="type-id-86" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="832">
        <var-decl name="dmabuf_export" type-id="type-id-89" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="896">
        <var-decl name="queue_open" type-id="type-id-90" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="960">
        <var-decl name="queue_close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1024">
        <var-decl name="copy" type-id="type-id-91" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1088">
        <var-decl name="mark" type-id="type-id-92" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1152">
        <var-decl name="reached" type-id="type-id-93" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1216">
        <var-decl name="kernel_load" type-id="type-id-94" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1280">
        <var-decl name="launch" type-id="type-id-95" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1344">
        <var-decl name="stream_check" type-id="type-id-96" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1408">
        <var-decl name="stream_write" type-id="type-id-97" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1472">
        <var-decl name="stream_wait" type-id="type-id-98" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin" size-in-bits="1152" is-struct="yes" visibility="default" id="type-id-99">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="rank" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="ranks" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="ring_count" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="slots" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="planes" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="owner" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="timeout_milliseconds" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="state" type-id="type-id-100" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="tickets" type-id="type-id-101" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="rings" type-id="type-id-102" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="descriptors" type-id="type-id-103" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="signal_counts" type-id="type-id-104" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="signals" type-id="type-id-105" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="signal_baselines" type-id="type-id-105" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="counters" type-id="type-id-105" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="832">
        <var-decl name="counter_baselines" type-id="type-id-105" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="896">
        <var-decl name="reserved" type-id="type-id-106" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_config" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-107">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="rings" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="slots" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="timeout" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_descriptor" size-in-bits="512" is-struct="yes" visibility="default" id="type-id-108">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="stamp" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="32">
        <var-decl name="action" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="peer" type-id="type-id-109" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="signal" type-id="type-id-109" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="counter" type-id="type-id-109" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="remote_window" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="local_window" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="reserved" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="remote_offset" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="local_offset" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="signal_value" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_ring" size-in-bits="2048" is-struct="yes" visibility="default" id="type-id-110">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="drained" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="after_drained" type-id="type-id-111" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1024">
        <var-decl name="completed" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1088">
        <var-decl name="after_completed" type-id="type-id-111" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_state" size-in-bits="1088" is-struct="yes" visibility="default" id="type-id-112">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="failure" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="32">
        <var-decl name="overdue" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="stalled" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="after_stalled" type-id="type-id-113" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1024">
        <var-decl name="milliseconds" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_tally" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-114">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="word" type-id="type-id-104" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="baseline" type-id="type-id-105" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="plane_words" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="planes" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_tickets" size-in-bits="1024" is-struct="yes" visibility="default" id="type-id-115">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="drawn" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="after_drawn" type-id="type-id-111" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_waiter" size-in-bits="192" is-struct="yes" visibility="default" id="type-id-116">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="why" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="32">
        <var-decl name="turns" type-id="type-id-117" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="since" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="told" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_gin_window" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-118">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="bytes" type-id="type-id-104" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="name" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="owner" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="reserved" type-id="type-id-119" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_group" size-in-bits="832" is-struct="yes" visibility="default" id="type-id-120">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="rank" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="ranks" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="hosts" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="host_of" type-id="type-id-121" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="job_rank" type-id="type-id-121" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="crowding" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="local_latency" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="local_bandwidth" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="remote_latency" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="remote_bandwidth" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="reproducible" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="648">
        <var-decl name="narrow_partials" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="local_net" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="remote_net" type-id="type-id-36" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_host" size-in-bits="1024" is-struct="yes" visibility="default" id="type-id-122">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="log" type-id="type-id-123" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="fail" type-id="type-id-124" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="setting" type-id="type-id-125" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="wake" type-id="type-id-126" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="segment_create" type-id="type-id-127" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="segment_attach" type-id="type-id-128" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="segment_release" type-id="type-id-73" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="node_segment" type-id="type-id-129" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="shared_find" type-id="type-id-130" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="shared_map" type-id="type-id-131" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="allocation_find" type-id="type-id-132" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="net" type-id="type-id-133" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="832">
        <var-decl name="coll" type-id="type-id-134" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="896">
        <var-decl name="rma" type-id="type-id-135" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="960">
        <var-decl name="device" type-id="type-id-136" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_inspector" size-in-bits="320" is-struct="yes" visibility="default" id="type-id-137">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="context" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="plugin" type-id="type-id-138" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="setting" type-id="type-id-139" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="device" type-id="type-id-140" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_job" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-141">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="rank" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="ranks" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="loopback_only" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="136">
        <var-decl name="crowded" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="preferred_address" type-id="type-id-36" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_net_host" size-in-bits="448" is-struct="yes" visibility="default" id="type-id-142">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="deliver" type-id="type-id-143" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="announce" type-id="type-id-144" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="place" type-id="type-id-145" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="complete" type-id="type-id-146" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="broken" type-id="type-id-147" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="reoffer" type-id="type-id-148" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_net_link" size-in-bits="192" is-struct="yes" visibility="default" id="type-id-149">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="peer" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="channel" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="same_host" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="136">
        <var-decl name="leads" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="context" type-id="type-id-75" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_net_nic" size-in-bits="640" is-struct="yes" visibility="default" id="type-id-150">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="name" type-id="type-id-8" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="takes_device" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="584">
        <var-decl name="takes_dmabuf" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="592">
        <var-decl name="padding" type-id="type-id-151" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_net_op" size-in-bits="1728" is-struct="yes" visibility="default" id="type-id-152">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="buffer" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="length" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="header_bytes" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="header" type-id="type-id-153" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="scratch" type-id="type-id-154" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1664">
        <var-decl name="unattended" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1672">
        <var-decl name="padding" type-id="type-id-49" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_net_vtable" size-in-bits="960" is-struct="yes" visibility="default" id="type-id-155">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="open" type-id="type-id-79" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="endpoint_open" type-id="type-id-156" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="endpoint_connect" type-id="type-id-157" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="endpoint_close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="send" type-id="type-id-158" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="fetch" type-id="type-id-159" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="flush" type-id="type-id-57" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="progress" type-id="type-id-160" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="arm" type-id="type-id-161" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="forget" type-id="type-id-162" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="takes_device" type-id="type-id-163" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="832">
        <var-decl name="nearest_nic" type-id="type-id-164" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="896">
        <var-decl name="device_name" type-id="type-id-165" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_opts" size-in-bits="512" is-struct="yes" visibility="default" id="type-id-166">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="request" type-id="type-id-167" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="timeout" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="source" type-id="type-id-168" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="stream" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="352">
        <var-decl name="flags" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="signal_value" type-id="type-id-104" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="counter" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="480">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_peer_stats" size-in-bits="320" is-struct="yes" visibility="default" id="type-id-169">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="messages_sent" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes_sent" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="messages_received" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="bytes_received" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_plugin" size-in-bits="640" is-struct="yes" visibility="default" id="type-id-170">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="abi_major" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="kind" type-id="type-id-171" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="summary" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="needs_net" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="settings" type-id="type-id-172" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="setting_count" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="setting_size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="probe" type-id="type-id-173" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="vtable" type-id="type-id-29" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_plugin_report" size-in-bits="640" is-struct="yes" visibility="default" id="type-id-174">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="kind" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="path" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="summary" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="devices" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="algorithms" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="reason" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="score" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="544">
        <var-decl name="chosen" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="broken" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="608">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_probe" size-in-bits="8640" is-struct="yes" visibility="default" id="type-id-175">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="named" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="score" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="reach" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="latency" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="bandwidth" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="devices" type-id="type-id-3" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="8512">
        <var-decl name="vtable" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="8576">
        <var-decl name="net_extension" type-id="type-id-29" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_record" size-in-bits="640" is-struct="yes" visibility="default" id="type-id-176">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="operation" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="plugin" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="algorithm" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="sequence" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="count" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="age" type-id="type-id-10" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="status" type-id="type-id-177" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="480">
        <var-decl name="type" type-id="type-id-47" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="op" type-id="type-id-48" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="544">
        <var-decl name="peer" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="tag" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="608">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_host" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-178">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="send" type-id="type-id-179" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="recv" type-id="type-id-179" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="accept" type-id="type-id-180" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_link" size-in-bits="192" is-struct="yes" visibility="default" id="type-id-181">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="peer" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="endpoint" type-id="type-id-29" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_mapping" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-182">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="base" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="asleep" type-id="type-id-183" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_message" size-in-bits="3328" is-struct="yes" visibility="default" id="type-id-184">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="buffer" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="tag" type-id="type-id-42" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="240">
        <var-decl name="done" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="core" type-id="type-id-44" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_op" size-in-bits="1536" is-struct="yes" visibility="default" id="type-id-185">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="action" type-id="type-id-186" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="done" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="local" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="local_window" type-id="type-id-187" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="key" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="window" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="offset" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="operand" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="compare" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="old" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="scratch" type-id="type-id-188" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_traits" size-in-bits="192" is-struct="yes" visibility="default" id="type-id-189">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="max_bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="planes" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="ordered" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="168">
        <var-decl name="wakes" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="176">
        <var-decl name="passive" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="184">
        <var-decl name="takes_device" type-id="type-id-1" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_vtable" size-in-bits="832" is-struct="yes" visibility="default" id="type-id-190">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="open" type-id="type-id-191" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="link_open" type-id="type-id-192" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="link_close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="post" type-id="type-id-193" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="progress" type-id="type-id-57" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="key_offer" type-id="type-id-194" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="key_take" type-id="type-id-195" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="576">
        <var-decl name="key_drop" type-id="type-id-196" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="window_close" type-id="type-id-197" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="704">
        <var-decl name="atomic" type-id="type-id-198" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="768">
        <var-decl name="key_map" type-id="type-id-199" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_rma_window" size-in-bits="512" is-struct="yes" visibility="default" id="type-id-200">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="base" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="state" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="memory" type-id="type-id-30" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="288">
        <var-decl name="owns_atomics" type-id="type-id-1" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="plane_bytes" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="asleep" type-id="type-id-183" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="device" type-id="type-id-31" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_route" size-in-bits="2240" is-struct="yes" visibility="default" id="type-id-201">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="host_name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="host" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="160">
        <var-decl name="reserved" type-id="type-id-24" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="devices" type-id="type-id-6" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_setting" size-in-bits="512" is-struct="yes" visibility="default" id="type-id-202">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="type" type-id="type-id-203" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="flags" type-id="type-id-75" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="default_value" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="help" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="alias" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="choices" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="min" type-id="type-id-204" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="max" type-id="type-id-204" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_setting_report" size-in-bits="576" is-struct="yes" visibility="default" id="type-id-205">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="name" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="owner" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="type" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="default_value" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="value" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="384">
        <var-decl name="origin" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="448">
        <var-decl name="help" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="512">
        <var-decl name="digest" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_shared_ref" size-in-bits="128" is-struct="yes" visibility="default" id="type-id-206">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="segment" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="offset" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_stats" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-207">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="endpoints" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="control_links" type-id="type-id-28" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="store_requests" type-id="type-id-28" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_store" size-in-bits="256" is-struct="yes" visibility="default" id="type-id-208">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="context" type-id="type-id-29" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="put" type-id="type-id-209" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="get" type-id="type-id-210" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_tuner_vtable" size-in-bits="320" is-struct="yes" visibility="default" id="type-id-211">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="open" type-id="type-id-79" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="close" type-id="type-id-53" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="fingerprint" type-id="type-id-212" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="price" type-id="type-id-213" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="weft_value" size-in-bits="384" is-struct="yes" visibility="default" id="type-id-214">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="type-id-27" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="text" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="origin" type-id="type-id-36" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="number" type-id="type-id-204" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="last" type-id="type-id-204" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="seconds" type-id="type-id-10" visibility="default" />
      </data-member>
    </class-decl>
    <typedef-decl name="__int32_t" type-id="type-id-24" id="type-id-215" />
    <typedef-decl name="__int64_t" type-id="type-id-25" id="type-id-216" />
    <typedef-decl name="__uint16_t" type-id="type-id-217" id="type-id-218" />
    <typedef-decl name="__uint32_t" type-id="type-id-117" id="type-id-219" />
    <typedef-decl name="__uint64_t" type-id="type-id-4" id="type-id-220" />
    <typedef-decl name="__uint8_t" type-id="type-id-221" id="type-id-222" />
    <typedef-decl name="int32_t" type-id="type-id-215" id="type-id-109" />
    <typedef-decl name="int64_t" type-id="type-id-216" id="type-id-204" />
    <typedef-decl name="size_t" type-id="type-id-4" id="type-id-27" />
    <typedef-decl name="uint16_t" type-id="type-id-218" id="type-id-42" />
    <typedef-decl name="uint32_t" type-id="type-id-219" id="type-id-75" />
    <typedef-decl name="uint64_t" type-id="type-id-220" id="type-id-28" />
    <typedef-decl name="uint8_t" type-id="type-id-222" id="type-id-223" />
    <typedef-decl name="weft_allocation_t" type-id="type-id-26" id="type-id-224" />
    <typedef-decl name="weft_coll_call_t" type-id="type-id-32" id="type-id-225" />
    <typedef-decl name="weft_coll_choice_t" type-id="type-id-35" id="type-id-226" />
    <typedef-decl name="weft_coll_host_t" type-id="type-id-37" id="type-id-227" />
    <typedef-decl name="weft_coll_message_t" type-id="type-id-41" id="type-id-228" />
    <typedef-decl name="weft_coll_shape_t" type-id="type-id-45" id="type-id-229" />
    <typedef-decl name="weft_coll_vtable_t" type-id="type-id-50" id="type-id-230" />
    <typedef-decl name="weft_collective_t" type-id="type-id-11" id="type-id-46" />
    <typedef-decl name="weft_comm_t" type-id="type-id-231" id="type-id-232" />
    <typedef-decl name="weft_config_t" type-id="type-id-59" id="type-id-233" />
    <typedef-decl name="weft_device_code_t" type-id="type-id-63" id="type-id-234" />
    <typedef-decl name="weft_device_host_t" type-id="type-id-64" id="type-id-235" />
    <typedef-decl name="weft_device_ref_t" type-id="type-id-74" id="type-id-236" />
    <typedef-decl name="weft_device_report_t" type-id="type-id-77" id="type-id-237" />
    <typedef-decl name="weft_device_t" type-id="type-id-61" id="type-id-238" />
    <typedef-decl name="weft_device_vtable_t" type-id="type-id-78" id="type-id-239" />
    <typedef-decl name="weft_gin_action_t" type-id="type-id-13" id="type-id-240" />
    <typedef-decl name="weft_gin_config_t" type-id="type-id-107" id="type-id-241" />
    <typedef-decl name="weft_gin_descriptor_t" type-id="type-id-108" id="type-id-242" />
    <typedef-decl name="weft_gin_ring_t" type-id="type-id-110" id="type-id-243" />
    <typedef-decl name="weft_gin_state_t" type-id="type-id-112" id="type-id-244" />
    <typedef-decl name="weft_gin_t" type-id="type-id-99" id="type-id-245" />
    <typedef-decl name="weft_gin_tally_t" type-id="type-id-114" id="type-id-246" />
    <typedef-decl name="weft_gin_tickets_t" type-id="type-id-115" id="type-id-247" />
    <typedef-decl name="weft_gin_wait_t" type-id="type-id-14" id="type-id-248" />
    <typedef-decl name="weft_gin_waiter_t" type-id="type-id-116" id="type-id-249" />
    <typedef-decl name="weft_gin_win_t" type-id="type-id-118" id="type-id-250" />
    <typedef-decl name="weft_group_t" type-id="type-id-120" id="type-id-251" />
    <typedef-decl name="weft_host_t" type-id="type-id-122" id="type-id-252" />
    <typedef-decl name="weft_inspector_t" type-id="type-id-137" id="type-id-253" />
    <typedef-decl name="weft_job_t" type-id="type-id-141" id="type-id-254" />
    <typedef-decl name="weft_kind_t" type-id="type-id-15" id="type-id-171" />
    <typedef-decl name="weft_log_level_t" type-id="type-id-16" id="type-id-255" />
    <typedef-decl name="weft_memory_t" type-id="type-id-17" id="type-id-30" />
    <typedef-decl name="weft_mesh_t" type-id="type-id-256" id="type-id-257" />
    <typedef-decl name="weft_net_host_t" type-id="type-id-142" id="type-id-258" />
    <typedef-decl name="weft_net_link_t" type-id="type-id-149" id="type-id-259" />
    <typedef-decl name="weft_net_nic_t" type-id="type-id-150" id="type-id-260" />
    <typedef-decl name="weft_net_op_t" type-id="type-id-152" id="type-id-261" />
    <typedef-decl name="weft_net_vtable_t" type-id="type-id-155" id="type-id-262" />
    <typedef-decl name="weft_op_t" type-id="type-id-18" id="type-id-48" />
    <typedef-decl name="weft_opts_t" type-id="type-id-166" id="type-id-263" />
    <typedef-decl name="weft_peer_stats_t" type-id="type-id-169" id="type-id-264" />
    <typedef-decl name="weft_plugin_report_t" type-id="type-id-174" id="type-id-265" />
    <typedef-decl name="weft_plugin_t" type-id="type-id-170" id="type-id-266" />
    <typedef-decl name="weft_probe_t" type-id="type-id-175" id="type-id-267" />
    <typedef-decl name="weft_record_t" type-id="type-id-176" id="type-id-268" />
    <typedef-decl name="weft_registrar_t" type-id="type-id-269" id="type-id-270" />
    <typedef-decl name="weft_registration_t" type-id="type-id-19" id="type-id-271" />
    <typedef-decl name="weft_request_t" type-id="type-id-272" id="type-id-273" />
    <typedef-decl name="weft_rma_action_t" type-id="type-id-20" id="type-id-186" />
    <typedef-decl name="weft_rma_host_t" type-id="type-id-178" id="type-id-274" />
    <typedef-decl name="weft_rma_link_t" type-id="type-id-181" id="type-id-275" />
    <typedef-decl name="weft_rma_mapping_t" type-id="type-id-182" id="type-id-276" />
    <typedef-decl name="weft_rma_message_t" type-id="type-id-184" id="type-id-277" />
    <typedef-decl name="weft_rma_op_t" type-id="type-id-185" id="type-id-278" />
    <typedef-decl name="weft_rma_t" type-id="type-id-279" id="type-id-280" />
    <typedef-decl name="weft_rma_traits_t" type-id="type-id-189" id="type-id-281" />
    <typedef-decl name="weft_rma_vtable_t" type-id="type-id-190" id="type-id-282" />
    <typedef-decl name="weft_rma_window_t" type-id="type-id-200" id="type-id-283" />
    <typedef-decl name="weft_route_t" type-id="type-id-201" id="type-id-284" />
    <typedef-decl name="weft_setting_report_t" type-id="type-id-205" id="type-id-285" />
    <typedef-decl name="weft_setting_t" type-id="type-id-202" id="type-id-286" />
    <typedef-decl name="weft_setting_type_t" type-id="type-id-21" id="type-id-203" />
    <typedef-decl name="weft_shared_ref_t" type-id="type-id-206" id="type-id-287" />
    <typedef-decl name="weft_stats_t" type-id="type-id-207" id="type-id-288" />
    <typedef-decl name="weft_status_t" type-id="type-id-22" id="type-id-177" />
    <typedef-decl name="weft_store_t" type-id="type-id-208" id="type-id-289" />
    <typedef-decl name="weft_tuner_vtable_t" type-id="type-id-211" id="type-id-290" />
    <typedef-decl name="weft_type_t" type-id="type-id-23" id="type-id-47" />
    <typedef-decl name="weft_value_t" type-id="type-id-214" id="type-id-291" />
    <typedef-decl name="weft_win_t" type-id="type-id-292" id="type-id-293" />
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="768" id="type-id-188">
      <subrange length="12" type-id="type-id-4" id="type-id-294" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="896" id="type-id-113">
      <subrange length="14" type-id="type-id-4" id="type-id-295" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="960" id="type-id-111">
      <subrange length="15" type-id="type-id-4" id="type-id-296" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="1024" id="type-id-154">
      <subrange length="16" type-id="type-id-4" id="type-id-297" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="128" id="type-id-119">
      <subrange length="2" type-id="type-id-4" id="type-id-298" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="3072" id="type-id-44">
      <subrange length="48" type-id="type-id-4" id="type-id-299" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="256" id="type-id-106">
      <subrange length="4" type-id="type-id-4" id="type-id-300" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-28" size-in-bits="384" id="type-id-153">
      <subrange length="6" type-id="type-id-4" id="type-id-301" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-223" size-in-bits="1024" id="type-id-76">
      <subrange length="128" type-id="type-id-4" id="type-id-302" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-223" size-in-bits="48" id="type-id-151">
      <subrange length="6" type-id="type-id-4" id="type-id-301" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="type-id-223" size-in-bits="56" id="type-id-49">
      <subrange length="7" type-id="type-id-4" id="type-id-303" />
    </array-type-def>
    <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="type-id-12" />
    <type-decl name="unsigned char" size-in-bits="8" id="type-id-221" />
    <type-decl name="unsigned int" size-in-bits="32" id="type-id-117" />
    <type-decl name="unsigned long int" size-in-bits="64" id="type-id-4" />
    <type-decl name="unsigned short int" size-in-bits="16" id="type-id-217" />
    <pointer-type-def type-id="type-id-304" size-in-bits="64" id="type-id-65" />
    <pointer-type-def type-id="type-id-305" size-in-bits="64" id="type-id-71" />
    <pointer-type-def type-id="type-id-306" size-in-bits="64" id="type-id-132" />
    <pointer-type-def type-id="type-id-307" size-in-bits="64" id="type-id-130" />
    <pointer-type-def type-id="type-id-308" size-in-bits="64" id="type-id-160" />
    <pointer-type-def type-id="type-id-309" size-in-bits="64" id="type-id-163" />
    <pointer-type-def type-id="type-id-310" size-in-bits="64" id="type-id-54" />
    <pointer-type-def type-id="type-id-1" size-in-bits="64" id="type-id-311" />
    <qualified-type-def type-id="type-id-2" const="yes" id="type-id-312" />
    <pointer-type-def type-id="type-id-312" size-in-bits="64" id="type-id-36" />
    <pointer-type-def type-id="type-id-313" size-in-bits="64" id="type-id-314" />
    <pointer-type-def type-id="type-id-315" size-in-bits="64" id="type-id-316" />
    <pointer-type-def type-id="type-id-317" size-in-bits="64" id="type-id-318" />
    <pointer-type-def type-id="type-id-319" size-in-bits="64" id="type-id-320" />
    <pointer-type-def type-id="type-id-321" size-in-bits="64" id="type-id-322" />
    <pointer-type-def type-id="type-id-323" size-in-bits="64" id="type-id-324" />
    <pointer-type-def type-id="type-id-325" size-in-bits="64" id="type-id-165" />
    <qualified-type-def type-id="type-id-36" const="yes" id="type-id-326" />
    <pointer-type-def type-id="type-id-326" size-in-bits="64" id="type-id-51" />
    <qualified-type-def type-id="type-id-24" const="yes" id="type-id-327" />
    <pointer-type-def type-id="type-id-327" size-in-bits="64" id="type-id-121" />
    <qualified-type-def type-id="type-id-27" const="yes" id="type-id-328" />
    <pointer-type-def type-id="type-id-328" size-in-bits="64" id="type-id-34" />
    <qualified-type-def type-id="type-id-75" const="yes" id="type-id-329" />
    <pointer-type-def type-id="type-id-329" size-in-bits="64" id="type-id-330" />
    <qualified-type-def type-id="type-id-28" const="yes" id="type-id-331" />
    <pointer-type-def type-id="type-id-331" size-in-bits="64" id="type-id-104" />
    <qualified-type-def type-id="type-id-224" const="yes" id="type-id-332" />
    <pointer-type-def type-id="type-id-332" size-in-bits="64" id="type-id-333" />
    <qualified-type-def type-id="type-id-225" const="yes" id="type-id-334" />
    <pointer-type-def type-id="type-id-334" size-in-bits="64" id="type-id-335" />
    <qualified-type-def type-id="type-id-226" const="yes" id="type-id-336" />
    <pointer-type-def type-id="type-id-336" size-in-bits="64" id="type-id-337" />
    <qualified-type-def type-id="type-id-37" const="yes" id="type-id-338" />
    <pointer-type-def type-id="type-id-338" size-in-bits="64" id="type-id-134" />
    <qualified-type-def type-id="type-id-229" const="yes" id="type-id-339" />
    <pointer-type-def type-id="type-id-339" size-in-bits="64" id="type-id-33" />
    <qualified-type-def type-id="type-id-232" const="yes" id="type-id-340" />
    <pointer-type-def type-id="type-id-340" size-in-bits="64" id="type-id-341" />
    <qualified-type-def type-id="type-id-233" const="yes" id="type-id-342" />
    <pointer-type-def type-id="type-id-342" size-in-bits="64" id="type-id-343" />
    <qualified-type-def type-id="type-id-234" const="yes" id="type-id-344" />
    <pointer-type-def type-id="type-id-344" size-in-bits="64" id="type-id-345" />
    <qualified-type-def type-id="type-id-64" const="yes" id="type-id-346" />
    <pointer-type-def type-id="type-id-346" size-in-bits="64" id="type-id-136" />
    <qualified-type-def type-id="type-id-236" const="yes" id="type-id-347" />
    <pointer-type-def type-id="type-id-347" size-in-bits="64" id="type-id-348" />
    <qualified-type-def type-id="type-id-237" const="yes" id="type-id-349" />
    <pointer-type-def type-id="type-id-349" size-in-bits="64" id="type-id-350" />
    <qualified-type-def type-id="type-id-238" const="yes" id="type-id-351" />
    <pointer-type-def type-id="type-id-351" size-in-bits="64" id="type-id-31" />
    <pointer-type-def type-id="type-id-352" size-in-bits="64" id="type-id-66" />
    <pointer-type-def type-id="type-id-353" size-in-bits="64" id="type-id-81" />
    <pointer-type-def type-id="type-id-31" size-in-bits="64" id="type-id-354" />
    <qualified-type-def type-id="type-id-78" const="yes" id="type-id-355" />
    <pointer-type-def type-id="type-id-355" size-in-bits="64" id="type-id-62" />
    <qualified-type-def type-id="type-id-241" const="yes" id="type-id-356" />
    <pointer-type-def type-id="type-id-356" size-in-bits="64" id="type-id-357" />
    <qualified-type-def type-id="type-id-245" const="yes" id="type-id-358" />
    <pointer-type-def type-id="type-id-358" size-in-bits="64" id="type-id-359" />
    <pointer-type-def type-id="type-id-359" size-in-bits="64" id="type-id-360" />
    <qualified-type-def type-id="type-id-251" const="yes" id="type-id-361" />
    <pointer-type-def type-id="type-id-361" size-in-bits="64" id="type-id-362" />
    <qualified-type-def type-id="type-id-252" const="yes" id="type-id-363" />
    <pointer-type-def type-id="type-id-363" size-in-bits="64" id="type-id-364" />
    <qualified-type-def type-id="type-id-253" const="yes" id="type-id-365" />
    <pointer-type-def type-id="type-id-365" size-in-bits="64" id="type-id-366" />
    <qualified-type-def type-id="type-id-254" const="yes" id="type-id-367" />
    <pointer-type-def type-id="type-id-367" size-in-bits="64" id="type-id-368" />
    <qualified-type-def type-id="type-id-257" const="yes" id="type-id-369" />
    <pointer-type-def type-id="type-id-369" size-in-bits="64" id="type-id-370" />
    <qualified-type-def type-id="type-id-142" const="yes" id="type-id-371" />
    <pointer-type-def type-id="type-id-371" size-in-bits="64" id="type-id-133" />
    <qualified-type-def type-id="type-id-259" const="yes" id="type-id-372" />
    <pointer-type-def type-id="type-id-372" size-in-bits="64" id="type-id-373" />
    <qualified-type-def type-id="type-id-263" const="yes" id="type-id-374" />
    <pointer-type-def type-id="type-id-374" size-in-bits="64" id="type-id-375" />
    <qualified-type-def type-id="type-id-265" const="yes" id="type-id-376" />
    <pointer-type-def type-id="type-id-376" size-in-bits="64" id="type-id-377" />
    <qualified-type-def type-id="type-id-266" const="yes" id="type-id-378" />
    <pointer-type-def type-id="type-id-378" size-in-bits="64" id="type-id-379" />
    <qualified-type-def type-id="type-id-379" const="yes" id="type-id-380" />
    <pointer-type-def type-id="type-id-380" size-in-bits="64" id="type-id-381" />
    <pointer-type-def type-id="type-id-382" size-in-bits="64" id="type-id-383" />
    <qualified-type-def type-id="type-id-178" const="yes" id="type-id-384" />
    <pointer-type-def type-id="type-id-384" size-in-bits="64" id="type-id-135" />
    <qualified-type-def type-id="type-id-275" const="yes" id="type-id-385" />
    <pointer-type-def type-id="type-id-385" size-in-bits="64" id="type-id-386" />
    <qualified-type-def type-id="type-id-280" const="yes" id="type-id-387" />
    <pointer-type-def type-id="type-id-387" size-in-bits="64" id="type-id-388" />
    <qualified-type-def type-id="type-id-285" const="yes" id="type-id-389" />
    <pointer-type-def type-id="type-id-389" size-in-bits="64" id="type-id-390" />
    <qualified-type-def type-id="type-id-286" const="yes" id="type-id-391" />
    <pointer-type-def type-id="type-id-391" size-in-bits="64" id="type-id-172" />
    <qualified-type-def type-id="type-id-289" const="yes" id="type-id-392" />
    <pointer-type-def type-id="type-id-392" size-in-bits="64" id="type-id-60" />
    <qualified-type-def type-id="type-id-211" const="yes" id="type-id-393" />
    <pointer-type-def type-id="type-id-393" size-in-bits="64" id="type-id-394" />
    <qualified-type-def type-id="type-id-291" const="yes" id="type-id-395" />
    <pointer-type-def type-id="type-id-395" size-in-bits="64" id="type-id-396" />
    <pointer-type-def type-id="type-id-397" size-in-bits="64" id="type-id-125" />
    <qualified-type-def type-id="type-id-293" const="yes" id="type-id-398" />
    <pointer-type-def type-id="type-id-398" size-in-bits="64" id="type-id-399" />
    <pointer-type-def type-id="type-id-400" size-in-bits="64" id="type-id-401" />
    <pointer-type-def type-id="type-id-402" size-in-bits="64" id="type-id-403" />
    <pointer-type-def type-id="type-id-24" size-in-bits="64" id="type-id-168" />
    <pointer-type-def type-id="type-id-27" size-in-bits="64" id="type-id-404" />
    <pointer-type-def type-id="type-id-405" size-in-bits="64" id="type-id-406" />
    <pointer-type-def type-id="type-id-407" size-in-bits="64" id="type-id-408" />
    <pointer-type-def type-id="type-id-409" size-in-bits="64" id="type-id-212" />
    <pointer-type-def type-id="type-id-410" size-in-bits="64" id="type-id-411" />
    <pointer-type-def type-id="type-id-412" size-in-bits="64" id="type-id-413" />
    <pointer-type-def type-id="type-id-414" size-in-bits="64" id="type-id-67" />
    <pointer-type-def type-id="type-id-415" size-in-bits="64" id="type-id-89" />
    <pointer-type-def type-id="type-id-416" size-in-bits="64" id="type-id-87" />
    <pointer-type-def type-id="type-id-417" size-in-bits="64" id="type-id-418" />
    <pointer-type-def type-id="type-id-419" size-in-bits="64" id="type-id-420" />
    <pointer-type-def type-id="type-id-421" size-in-bits="64" id="type-id-422" />
    <pointer-type-def type-id="type-id-423" size-in-bits="64" id="type-id-424" />
    <pointer-type-def type-id="type-id-425" size-in-bits="64" id="type-id-426" />
    <pointer-type-def type-id="type-id-427" size-in-bits="64" id="type-id-428" />
    <pointer-type-def type-id="type-id-429" size-in-bits="64" id="type-id-94" />
    <pointer-type-def type-id="type-id-430" size-in-bits="64" id="type-id-83" />
    <pointer-type-def type-id="type-id-431" size-in-bits="64" id="type-id-96" />
    <pointer-type-def type-id="type-id-432" size-in-bits="64" id="type-id-90" />
    <pointer-type-def type-id="type-id-433" size-in-bits="64" id="type-id-98" />
    <pointer-type-def type-id="type-id-434" size-in-bits="64" id="type-id-85" />
    <pointer-type-def type-id="type-id-435" size-in-bits="64" id="type-id-97" />
    <pointer-type-def type-id="type-id-436" size-in-bits="64" id="type-id-88" />
    <pointer-type-def type-id="type-id-437" size-in-bits="64" id="type-id-438" />
    <pointer-type-def type-id="type-id-439" size-in-bits="64" id="type-id-440" />
    <pointer-type-def type-id="type-id-441" size-in-bits="64" id="type-id-442" />
    <pointer-type-def type-id="type-id-443" size-in-bits="64" id="type-id-444" />
    <pointer-type-def type-id="type-id-445" size-in-bits="64" id="type-id-446" />
    <pointer-type-def type-id="type-id-447" size-in-bits="64" id="type-id-448" />
    <pointer-type-def type-id="type-id-449" size-in-bits="64" id="type-id-450" />
    <pointer-type-def type-id="type-id-451" size-in-bits="64" id="type-id-452" />
    <pointer-type-def type-id="type-id-453" size-in-bits="64" id="type-id-129" />
    <pointer-type-def type-id="type-id-454" size-in-bits="64" id="type-id-52" />
    <pointer-type-def type-id="type-id-455" size-in-bits="64" id="type-id-79" />
    <pointer-type-def type-id="type-id-456" size-in-bits="64" id="type-id-191" />
    <pointer-type-def type-id="type-id-457" size-in-bits="64" id="type-id-173" />
    <pointer-type-def type-id="type-id-458" size-in-bits="64" id="type-id-128" />
    <pointer-type-def type-id="type-id-459" size-in-bits="64" id="type-id-131" />
    <pointer-type-def type-id="type-id-460" size-in-bits="64" id="type-id-127" />
    <pointer-type-def type-id="type-id-461" size-in-bits="64" id="type-id-68" />
    <pointer-type-def type-id="type-id-462" size-in-bits="64" id="type-id-463" />
    <pointer-type-def type-id="type-id-464" size-in-bits="64" id="type-id-465" />
    <pointer-type-def type-id="type-id-466" size-in-bits="64" id="type-id-467" />
    <pointer-type-def type-id="type-id-468" size-in-bits="64" id="type-id-180" />
    <pointer-type-def type-id="type-id-469" size-in-bits="64" id="type-id-124" />
    <pointer-type-def type-id="type-id-470" size-in-bits="64" id="type-id-57" />
    <pointer-type-def type-id="type-id-471" size-in-bits="64" id="type-id-56" />
    <pointer-type-def type-id="type-id-472" size-in-bits="64" id="type-id-209" />
    <pointer-type-def type-id="type-id-473" size-in-bits="64" id="type-id-210" />
    <pointer-type-def type-id="type-id-474" size-in-bits="64" id="type-id-55" />
    <pointer-type-def type-id="type-id-475" size-in-bits="64" id="type-id-156" />
    <pointer-type-def type-id="type-id-476" size-in-bits="64" id="type-id-192" />
    <pointer-type-def type-id="type-id-477" size-in-bits="64" id="type-id-161" />
    <pointer-type-def type-id="type-id-478" size-in-bits="64" id="type-id-80" />
    <pointer-type-def type-id="type-id-479" size-in-bits="64" id="type-id-93" />
    <pointer-type-def type-id="type-id-480" size-in-bits="64" id="type-id-159" />
    <pointer-type-def type-id="type-id-481" size-in-bits="64" id="type-id-92" />
    <pointer-type-def type-id="type-id-482" size-in-bits="64" id="type-id-157" />
    <pointer-type-def type-id="type-id-483" size-in-bits="64" id="type-id-195" />
    <pointer-type-def type-id="type-id-484" size-in-bits="64" id="type-id-95" />
    <pointer-type-def type-id="type-id-485" size-in-bits="64" id="type-id-91" />
    <pointer-type-def type-id="type-id-486" size-in-bits="64" id="type-id-82" />
    <pointer-type-def type-id="type-id-487" size-in-bits="64" id="type-id-158" />
    <pointer-type-def type-id="type-id-488" size-in-bits="64" id="type-id-193" />
    <pointer-type-def type-id="type-id-489" size-in-bits="64" id="type-id-194" />
    <pointer-type-def type-id="type-id-490" size-in-bits="64" id="type-id-198" />
    <pointer-type-def type-id="type-id-491" size-in-bits="64" id="type-id-492" />
    <pointer-type-def type-id="type-id-493" size-in-bits="64" id="type-id-494" />
    <pointer-type-def type-id="type-id-495" size-in-bits="64" id="type-id-496" />
    <pointer-type-def type-id="type-id-497" size-in-bits="64" id="type-id-498" />
    <pointer-type-def type-id="type-id-499" size-in-bits="64" id="type-id-500" />
    <pointer-type-def type-id="type-id-501" size-in-bits="64" id="type-id-502" />
    <pointer-type-def type-id="type-id-503" size-in-bits="64" id="type-id-504" />
    <pointer-type-def type-id="type-id-505" size-in-bits="64" id="type-id-506" />
    <pointer-type-def type-id="type-id-507" size-in-bits="64" id="type-id-508" />
    <pointer-type-def type-id="type-id-509" size-in-bits="64" id="type-id-510" />
    <pointer-type-def type-id="type-id-511" size-in-bits="64" id="type-id-512" />
    <pointer-type-def type-id="type-id-513" size-in-bits="64" id="type-id-514" />
    <pointer-type-def type-id="type-id-515" size-in-bits="64" id="type-id-516" />
    <pointer-type-def type-id="type-id-517" size-in-bits="64" id="type-id-518" />
    <pointer-type-def type-id="type-id-519" size-in-bits="64" id="type-id-520" />
    <pointer-type-def type-id="type-id-521" size-in-bits="64" id="type-id-522" />
    <pointer-type-def type-id="type-id-523" size-in-bits="64" id="type-id-524" />
    <pointer-type-def type-id="type-id-525" size-in-bits="64" id="type-id-526" />
    <pointer-type-def type-id="type-id-527" size-in-bits="64" id="type-id-528" />
    <pointer-type-def type-id="type-id-529" size-in-bits="64" id="type-id-530" />
    <pointer-type-def type-id="type-id-531" size-in-bits="64" id="type-id-532" />
    <pointer-type-def type-id="type-id-533" size-in-bits="64" id="type-id-534" />
    <pointer-type-def type-id="type-id-535" size-in-bits="64" id="type-id-536" />
    <pointer-type-def type-id="type-id-537" size-in-bits="64" id="type-id-538" />
    <pointer-type-def type-id="type-id-539" size-in-bits="64" id="type-id-540" />
    <pointer-type-def type-id="type-id-541" size-in-bits="64" id="type-id-542" />
    <pointer-type-def type-id="type-id-543" size-in-bits="64" id="type-id-544" />
    <pointer-type-def type-id="type-id-545" size-in-bits="64" id="type-id-546" />
    <pointer-type-def type-id="type-id-547" size-in-bits="64" id="type-id-548" />
    <pointer-type-def type-id="type-id-549" size-in-bits="64" id="type-id-550" />
    <pointer-type-def type-id="type-id-551" size-in-bits="64" id="type-id-552" />
    <pointer-type-def type-id="type-id-553" size-in-bits="64" id="type-id-554" />
    <pointer-type-def type-id="type-id-555" size-in-bits="64" id="type-id-556" />
    <pointer-type-def type-id="type-id-557" size-in-bits="64" id="type-id-558" />
    <pointer-type-def type-id="type-id-559" size-in-bits="64" id="type-id-560" />
    <pointer-type-def type-id="type-id-561" size-in-bits="64" id="type-id-562" />
    <pointer-type-def type-id="type-id-563" size-in-bits="64" id="type-id-564" />
    <pointer-type-def type-id="type-id-565" size-in-bits="64" id="type-id-566" />
    <pointer-type-def type-id="type-id-567" size-in-bits="64" id="type-id-568" />
    <pointer-type-def type-id="type-id-75" size-in-bits="64" id="type-id-183" />
    <pointer-type-def type-id="type-id-28" size-in-bits="64" id="type-id-105" />
    <pointer-type-def type-id="type-id-569" size-in-bits="64" id="type-id-86" />
    <pointer-type-def type-id="type-id-570" size-in-bits="64" id="type-id-84" />
    <pointer-type-def type-id="type-id-571" size-in-bits="64" id="type-id-39" />
    <pointer-type-def type-id="type-id-572" size-in-bits="64" id="type-id-40" />
    <pointer-type-def type-id="type-id-573" size-in-bits="64" id="type-id-38" />
    <pointer-type-def type-id="type-id-574" size-in-bits="64" id="type-id-69" />
    <pointer-type-def type-id="type-id-575" size-in-bits="64" id="type-id-70" />
    <pointer-type-def type-id="type-id-576" size-in-bits="64" id="type-id-126" />
    <pointer-type-def type-id="type-id-577" size-in-bits="64" id="type-id-123" />
    <pointer-type-def type-id="type-id-578" size-in-bits="64" id="type-id-73" />
    <pointer-type-def type-id="type-id-579" size-in-bits="64" id="type-id-147" />
    <pointer-type-def type-id="type-id-580" size-in-bits="64" id="type-id-148" />
    <pointer-type-def type-id="type-id-581" size-in-bits="64" id="type-id-143" />
    <pointer-type-def type-id="type-id-582" size-in-bits="64" id="type-id-179" />
    <pointer-type-def type-id="type-id-583" size-in-bits="64" id="type-id-53" />
    <pointer-type-def type-id="type-id-584" size-in-bits="64" id="type-id-140" />
    <pointer-type-def type-id="type-id-585" size-in-bits="64" id="type-id-58" />
    <pointer-type-def type-id="type-id-586" size-in-bits="64" id="type-id-164" />
    <pointer-type-def type-id="type-id-587" size-in-bits="64" id="type-id-213" />
    <pointer-type-def type-id="type-id-588" size-in-bits="64" id="type-id-138" />
    <pointer-type-def type-id="type-id-589" size-in-bits="64" id="type-id-139" />
    <pointer-type-def type-id="type-id-590" size-in-bits="64" id="type-id-162" />
    <pointer-type-def type-id="type-id-591" size-in-bits="64" id="type-id-196" />
    <pointer-type-def type-id="type-id-592" size-in-bits="64" id="type-id-199" />
    <pointer-type-def type-id="type-id-593" size-in-bits="64" id="type-id-197" />
    <pointer-type-def type-id="type-id-594" size-in-bits="64" id="type-id-43" />
    <pointer-type-def type-id="type-id-595" size-in-bits="64" id="type-id-146" />
    <pointer-type-def type-id="type-id-596" size-in-bits="64" id="type-id-145" />
    <pointer-type-def type-id="type-id-597" size-in-bits="64" id="type-id-29" />
    <pointer-type-def type-id="type-id-598" size-in-bits="64" id="type-id-72" />
    <pointer-type-def type-id="type-id-29" size-in-bits="64" id="type-id-599" />
    <pointer-type-def type-id="type-id-224" size-in-bits="64" id="type-id-600" />
    <pointer-type-def type-id="type-id-225" size-in-bits="64" id="type-id-601" />
    <pointer-type-def type-id="type-id-226" size-in-bits="64" id="type-id-602" />
    <qualified-type-def type-id="type-id-602" const="yes" id="type-id-603" />
    <pointer-type-def type-id="type-id-603" size-in-bits="64" id="type-id-604" />
    <pointer-type-def type-id="type-id-227" size-in-bits="64" id="type-id-605" />
    <pointer-type-def type-id="type-id-41" size-in-bits="64" id="type-id-606" />
    <pointer-type-def type-id="type-id-228" size-in-bits="64" id="type-id-607" />
    <pointer-type-def type-id="type-id-229" size-in-bits="64" id="type-id-608" />
    <pointer-type-def type-id="type-id-230" size-in-bits="64" id="type-id-609" />
    <pointer-type-def type-id="type-id-46" size-in-bits="64" id="type-id-610" />
    <pointer-type-def type-id="type-id-232" size-in-bits="64" id="type-id-611" />
    <pointer-type-def type-id="type-id-611" size-in-bits="64" id="type-id-612" />
    <pointer-type-def type-id="type-id-233" size-in-bits="64" id="type-id-613" />
    <pointer-type-def type-id="type-id-234" size-in-bits="64" id="type-id-614" />
    <pointer-type-def type-id="type-id-235" size-in-bits="64" id="type-id-615" />
    <pointer-type-def type-id="type-id-236" size-in-bits="64" id="type-id-616" />
    <pointer-type-def type-id="type-id-237" size-in-bits="64" id="type-id-617" />
    <pointer-type-def type-id="type-id-239" size-in-bits="64" id="type-id-618" />
    <pointer-type-def type-id="type-id-240" size-in-bits="64" id="type-id-619" />
    <pointer-type-def type-id="type-id-241" size-in-bits="64" id="type-id-620" />
    <pointer-type-def type-id="type-id-242" size-in-bits="64" id="type-id-103" />
    <pointer-type-def type-id="type-id-243" size-in-bits="64" id="type-id-102" />
    <pointer-type-def type-id="type-id-244" size-in-bits="64" id="type-id-100" />
    <pointer-type-def type-id="type-id-245" size-in-bits="64" id="type-id-621" />
    <pointer-type-def type-id="type-id-246" size-in-bits="64" id="type-id-622" />
    <pointer-type-def type-id="type-id-247" size-in-bits="64" id="type-id-101" />
    <pointer-type-def type-id="type-id-248" size-in-bits="64" id="type-id-623" />
    <pointer-type-def type-id="type-id-249" size-in-bits="64" id="type-id-624" />
    <pointer-type-def type-id="type-id-250" size-in-bits="64" id="type-id-625" />
    <pointer-type-def type-id="type-id-251" size-in-bits="64" id="type-id-626" />
    <pointer-type-def type-id="type-id-252" size-in-bits="64" id="type-id-627" />
    <pointer-type-def type-id="type-id-253" size-in-bits="64" id="type-id-628" />
    <pointer-type-def type-id="type-id-254" size-in-bits="64" id="type-id-629" />
    <pointer-type-def type-id="type-id-171" size-in-bits="64" id="type-id-630" />
    <pointer-type-def type-id="type-id-255" size-in-bits="64" id="type-id-631" />
    <pointer-type-def type-id="type-id-30" size-in-bits="64" id="type-id-632" />
    <pointer-type-def type-id="type-id-257" size-in-bits="64" id="type-id-633" />
    <pointer-type-def type-id="type-id-633" size-in-bits="64" id="type-id-634" />
    <pointer-type-def type-id="type-id-258" size-in-bits="64" id="type-id-635" />
    <pointer-type-def type-id="type-id-259" size-in-bits="64" id="type-id-636" />
    <pointer-type-def type-id="type-id-260" size-in-bits="64" id="type-id-637" />
    <pointer-type-def type-id="type-id-261" size-in-bits="64" id="type-id-638" />
    <pointer-type-def type-id="type-id-639" size-in-bits="64" id="type-id-144" />
    <pointer-type-def type-id="type-id-262" size-in-bits="64" id="type-id-640" />
    <pointer-type-def type-id="type-id-48" size-in-bits="64" id="type-id-641" />
    <pointer-type-def type-id="type-id-263" size-in-bits="64" id="type-id-642" />
    <pointer-type-def type-id="type-id-264" size-in-bits="64" id="type-id-643" />
    <pointer-type-def type-id="type-id-265" size-in-bits="64" id="type-id-644" />
    <pointer-type-def type-id="type-id-266" size-in-bits="64" id="type-id-645" />
    <pointer-type-def type-id="type-id-267" size-in-bits="64" id="type-id-646" />
    <pointer-type-def type-id="type-id-268" size-in-bits="64" id="type-id-647" />
    <pointer-type-def type-id="type-id-270" size-in-bits="64" id="type-id-648" />
    <pointer-type-def type-id="type-id-271" size-in-bits="64" id="type-id-649" />
    <pointer-type-def type-id="type-id-273" size-in-bits="64" id="type-id-650" />
    <pointer-type-def type-id="type-id-650" size-in-bits="64" id="type-id-167" />
    <pointer-type-def type-id="type-id-186" size-in-bits="64" id="type-id-651" />
    <pointer-type-def type-id="type-id-274" size-in-bits="64" id="type-id-652" />
    <pointer-type-def type-id="type-id-275" size-in-bits="64" id="type-id-653" />
    <pointer-type-def type-id="type-id-276" size-in-bits="64" id="type-id-654" />
    <pointer-type-def type-id="type-id-277" size-in-bits="64" id="type-id-655" />
    <pointer-type-def type-id="type-id-278" size-in-bits="64" id="type-id-656" />
    <pointer-type-def type-id="type-id-280" size-in-bits="64" id="type-id-657" />
    <pointer-type-def type-id="type-id-657" size-in-bits="64" id="type-id-658" />
    <pointer-type-def type-id="type-id-281" size-in-bits="64" id="type-id-659" />
    <pointer-type-def type-id="type-id-282" size-in-bits="64" id="type-id-660" />
    <pointer-type-def type-id="type-id-283" size-in-bits="64" id="type-id-187" />
    <pointer-type-def type-id="type-id-284" size-in-bits="64" id="type-id-661" />
    <pointer-type-def type-id="type-id-285" size-in-bits="64" id="type-id-662" />
    <pointer-type-def type-id="type-id-286" size-in-bits="64" id="type-id-663" />
    <pointer-type-def type-id="type-id-203" size-in-bits="64" id="type-id-664" />
    <pointer-type-def type-id="type-id-287" size-in-bits="64" id="type-id-665" />
    <pointer-type-def type-id="type-id-288" size-in-bits="64" id="type-id-666" />
    <pointer-type-def type-id="type-id-177" size-in-bits="64" id="type-id-667" />
    <pointer-type-def type-id="type-id-289" size-in-bits="64" id="type-id-668" />
    <pointer-type-def type-id="type-id-290" size-in-bits="64" id="type-id-669" />
    <pointer-type-def type-id="type-id-47" size-in-bits="64" id="type-id-670" />
    <pointer-type-def type-id="type-id-291" size-in-bits="64" id="type-id-671" />
    <pointer-type-def type-id="type-id-293" size-in-bits="64" id="type-id-672" />
    <pointer-type-def type-id="type-id-672" size-in-bits="64" id="type-id-673" />
    <class-decl name="weft_comm" is-struct="yes" visibility="default" is-declaration-only="yes" id="type-id-231" />
    <class-decl name="weft_mesh" is-struct="yes" visibility="default" is-declaration-only="yes" id="type-id-256" />
    <class-decl name="weft_request" is-struct="yes" visibility="default" is-declaration-only="yes" id="type-id-272" />
    <class-decl name="weft_rma" is-struct="yes" visibility="default" is-declaration-only="yes" id="type-id-279" />
    <class-decl name="weft_win" is-struct="yes" visibility="default" is-declaration-only="yes" id="type-id-292" />
    <type-decl name="variadic parameter type" id="type-id-674" />
    <type-decl name="void" id="type-id-597" />
    <var-decl name="abi_weft_allgather" type-id="type-id-530" mangled-name="abi_weft_allgather" visibility="default" elf-symbol-id="abi_weft_allgather" />
    <var-decl name="abi_weft_allgatherv" type-id="type-id-528" mangled-name="abi_weft_allgatherv" visibility="default" elf-symbol-id="abi_weft_allgatherv" />
    <var-decl name="abi_weft_allreduce" type-id="type-id-534" mangled-name="abi_weft_allreduce" visibility="default" elf-symbol-id="abi_weft_allreduce" />
    <var-decl name="abi_weft_alltoall" type-id="type-id-530" mangled-name="abi_weft_alltoall" visibility="default" elf-symbol-id="abi_weft_alltoall" />
    <var-decl name="abi_weft_alltoallv" type-id="type-id-512" mangled-name="abi_weft_alltoallv" visibility="default" elf-symbol-id="abi_weft_alltoallv" />
    <var-decl name="abi_weft_barrier" type-id="type-id-494" mangled-name="abi_weft_barrier" visibility="default" elf-symbol-id="abi_weft_barrier" />
    <var-decl name="abi_weft_broadcast" type-id="type-id-524" mangled-name="abi_weft_broadcast" visibility="default" elf-symbol-id="abi_weft_broadcast" />
    <var-decl name="abi_weft_comm_abort" type-id="type-id-492" mangled-name="abi_weft_comm_abort" visibility="default" elf-symbol-id="abi_weft_comm_abort" />
    <var-decl name="abi_weft_comm_check" type-id="type-id-492" mangled-name="abi_weft_comm_check" visibility="default" elf-symbol-id="abi_weft_comm_check" />
    <var-decl name="abi_weft_comm_destroy" type-id="type-id-492" mangled-name="abi_weft_comm_destroy" visibility="default" elf-symbol-id="abi_weft_comm_destroy" />
    <var-decl name="abi_weft_comm_history" type-id="type-id-422" mangled-name="abi_weft_comm_history" visibility="default" elf-symbol-id="abi_weft_comm_history" />
    <var-decl name="abi_weft_comm_init" type-id="type-id-428" mangled-name="abi_weft_comm_init" visibility="default" elf-symbol-id="abi_weft_comm_init" />
    <var-decl name="abi_weft_comm_job_rank" type-id="type-id-403" mangled-name="abi_weft_comm_job_rank" visibility="default" elf-symbol-id="abi_weft_comm_job_rank" />
    <var-decl name="abi_weft_comm_net" type-id="type-id-316" mangled-name="abi_weft_comm_net" visibility="default" elf-symbol-id="abi_weft_comm_net" />
    <var-decl name="abi_weft_comm_peer_stats" type-id="type-id-418" mangled-name="abi_weft_comm_peer_stats" visibility="default" elf-symbol-id="abi_weft_comm_peer_stats" />
    <var-decl name="abi_weft_comm_progress" type-id="type-id-508" mangled-name="abi_weft_comm_progress" visibility="default" elf-symbol-id="abi_weft_comm_progress" />
    <var-decl name="abi_weft_comm_rank" type-id="type-id-401" mangled-name="abi_weft_comm_rank" visibility="default" elf-symbol-id="abi_weft_comm_rank" />
    <var-decl name="abi_weft_comm_route" type-id="type-id-420" mangled-name="abi_weft_comm_route" visibility="default" elf-symbol-id="abi_weft_comm_route" />
    <var-decl name="abi_weft_comm_set_tuner" type-id="type-id-498" mangled-name="abi_weft_comm_set_tuner" visibility="default" elf-symbol-id="abi_weft_comm_set_tuner" />
    <var-decl name="abi_weft_comm_shrink" type-id="type-id-496" mangled-name="abi_weft_comm_shrink" visibility="default" elf-symbol-id="abi_weft_comm_shrink" />
    <var-decl name="abi_weft_comm_size" type-id="type-id-401" mangled-name="abi_weft_comm_size" visibility="default" elf-symbol-id="abi_weft_comm_size" />
    <var-decl name="abi_weft_comm_split" type-id="type-id-504" mangled-name="abi_weft_comm_split" visibility="default" elf-symbol-id="abi_weft_comm_split" />
    <var-decl name="abi_weft_comm_stats" type-id="type-id-424" mangled-name="abi_weft_comm_stats" visibility="default" elf-symbol-id="abi_weft_comm_stats" />
    <var-decl name="abi_weft_compare_swap" type-id="type-id-560" mangled-name="abi_weft_compare_swap" visibility="default" elf-symbol-id="abi_weft_compare_swap" />
    <var-decl name="abi_weft_counter_read" type-id="type-id-556" mangled-name="abi_weft_counter_read" visibility="default" elf-symbol-id="abi_weft_counter_read" />
    <var-decl name="abi_weft_counter_reset" type-id="type-id-550" mangled-name="abi_weft_counter_reset" visibility="default" elf-symbol-id="abi_weft_counter_reset" />
    <var-decl name="abi_weft_counter_wait" type-id="type-id-554" mangled-name="abi_weft_counter_wait" visibility="default" elf-symbol-id="abi_weft_counter_wait" />
    <var-decl name="abi_weft_fetch_add" type-id="type-id-562" mangled-name="abi_weft_fetch_add" visibility="default" elf-symbol-id="abi_weft_fetch_add" />
    <var-decl name="abi_weft_flush" type-id="type-id-548" mangled-name="abi_weft_flush" visibility="default" elf-symbol-id="abi_weft_flush" />
    <var-decl name="abi_weft_gather" type-id="type-id-532" mangled-name="abi_weft_gather" visibility="default" elf-symbol-id="abi_weft_gather" />
    <var-decl name="abi_weft_gatherv" type-id="type-id-526" mangled-name="abi_weft_gatherv" visibility="default" elf-symbol-id="abi_weft_gatherv" />
    <var-decl name="abi_weft_get" type-id="type-id-564" mangled-name="abi_weft_get" visibility="default" elf-symbol-id="abi_weft_get" />
    <var-decl name="abi_weft_gin_open" type-id="type-id-546" mangled-name="abi_weft_gin_open" visibility="default" elf-symbol-id="abi_weft_gin_open" />
    <var-decl name="abi_weft_gin_win" type-id="type-id-413" mangled-name="abi_weft_gin_win" visibility="default" elf-symbol-id="abi_weft_gin_win" />
    <var-decl name="abi_weft_inspect" type-id="type-id-426" mangled-name="abi_weft_inspect" visibility="default" elf-symbol-id="abi_weft_inspect" />
    <var-decl name="abi_weft_last_error" type-id="type-id-314" mangled-name="abi_weft_last_error" visibility="default" elf-symbol-id="abi_weft_last_error" />
    <var-decl name="abi_weft_mem_alloc" type-id="type-id-506" mangled-name="abi_weft_mem_alloc" visibility="default" elf-symbol-id="abi_weft_mem_alloc" />
    <var-decl name="abi_weft_mem_free" type-id="type-id-510" mangled-name="abi_weft_mem_free" visibility="default" elf-symbol-id="abi_weft_mem_free" />
    <var-decl name="abi_weft_mesh_comm" type-id="type-id-467" mangled-name="abi_weft_mesh_comm" visibility="default" elf-symbol-id="abi_weft_mesh_comm" />
    <var-decl name="abi_weft_mesh_coordinate" type-id="type-id-463" mangled-name="abi_weft_mesh_coordinate" visibility="default" elf-symbol-id="abi_weft_mesh_coordinate" />
    <var-decl name="abi_weft_mesh_create" type-id="type-id-500" mangled-name="abi_weft_mesh_create" visibility="default" elf-symbol-id="abi_weft_mesh_create" />
    <var-decl name="abi_weft_mesh_destroy" type-id="type-id-538" mangled-name="abi_weft_mesh_destroy" visibility="default" elf-symbol-id="abi_weft_mesh_destroy" />
    <var-decl name="abi_weft_mesh_shard" type-id="type-id-465" mangled-name="abi_weft_mesh_shard" visibility="default" elf-symbol-id="abi_weft_mesh_shard" />
    <var-decl name="abi_weft_op_name" type-id="type-id-320" mangled-name="abi_weft_op_name" visibility="default" elf-symbol-id="abi_weft_op_name" />
    <var-decl name="abi_weft_plugin_entry" type-id="type-id-383" mangled-name="abi_weft_plugin_entry" visibility="default" elf-symbol-id="abi_weft_plugin_entry" />
    <var-decl name="abi_weft_put" type-id="type-id-566" mangled-name="abi_weft_put" visibility="default" elf-symbol-id="abi_weft_put" />
    <var-decl name="abi_weft_put_value" type-id="type-id-558" mangled-name="abi_weft_put_value" visibility="default" elf-symbol-id="abi_weft_put_value" />
    <var-decl name="abi_weft_recv" type-id="type-id-522" mangled-name="abi_weft_recv" visibility="default" elf-symbol-id="abi_weft_recv" />
    <var-decl name="abi_weft_reduce" type-id="type-id-536" mangled-name="abi_weft_reduce" visibility="default" elf-symbol-id="abi_weft_reduce" />
    <var-decl name="abi_weft_reduce_scatter" type-id="type-id-534" mangled-name="abi_weft_reduce_scatter" visibility="default" elf-symbol-id="abi_weft_reduce_scatter" />
    <var-decl name="abi_weft_reduce_scatterv" type-id="type-id-516" mangled-name="abi_weft_reduce_scatterv" visibility="default" elf-symbol-id="abi_weft_reduce_scatterv" />
    <var-decl name="abi_weft_rma_create" type-id="type-id-502" mangled-name="abi_weft_rma_create" visibility="default" elf-symbol-id="abi_weft_rma_create" />
    <var-decl name="abi_weft_rma_destroy" type-id="type-id-544" mangled-name="abi_weft_rma_destroy" visibility="default" elf-symbol-id="abi_weft_rma_destroy" />
    <var-decl name="abi_weft_rma_plugin" type-id="type-id-318" mangled-name="abi_weft_rma_plugin" visibility="default" elf-symbol-id="abi_weft_rma_plugin" />
    <var-decl name="abi_weft_scatter" type-id="type-id-532" mangled-name="abi_weft_scatter" visibility="default" elf-symbol-id="abi_weft_scatter" />
    <var-decl name="abi_weft_scatterv" type-id="type-id-514" mangled-name="abi_weft_scatterv" visibility="default" elf-symbol-id="abi_weft_scatterv" />
    <var-decl name="abi_weft_send" type-id="type-id-520" mangled-name="abi_weft_send" visibility="default" elf-symbol-id="abi_weft_send" />
    <var-decl name="abi_weft_signal_add" type-id="type-id-552" mangled-name="abi_weft_signal_add" visibility="default" elf-symbol-id="abi_weft_signal_add" />
    <var-decl name="abi_weft_signal_read" type-id="type-id-556" mangled-name="abi_weft_signal_read" visibility="default" elf-symbol-id="abi_weft_signal_read" />
    <var-decl name="abi_weft_signal_reset" type-id="type-id-550" mangled-name="abi_weft_signal_reset" visibility="default" elf-symbol-id="abi_weft_signal_reset" />
    <var-decl name="abi_weft_signal_wait" type-id="type-id-554" mangled-name="abi_weft_signal_wait" visibility="default" elf-symbol-id="abi_weft_signal_wait" />
    <var-decl name="abi_weft_status_name" type-id="type-id-322" mangled-name="abi_weft_status_name" visibility="default" elf-symbol-id="abi_weft_status_name" />
    <var-decl name="abi_weft_stream_wait" type-id="type-id-542" mangled-name="abi_weft_stream_wait" visibility="default" elf-symbol-id="abi_weft_stream_wait" />
    <var-decl name="abi_weft_test" type-id="type-id-540" mangled-name="abi_weft_test" visibility="default" elf-symbol-id="abi_weft_test" />
    <var-decl name="abi_weft_type_name" type-id="type-id-324" mangled-name="abi_weft_type_name" visibility="default" elf-symbol-id="abi_weft_type_name" />
    <var-decl name="abi_weft_type_size" type-id="type-id-408" mangled-name="abi_weft_type_size" visibility="default" elf-symbol-id="abi_weft_type_size" />
    <var-decl name="abi_weft_version" type-id="type-id-314" mangled-name="abi_weft_version" visibility="default" elf-symbol-id="abi_weft_version" />
    <var-decl name="abi_weft_wait" type-id="type-id-540" mangled-name="abi_weft_wait" visibility="default" elf-symbol-id="abi_weft_wait" />
    <var-decl name="abi_weft_win_bytes" type-id="type-id-406" mangled-name="abi_weft_win_bytes" visibility="default" elf-symbol-id="abi_weft_win_bytes" />
    <var-decl name="abi_weft_win_create" type-id="type-id-518" mangled-name="abi_weft_win_create" visibility="default" elf-symbol-id="abi_weft_win_create" />
    <var-decl name="abi_weft_win_destroy" type-id="type-id-568" mangled-name="abi_weft_win_destroy" visibility="default" elf-symbol-id="abi_weft_win_destroy" />
    <var-decl name="abi_weft_allocation_t" type-id="type-id-600" mangled-name="abi_weft_allocation_t" visibility="default" elf-symbol-id="abi_weft_allocation_t" />
    <var-decl name="abi_weft_coll_call_t" type-id="type-id-601" mangled-name="abi_weft_coll_call_t" visibility="default" elf-symbol-id="abi_weft_coll_call_t" />
    <var-decl name="abi_weft_coll_choice_t" type-id="type-id-602" mangled-name="abi_weft_coll_choice_t" visibility="default" elf-symbol-id="abi_weft_coll_choice_t" />
    <var-decl name="abi_weft_coll_host_t" type-id="type-id-605" mangled-name="abi_weft_coll_host_t" visibility="default" elf-symbol-id="abi_weft_coll_host_t" />
    <var-decl name="abi_weft_coll_message_t" type-id="type-id-607" mangled-name="abi_weft_coll_message_t" visibility="default" elf-symbol-id="abi_weft_coll_message_t" />
    <var-decl name="abi_weft_coll_shape_t" type-id="type-id-608" mangled-name="abi_weft_coll_shape_t" visibility="default" elf-symbol-id="abi_weft_coll_shape_t" />
    <var-decl name="abi_weft_coll_vtable_t" type-id="type-id-609" mangled-name="abi_weft_coll_vtable_t" visibility="default" elf-symbol-id="abi_weft_coll_vtable_t" />
    <var-decl name="abi_weft_collective_t" type-id="type-id-610" mangled-name="abi_weft_collective_t" visibility="default" elf-symbol-id="abi_weft_collective_t" />
    <var-decl name="abi_weft_config_t" type-id="type-id-613" mangled-name="abi_weft_config_t" visibility="default" elf-symbol-id="abi_weft_config_t" />
    <var-decl name="abi_weft_device_code_t" type-id="type-id-614" mangled-name="abi_weft_device_code_t" visibility="default" elf-symbol-id="abi_weft_device_code_t" />
    <var-decl name="abi_weft_device_host_t" type-id="type-id-615" mangled-name="abi_weft_device_host_t" visibility="default" elf-symbol-id="abi_weft_device_host_t" />
    <var-decl name="abi_weft_device_ref_t" type-id="type-id-616" mangled-name="abi_weft_device_ref_t" visibility="default" elf-symbol-id="abi_weft_device_ref_t" />
    <var-decl name="abi_weft_device_report_t" type-id="type-id-617" mangled-name="abi_weft_device_report_t" visibility="default" elf-symbol-id="abi_weft_device_report_t" />
    <var-decl name="abi_weft_device_vtable_t" type-id="type-id-618" mangled-name="abi_weft_device_vtable_t" visibility="default" elf-symbol-id="abi_weft_device_vtable_t" />
    <var-decl name="abi_weft_gin_action_t" type-id="type-id-619" mangled-name="abi_weft_gin_action_t" visibility="default" elf-symbol-id="abi_weft_gin_action_t" />
    <var-decl name="abi_weft_gin_config_t" type-id="type-id-620" mangled-name="abi_weft_gin_config_t" visibility="default" elf-symbol-id="abi_weft_gin_config_t" />
    <var-decl name="abi_weft_gin_descriptor_t" type-id="type-id-103" mangled-name="abi_weft_gin_descriptor_t" visibility="default" elf-symbol-id="abi_weft_gin_descriptor_t" />
    <var-decl name="abi_weft_gin_ring_t" type-id="type-id-102" mangled-name="abi_weft_gin_ring_t" visibility="default" elf-symbol-id="abi_weft_gin_ring_t" />
    <var-decl name="abi_weft_gin_state_t" type-id="type-id-100" mangled-name="abi_weft_gin_state_t" visibility="default" elf-symbol-id="abi_weft_gin_state_t" />
    <var-decl name="abi_weft_gin_t" type-id="type-id-621" mangled-name="abi_weft_gin_t" visibility="default" elf-symbol-id="abi_weft_gin_t" />
    <var-decl name="abi_weft_gin_tally_t" type-id="type-id-622" mangled-name="abi_weft_gin_tally_t" visibility="default" elf-symbol-id="abi_weft_gin_tally_t" />
    <var-decl name="abi_weft_gin_tickets_t" type-id="type-id-101" mangled-name="abi_weft_gin_tickets_t" visibility="default" elf-symbol-id="abi_weft_gin_tickets_t" />
    <var-decl name="abi_weft_gin_wait_t" type-id="type-id-623" mangled-name="abi_weft_gin_wait_t" visibility="default" elf-symbol-id="abi_weft_gin_wait_t" />
    <var-decl name="abi_weft_gin_waiter_t" type-id="type-id-624" mangled-name="abi_weft_gin_waiter_t" visibility="default" elf-symbol-id="abi_weft_gin_waiter_t" />
    <var-decl name="abi_weft_gin_win_t" type-id="type-id-625" mangled-name="abi_weft_gin_win_t" visibility="default" elf-symbol-id="abi_weft_gin_win_t" />
    <var-decl name="abi_weft_group_t" type-id="type-id-626" mangled-name="abi_weft_group_t" visibility="default" elf-symbol-id="abi_weft_group_t" />
    <var-decl name="abi_weft_host_t" type-id="type-id-627" mangled-name="abi_weft_host_t" visibility="default" elf-symbol-id="abi_weft_host_t" />
    <var-decl name="abi_weft_inspector_t" type-id="type-id-628" mangled-name="abi_weft_inspector_t" visibility="default" elf-symbol-id="abi_weft_inspector_t" />
    <var-decl name="abi_weft_job_t" type-id="type-id-629" mangled-name="abi_weft_job_t" visibility="default" elf-symbol-id="abi_weft_job_t" />
    <var-decl name="abi_weft_kind_t" type-id="type-id-630" mangled-name="abi_weft_kind_t" visibility="default" elf-symbol-id="abi_weft_kind_t" />
    <var-decl name="abi_weft_log_level_t" type-id="type-id-631" mangled-name="abi_weft_log_level_t" visibility="default" elf-symbol-id="abi_weft_log_level_t" />
    <var-decl name="abi_weft_memory_t" type-id="type-id-632" mangled-name="abi_weft_memory_t" visibility="default" elf-symbol-id="abi_weft_memory_t" />
    <var-decl name="abi_weft_net_host_t" type-id="type-id-635" mangled-name="abi_weft_net_host_t" visibility="default" elf-symbol-id="abi_weft_net_host_t" />
    <var-decl name="abi_weft_net_link_t" type-id="type-id-636" mangled-name="abi_weft_net_link_t" visibility="default" elf-symbol-id="abi_weft_net_link_t" />
    <var-decl name="abi_weft_net_nic_t" type-id="type-id-637" mangled-name="abi_weft_net_nic_t" visibility="default" elf-symbol-id="abi_weft_net_nic_t" />
    <var-decl name="abi_weft_net_op_t" type-id="type-id-638" mangled-name="abi_weft_net_op_t" visibility="default" elf-symbol-id="abi_weft_net_op_t" />
    <var-decl name="abi_weft_net_vtable_t" type-id="type-id-640" mangled-name="abi_weft_net_vtable_t" visibility="default" elf-symbol-id="abi_weft_net_vtable_t" />
    <var-decl name="abi_weft_op_t" type-id="type-id-641" mangled-name="abi_weft_op_t" visibility="default" elf-symbol-id="abi_weft_op_t" />
    <var-decl name="abi_weft_opts_t" type-id="type-id-642" mangled-name="abi_weft_opts_t" visibility="default" elf-symbol-id="abi_weft_opts_t" />
    <var-decl name="abi_weft_peer_stats_t" type-id="type-id-643" mangled-name="abi_weft_peer_stats_t" visibility="default" elf-symbol-id="abi_weft_peer_stats_t" />
    <var-decl name="abi_weft_plugin_report_t" type-id="type-id-644" mangled-name="abi_weft_plugin_report_t" visibility="default" elf-symbol-id="abi_weft_plugin_report_t" />
    <var-decl name="abi_weft_plugin_t" type-id="type-id-645" mangled-name="abi_weft_plugin_t" visibility="default" elf-symbol-id="abi_weft_plugin_t" />
    <var-decl name="abi_weft_probe_t" type-id="type-id-646" mangled-name="abi_weft_probe_t" visibility="default" elf-symbol-id="abi_weft_probe_t" />
    <var-decl name="abi_weft_record_t" type-id="type-id-647" mangled-name="abi_weft_record_t" visibility="default" elf-symbol-id="abi_weft_record_t" />
    <var-decl name="abi_weft_registration_t" type-id="type-id-649" mangled-name="abi_weft_registration_t" visibility="default" elf-symbol-id="abi_weft_registration_t" />
    <var-decl name="abi_weft_rma_action_t" type-id="type-id-651" mangled-name="abi_weft_rma_action_t" visibility="default" elf-symbol-id="abi_weft_rma_action_t" />
    <var-decl name="abi_weft_rma_host_t" type-id="type-id-652" mangled-name="abi_weft_rma_host_t" visibility="default" elf-symbol-id="abi_weft_rma_host_t" />
    <var-decl name="abi_weft_rma_link_t" type-id="type-id-653" mangled-name="abi_weft_rma_link_t" visibility="default" elf-symbol-id="abi_weft_rma_link_t" />
    <var-decl name="abi_weft_rma_mapping_t" type-id="type-id-654" mangled-name="abi_weft_rma_mapping_t" visibility="default" elf-symbol-id="abi_weft_rma_mapping_t" />
    <var-decl name="abi_weft_rma_message_t" type-id="type-id-655" mangled-name="abi_weft_rma_message_t" visibility="default" elf-symbol-id="abi_weft_rma_message_t" />
    <var-decl name="abi_weft_rma_op_t" type-id="type-id-656" mangled-name="abi_weft_rma_op_t" visibility="default" elf-symbol-id="abi_weft_rma_op_t" />
    <var-decl name="abi_weft_rma_traits_t" type-id="type-id-659" mangled-name="abi_weft_rma_traits_t" visibility="default" elf-symbol-id="abi_weft_rma_traits_t" />
    <var-decl name="abi_weft_rma_vtable_t" type-id="type-id-660" mangled-name="abi_weft_rma_vtable_t" visibility="default" elf-symbol-id="abi_weft_rma_vtable_t" />
    <var-decl name="abi_weft_rma_window_t" type-id="type-id-187" mangled-name="abi_weft_rma_window_t" visibility="default" elf-symbol-id="abi_weft_rma_window_t" />
    <var-decl name="abi_weft_route_t" type-id="type-id-661" mangled-name="abi_weft_route_t" visibility="default" elf-symbol-id="abi_weft_route_t" />
    <var-decl name="abi_weft_setting_report_t" type-id="type-id-662" mangled-name="abi_weft_setting_report_t" visibility="default" elf-symbol-id="abi_weft_setting_report_t" />
    <var-decl name="abi_weft_setting_t" type-id="type-id-663" mangled-name="abi_weft_setting_t" visibility="default" elf-symbol-id="abi_weft_setting_t" />
    <var-decl name="abi_weft_setting_type_t" type-id="type-id-664" mangled-name="abi_weft_setting_type_t" visibility="default" elf-symbol-id="abi_weft_setting_type_t" />
    <var-decl name="abi_weft_shared_ref_t" type-id="type-id-665" mangled-name="abi_weft_shared_ref_t" visibility="default" elf-symbol-id="abi_weft_shared_ref_t" />
    <var-decl name="abi_weft_stats_t" type-id="type-id-666" mangled-name="abi_weft_stats_t" visibility="default" elf-symbol-id="abi_weft_stats_t" />
    <var-decl name="abi_weft_status_t" type-id="type-id-667" mangled-name="abi_weft_status_t" visibility="default" elf-symbol-id="abi_weft_status_t" />
    <var-decl name="abi_weft_store_t" type-id="type-id-668" mangled-name="abi_weft_store_t" visibility="default" elf-symbol-id="abi_weft_store_t" />
    <var-decl name="abi_weft_tuner_vtable_t" type-id="type-id-669" mangled-name="abi_weft_tuner_vtable_t" visibility="default" elf-symbol-id="abi_weft_tuner_vtable_t" />
    <var-decl name="abi_weft_type_t" type-id="type-id-670" mangled-name="abi_weft_type_t" visibility="default" elf-symbol-id="abi_weft_type_t" />
    <var-decl name="abi_weft_value_t" type-id="type-id-671" mangled-name="abi_weft_value_t" visibility="default" elf-symbol-id="abi_weft_value_t" />
    <var-decl name="abi_weft_gin_status" type-id="type-id-438" mangled-name="abi_weft_gin_status" visibility="default" elf-symbol-id="abi_weft_gin_status" />
    <var-decl name="abi_weft_gin_put" type-id="type-id-446" mangled-name="abi_weft_gin_put" visibility="default" elf-symbol-id="abi_weft_gin_put" />
    <var-decl name="abi_weft_gin_put_value" type-id="type-id-442" mangled-name="abi_weft_gin_put_value" visibility="default" elf-symbol-id="abi_weft_gin_put_value" />
    <var-decl name="abi_weft_gin_get" type-id="type-id-444" mangled-name="abi_weft_gin_get" visibility="default" elf-symbol-id="abi_weft_gin_get" />
    <var-decl name="abi_weft_gin_signal_add" type-id="type-id-440" mangled-name="abi_weft_gin_signal_add" visibility="default" elf-symbol-id="abi_weft_gin_signal_add" />
    <var-decl name="abi_weft_gin_flush" type-id="type-id-438" mangled-name="abi_weft_gin_flush" visibility="default" elf-symbol-id="abi_weft_gin_flush" />
    <var-decl name="abi_weft_gin_signal" type-id="type-id-411" mangled-name="abi_weft_gin_signal" visibility="default" elf-symbol-id="abi_weft_gin_signal" />
    <var-decl name="abi_weft_gin_counter" type-id="type-id-411" mangled-name="abi_weft_gin_counter" visibility="default" elf-symbol-id="abi_weft_gin_counter" />
    <var-decl name="abi_weft_gin_read" type-id="type-id-452" mangled-name="abi_weft_gin_read" visibility="default" elf-symbol-id="abi_weft_gin_read" />
    <var-decl name="abi_weft_gin_wait" type-id="type-id-450" mangled-name="abi_weft_gin_wait" visibility="default" elf-symbol-id="abi_weft_gin_wait" />
    <var-decl name="abi_weft_gin_reset" type-id="type-id-448" mangled-name="abi_weft_gin_reset" visibility="default" elf-symbol-id="abi_weft_gin_reset" />
    <function-type size-in-bits="64" id="type-id-304">
      <parameter type-id="type-id-368" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-305">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-616" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-306">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-600" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-307">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-665" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-308">
      <parameter type-id="type-id-29" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-309">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-333" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-310">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-33" />
      <parameter type-id="type-id-602" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-269">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-271" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-1" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-410">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-246" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-412">
      <parameter type-id="type-id-399" />
      <return type-id="type-id-250" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-313">
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-315">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-317">
      <parameter type-id="type-id-388" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-319">
      <parameter type-id="type-id-48" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-321">
      <parameter type-id="type-id-177" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-323">
      <parameter type-id="type-id-47" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-325">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-36" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-352">
      <parameter type-id="type-id-368" />
      <return type-id="type-id-31" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-353">
      <parameter type-id="type-id-29" />
      <return type-id="type-id-31" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-382">
      <parameter type-id="type-id-364" />
      <return type-id="type-id-381" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-397">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-36" />
      <return type-id="type-id-396" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-414">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-333" />
      <parameter type-id="type-id-648" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-271" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-415">
      <parameter type-id="type-id-333" />
      <parameter type-id="type-id-168" />
      <parameter type-id="type-id-105" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-416">
      <parameter type-id="type-id-333" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-417">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-643" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-419">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-661" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-421">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-647" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-423">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-666" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-425">
      <parameter type-id="type-id-343" />
      <parameter type-id="type-id-366" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-427">
      <parameter type-id="type-id-343" />
      <parameter type-id="type-id-612" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-429">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-345" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-430">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-1" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-431">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-432">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-433">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-330" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-435">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-183" />
      <parameter type-id="type-id-75" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-434">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-436">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-437">
      <parameter type-id="type-id-359" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-447">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-246" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-451">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-246" />
      <parameter type-id="type-id-105" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-449">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-246" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-443">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-250" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-250" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-445">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-250" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-250" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-441">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-250" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-439">
      <parameter type-id="type-id-359" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-453">
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-454">
      <parameter type-id="type-id-364" />
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-455">
      <parameter type-id="type-id-364" />
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-456">
      <parameter type-id="type-id-364" />
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-659" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-457">
      <parameter type-id="type-id-364" />
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-646" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-459">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-287" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-458">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-460">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-105" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-461">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-462">
      <parameter type-id="type-id-370" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-168" />
      <parameter type-id="type-id-168" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-464">
      <parameter type-id="type-id-370" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-404" />
      <parameter type-id="type-id-404" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-466">
      <parameter type-id="type-id-370" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-612" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-468">
      <parameter type-id="type-id-386" />
      <parameter type-id="type-id-656" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-469">
      <parameter type-id="type-id-177" />
      <parameter type-id="type-id-36" />
      <parameter is-variadic="yes" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-470">
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-471">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-311" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-472">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-473">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-36" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-404" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-474">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-335" />
      <parameter type-id="type-id-337" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-475">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-373" />
      <parameter type-id="type-id-599" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-404" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-476">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-386" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-477">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-168" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-478">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-354" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-481">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-105" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-479">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-480">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-638" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-482">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-484">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-75" />
      <parameter type-id="type-id-75" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-483">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-485">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-486">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-600" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-487">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-638" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-488">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-656" />
      <parameter type-id="type-id-1" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-489">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-187" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-404" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-490">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-187" />
      <parameter type-id="type-id-656" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-491">
      <parameter type-id="type-id-611" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-493">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-495">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-375" />
      <parameter type-id="type-id-612" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-497">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-394" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-499">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-121" />
      <parameter type-id="type-id-51" />
      <parameter type-id="type-id-634" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-501">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <parameter type-id="type-id-658" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-503">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-612" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-507">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-105" />
      <parameter type-id="type-id-10" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-505">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-375" />
      <parameter type-id="type-id-599" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-509">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-511">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-515">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-48" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-513">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-517">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-375" />
      <parameter type-id="type-id-673" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-523">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-519">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-521">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-404" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-525">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-527">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-34" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-529">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-533">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-48" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-535">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-48" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-531">
      <parameter type-id="type-id-611" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-47" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-537">
      <parameter type-id="type-id-633" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-539">
      <parameter type-id="type-id-650" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-541">
      <parameter type-id="type-id-650" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-543">
      <parameter type-id="type-id-657" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-545">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-357" />
      <parameter type-id="type-id-360" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-547">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-549">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-551">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-555">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-105" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-553">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-561">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-105" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-557">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-559">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-105" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-563">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-565">
      <parameter type-id="type-id-657" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-672" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-375" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-567">
      <parameter type-id="type-id-672" />
      <return type-id="type-id-177" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-400">
      <parameter type-id="type-id-341" />
      <return type-id="type-id-24" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-402">
      <parameter type-id="type-id-341" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-24" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-405">
      <parameter type-id="type-id-399" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-27" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-407">
      <parameter type-id="type-id-47" />
      <return type-id="type-id-27" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-409">
      <parameter type-id="type-id-29" />
      <return type-id="type-id-28" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-569">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-570">
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-1" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-571">
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-572">
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-573">
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-607" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-574">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-575">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-1" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-577">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-255" />
      <parameter type-id="type-id-36" />
      <parameter is-variadic="yes" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-576">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-24" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-578">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-579">
      <parameter type-id="type-id-373" />
      <parameter type-id="type-id-36" />
      <parameter is-variadic="yes" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-580">
      <parameter type-id="type-id-373" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-581">
      <parameter type-id="type-id-373" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-582">
      <parameter type-id="type-id-386" />
      <parameter type-id="type-id-655" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-583">
      <parameter type-id="type-id-29" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-584">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-350" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-585">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-31" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-586">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-31" />
      <parameter type-id="type-id-637" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-587">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-362" />
      <parameter type-id="type-id-33" />
      <parameter type-id="type-id-604" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-588">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-377" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-589">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-390" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-590">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-591">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-592">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-654" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-593">
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-187" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-594">
      <parameter type-id="type-id-606" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-595">
      <parameter type-id="type-id-638" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-596">
      <parameter type-id="type-id-638" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <return type-id="type-id-597" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-598">
      <parameter type-id="type-id-368" />
      <parameter type-id="type-id-24" />
      <parameter type-id="type-id-348" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-31" />
      <return type-id="type-id-29" />
    </function-type>
    <function-type size-in-bits="64" id="type-id-639">
      <parameter type-id="type-id-373" />
      <parameter type-id="type-id-29" />
      <parameter type-id="type-id-27" />
      <parameter type-id="type-id-28" />
      <parameter type-id="type-id-28" />
      <return type-id="type-id-638" />
    </function-type>
  </abi-instr>
</abi-corpus>
