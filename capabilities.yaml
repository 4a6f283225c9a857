# Airflow's conformance table for language SDKs, and the tests that prove each row on each target.
# `everywhere` names tests of tests/conformance, which run once on each target. A target's own key
# adds tests by their full path, or says why the row has no meaning there.
# `python -m tools.capabilities` turns this file into docs/capabilities.md.

Task states:
  success:
    how: return
    everywhere:
      - test_values.py::test_a_run_of_sound_tasks_succeeds
      - test_endings.py::test_each_try_runs_the_callback_for_how_it_ended
  failed:
    how: any exception, `Fail`, or a timeout
    everywhere:
      - test_endings.py::test_fail_uses_no_retry
      - test_endings.py::test_execution_timeout_stops_the_body
      - test_graphs.py::test_an_alert_runs_after_a_failure_and_the_run_stays_failed
  up_for_retry:
    how: "`retries=`, `Retry(after=)`"
    everywhere:
      - test_endings.py::test_an_error_is_retried_until_no_retry_is_left
      - test_endings.py::test_retry_sets_its_own_delay
      - test_endings.py::test_retry_with_none_left_fails
  skipped:
    how: "`Skip`"
    everywhere:
      - test_endings.py::test_skip_skips_the_task_and_what_follows
  deferred:
    how: "`Defer`, then `ctx.event`; in memory the test supplies the event"
    everywhere:
      - test_endings.py::test_defer_comes_back_with_the_triggers_event_and_the_same_inputs
      - test_endings.py::test_defer_gives_up_at_its_timeout
      - test_endings.py::test_a_bad_trigger_fails_the_task_and_is_named
      - test_endings.py::test_trigger_arguments_that_cannot_be_sent_fail_the_task
  up_for_reschedule:
    how: "`Reschedule(after=)`"
    everywhere:
      - test_endings.py::test_reschedule_calls_the_task_again_within_one_try
      - test_endings.py::test_reschedule_gives_up_at_its_timeout
      - test_linked.py::test_a_dag_starts_another_once_and_waits_for_it
  awaiting_input:
    how: "`Ask`, then `ctx.answer`"
    everywhere:
      - test_endings.py::test_ask_comes_back_with_the_answer
      - test_endings.py::test_ask_gives_up_at_its_timeout
      - test_endings.py::test_an_answer_that_was_not_offered_never_reaches_the_body
  removed:
    how: a mapped task's item is gone by the time it would run
    everywhere:
      - test_graphs.py::test_an_instance_whose_item_is_gone_after_a_clear_is_removed
    memory:
      n/a: nothing is redeployed or cleared during a run

Runtime:
  mixed-lang-stub-target:
    how: "`TaskHandler`, or a Dag class with no `@wiring`"
    memory:
      n/a: a stub belongs to a Python Dag, which only Airflow runs
    bundle:
      - tests/live/test_stubs.py::test_stock_results_arrive_as_the_declared_types
      - tests/live/test_examples.py::test_the_mixed_dag_passes_typed_values_both_ways
    to_dag:
      n/a: Airflow sends a stub only to a bundle
  taskflow-binding:
    how: typed parameters, `TaskInput`
    everywhere:
      - test_values.py::test_every_supported_type_comes_back_as_itself_at_any_depth
      - test_values.py::test_parameters_get_what_was_wired_whatever_their_names
      - test_values.py::test_a_required_upstream_that_pushed_nothing_is_named
    bundle:
      - tests/live/test_stubs.py::test_arguments_bind_by_position_whatever_their_names
      - tests/live/test_stubs.py::test_a_task_input_binds_by_name_and_logs_what_nothing_matched
  task-logging:
    how: "`print`, `logging`"
    everywhere:
      - test_surroundings.py::test_prints_and_log_records_appear_once
    bundle:
      - tests/live/test_native.py::test_each_line_reaches_the_log_once_at_its_level
      - tests/live/test_native.py::test_secrets_are_masked_wherever_they_are_written
  xcom-read-write:
    how: results, `client.get_xcom`, `set_xcom`
    everywhere:
      - test_surroundings.py::test_xcoms_are_written_and_read
      - test_values.py::test_a_result_is_stored_as_plain_json
  connection-read:
    how: "`client.get_connection`"
    everywhere:
      - test_surroundings.py::test_connections_are_read
      - test_surroundings.py::test_a_connections_password_is_masked
  variable-read-write:
    how: "`variable(...)`, `client.get_variable`, `set_variable`, `delete_variable`"
    everywhere:
      - test_surroundings.py::test_variables_are_set_read_and_deleted
      - test_surroundings.py::test_wired_variables_are_read_by_type_when_the_task_runs
  self-contained-bundle:
    how: "`dagwire pack`"
    memory:
      n/a: nothing is deployed
    bundle:
      - tests/packing/test_live.py::test_two_versions_of_a_compiled_package_run_side_by_side_without_airflow
    to_dag:
      n/a: it runs in Airflow's own environment
  retry-policy:
    how: "`retry_policy=`"
    everywhere:
      - test_endings.py::test_a_retry_policy_decides_from_the_exception
  task-state-store:
    how: "`client.task_state`"
    everywhere:
      - test_surroundings.py::test_task_state_survives_a_retry_until_it_is_deleted
  asset-state-store:
    how: "`client.asset_state(asset)`"
    everywhere:
      - test_linked.py::test_asset_state_belongs_to_the_asset_and_outlives_the_task
  asset-event-emit:
    how: "`ctx.emit(asset, extra=)`"
    everywhere:
      - test_linked.py::test_an_outlet_gets_one_event_with_its_extra_and_only_on_success
      - test_linked.py::test_an_undeclared_outlet_fails_the_task_and_is_named
    bundle:
      - tests/conformance/test_linked.py::test_our_event_starts_a_stock_dag[bundle]
    to_dag:
      - tests/conformance/test_linked.py::test_our_event_starts_a_stock_dag[to_dag]
  asset-event-read:
    how: "`ctx.triggering_events`, `client.asset_events(asset)`"
    everywhere:
      - test_linked.py::test_a_stock_dags_events_start_ours_which_sees_them_and_no_dates
      - test_linked.py::test_an_outlet_gets_one_event_with_its_extra_and_only_on_success

Authoring:
  native-dag-authoring:
    how: "`@Builder.Dag` with `@wiring`, or `DagDef`"
    everywhere:
      - test_values.py::test_a_run_of_sound_tasks_succeeds
    bundle:
      - tests/serialization/test_options.py::test_dag_option
      - tests/serialization/test_schedules.py::test_schedule
    to_dag:
      - tests/airflow/test_serialized.py::test_every_dag_option
  task-args:
    how: "`Builder.Task(...)`, `task_defaults=`, `f.override(...)`"
    everywhere:
      - test_endings.py::test_an_error_is_retried_until_no_retry_is_left
      - test_endings.py::test_execution_timeout_stops_the_body
    bundle:
      - tests/serialization/test_options.py::test_task_option
      - tests/serialization/test_options.py::test_mapped_task_option
    to_dag:
      - tests/airflow/test_serialized.py::test_every_task_option_on_plain_copied_and_mapped_tasks
  dag-params:
    how: "`params=` a dataclass, `f.params`"
    everywhere:
      - test_surroundings.py::test_given_params_arrive_as_their_declared_types
      - test_surroundings.py::test_params_take_their_declared_defaults
      - test_surroundings.py::test_a_bad_param_that_no_form_can_see_runs_no_body
  taskflow-dependencies:
    how: calls on the twin, `gather`, `get`, `f.after`
    everywhere:
      - test_values.py::test_gather_and_get
      - test_graphs.py::test_groups_prefix_ids_and_run_in_order
  branching:
    how: "`f.when(...)`"
    everywhere:
      - test_graphs.py::test_only_the_branch_whose_condition_holds_runs
      - test_graphs.py::test_a_false_condition_skips_whatever_the_rule_and_nothing_else
    bundle:
      - tests/conformance/test_graphs.py::test_clearing_a_skipped_task_does_not_run_it[bundle]
    to_dag:
      - tests/conformance/test_graphs.py::test_clearing_a_skipped_task_does_not_run_it[to_dag]
  dag-test:
    how: "`dagwire.testing.run`; `dagwire run` for a bundle's project; `airflow dags test` for `to_dag`"
    memory:
      - tests/conformance/test_values.py::test_a_run_of_sound_tasks_succeeds[memory]
    bundle:
      - tests/running/test_run.py::test_json_has_each_tasks_state_and_value
    to_dag:
      - tests/airflow/test_dags_test.py::test_dags_test_maps_defers_and_branches_and_a_listener_hears_each_task
  task-group:
    how: "`f.group(name)`"
    everywhere:
      - test_graphs.py::test_groups_prefix_ids_and_run_in_order
    bundle:
      - tests/serialization/test_wiring.py::test_nested_groups_between_tasks
  dynamic-task-mapping:
    how: "`f.expand.task(each(...))`"
    everywhere:
      - test_graphs.py::test_a_reducer_gets_a_list_in_index_order_with_none_in_place
      - test_graphs.py::test_mapping_over_a_mapped_task
      - test_graphs.py::test_mapping_over_no_items_skips_the_task_and_its_reducer
      - test_graphs.py::test_the_last_list_of_a_cross_product_varies_fastest
      - test_graphs.py::test_each_item_has_its_own_retries
  asset-inlets-outlets:
    how: "`inlets=`, `outlets=`"
    everywhere:
      - test_linked.py::test_an_outlet_gets_one_event_with_its_extra_and_only_on_success
    bundle:
      - tests/serialization/test_assets.py::test_inlets_outlets_and_the_dependencies_they_make
  asset-scheduling:
    how: "`schedule=a & (b | c)`"
    everywhere:
      - test_linked.py::test_a_stock_dags_events_start_ours_which_sees_them_and_no_dates
    memory:
      n/a: there is no scheduler; a test passes `triggering_events=`
    bundle:
      - tests/serialization/test_assets.py::test_asset_schedule
  object-store:
    how: "`client.storage(url, conn_id=)`"
    memory:
      - tests/execution/test_storage.py::test_s3_is_written_listed_and_read
      - tests/execution/test_storage.py::test_local_files_need_no_connection
    bundle:
      - tests/execution/test_storage.py::test_the_example_runs_as_a_bundle
    to_dag:
      - tests/execution/test_storage.py::test_a_to_dag_task_reaches_s3_through_airflows_connection
