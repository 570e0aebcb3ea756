//! Tests that need something that not every machine has. Without it they show as ignored.

mod browser;
mod dataplane;
mod docker;
mod full_disk;
mod guide;
#[cfg(unix)]
mod manual;
#[path = "../support/mod.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($module:ident if $available:expr => $($test:ident),*) => {
        [$(trial(stringify!($module), stringify!($test), $module::$test, $available)),*]
    };
}

fn trial(module: &str, name: &str, test: fn(), available: bool) -> Trial {
    let run = move || {
        test();
        Ok(())
    };
    Trial::test(format!("{module}::{name}"), run).with_ignored_flag(!available)
}

fn main() {
    let mut trials = Vec::new();
    trials.extend(trials!(dataplane if dataplane::program().is_some() =>
        the_default_run_passes_its_gate,
        suites_side_by_side_each_get_a_user,
        the_packs_and_the_diff_find_its_known_faults,
        a_service_killed_at_any_point_is_named_and_never_a_finding
    ));
    let has_route_maps = dataplane::has_route_maps();
    trials.extend(trials!(dataplane if has_route_maps =>
        route_maps_serve_the_control_planes_tokens_and_our_own
    ));
    let is_of_august = dataplane::program().is_some() && !has_route_maps;
    trials.extend(trials!(dataplane if is_of_august =>
        tokens_are_verified_with_a_shared_secret_or_a_public_key,
        both_engines_load_it,
        a_stopped_data_plane_is_named_and_never_replaced
    ));
    trials.extend(trials!(docker if docker::registry().is_some() =>
        a_stack_comes_up_serves_every_command_and_goes_down,
        what_is_not_ours_survives,
        an_overlay_builds_its_own_services_and_no_others,
        a_stack_is_not_forgotten_when_the_engine_changes,
        the_live_suites_find_both_sample_servers,
        faults_give_their_cause_and_the_log,
        the_image_is_that_of_the_newest_commit_that_has_one,
        a_data_plane_with_route_maps_finds_its_keys_and_settings,
        a_source_build_happens_once_for_each_commit,
        another_fixture_runs_from_its_image,
        a_lane_of_the_project_file_runs_its_image_and_is_measured
    ));
    trials.extend(
        trials!(docker if docker::registry().is_some() && dataplane::program().is_some() =>
            the_data_plane_passes_its_gate_in_both_directions
        ),
    );
    trials.extend(trials!(full_disk if full_disk::can_mount() =>
        a_bless_names_the_cause_and_changes_all_or_nothing,
        a_load_run_names_the_cause_and_leaves_nothing_that_passes
    ));
    trials.extend(trials!(guide if guide::has_wasm_target() =>
        the_guide_ends_with_results_for_a_new_lane,
        a_new_probe_and_a_new_comparator_build_and_run
    ));
    trials.extend(trials!(browser if browser::program().is_some() =>
        the_report_works_from_the_keyboard_and_hostile_text_stays_text
    ));
    #[cfg(unix)]
    trials.extend(manual::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
