//! The tests that every store must pass: the contract of [`Store`](crate::Store), the runtime's
//! features on it, and the guarantees G1 to G14.
//!
//! [`conformance_tests!`](crate::conformance_tests) turns each function here into a test.
//! What needs real processes or a real database (kills, races, edited rows) is tested beside each
//! store as well.
#![allow(missing_docs, reason = "a test's name says what it shows")]

pub mod access;
pub mod answers;
pub mod changes;
pub mod contract;
pub mod effects;
pub mod flow;
pub mod parallel;
pub mod pauses;
pub mod record;
mod support;

/// Declares the whole suite as tests in the present module.
///
/// `$open` is a `fn(lease_time: Duration) -> (SharedStore, Guard)` that opens an empty store. The
/// guard, such as a temporary folder, is dropped after the test. A store that needs a server
/// gives an attribute for every test, and an async function:
/// `conformance_tests!(#[ignore = "needs Postgres"] await open)`.
#[macro_export]
macro_rules! conformance_tests {
    (#[$attribute:meta] await $open:expr) => {
        $crate::conformance_tests! { @each $attribute; $open;
            contract: [
                commits_apply_in_call_order_without_being_awaited,
                a_refused_commit_changes_nothing,
                threads_and_questions_are_listed_and_found_by_prefix,
                pages_cover_every_thread_once,
                the_inbox_puts_doubts_first_and_pages_past_answers,
                of_simultaneous_starts_with_one_key_one_is_stored,
                files_come_back_whole,
                g2_a_lease_that_was_taken_over_is_fenced_off,
                g2_a_slow_node_keeps_its_lease,
            ]
            access: [
                a_secret_serves_only_its_purpose_until_it_is_revoked,
                a_link_works_once_and_expires,
                a_second_person_must_answer_even_in_a_fork,
                whoever_gives_new_input_is_a_starter,
            ]
            flow: [
                reducers_routes_and_cycles_work_together,
                a_cycle_stops_at_its_visit_limit,
                a_failed_thread_resumes_at_the_node_that_failed,
                retries_keep_their_steps_and_pass_by_fatal_errors,
                a_timeout_or_a_panic_fails_only_the_thread,
                a_dropped_run_can_be_resumed_at_once,
                cancel_stops_a_running_thread,
                a_finished_thread_takes_new_input,
                streams_deliver_everything_and_wait_for_the_listener,
                g8_an_unknown_thread_is_an_error,
                g10_faulty_wiring_fails_at_build,
            ]
            pauses: [
                g1_a_recorded_step_never_runs_again,
                g6_steps_and_questions_are_found_by_name_not_order,
                g6_a_repeated_name_is_an_error,
                g7_a_catch_all_cannot_swallow_a_pause,
                g7_a_dropped_question_poisons_the_context,
                g7_no_effect_runs_beside_an_open_question,
                a_pause_lets_a_step_beside_it_finish,
                a_question_inside_a_step_pauses,
                breakpoints_stop_before_and_after_a_node,
            ]
            answers: [
                g2_of_simultaneous_answers_one_wins,
                g3_an_answer_names_its_question,
                g4_a_bad_answer_changes_nothing,
                g5_a_changed_question_is_asked_again,
                an_undeclared_question_fails_the_node,
                a_cancelled_thread_takes_no_answer,
                an_answer_reaches_a_thread_that_is_still_running,
            ]
            parallel: [
                g14_parallel_updates_merge_in_key_order,
                g14_two_writers_of_a_field_leave_the_thread_readable,
                a_join_waits_for_branches_of_any_length,
                a_join_that_cannot_complete_fails,
                fan_out_keeps_to_its_limit_and_redoes_only_failures,
                fan_out_takes_no_items_but_not_equal_keys,
                subgraphs_pause_and_resume_side_by_side,
            ]
            effects: [
                g11_an_effect_in_doubt_asks_a_person,
                g11_a_thawed_process_does_not_go_on_with_its_act,
                g11_an_idempotent_effect_is_retried_with_its_key,
                g11_a_reconciled_effect_is_not_repeated,
                g11_an_effect_cannot_change_its_input,
                g12_a_fork_inherits_no_approval_and_asks_before_an_effect,
            ]
            changes: [
                g9_a_changed_graph_is_refused,
                g9_a_changed_state_is_refused,
                g9_a_migration_carries_the_pending_question_over,
            ]
            record: [
                g13_an_edited_removed_or_reordered_event_is_detected,
                history_gives_the_state_at_every_checkpoint,
                long_term_memory_is_shared_searched_and_superseded,
                numbers_are_stored_exactly_or_refused,
            ]
        }
    };
    (@each $attribute:meta; $open:expr; $($module:ident: [$($test:ident,)*])*) => {
        $($(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[$attribute]
            async fn $test() {
                let (store, _guard) = ($open)(std::time::Duration::from_millis(500)).await;
                $crate::conformance::$module::$test(store).await.unwrap();
            }
        )*)*
    };
    ($open:expr) => {
        $crate::conformance_tests!(#[cfg(test)] await async |lease_time| ($open)(lease_time));
    };
}
