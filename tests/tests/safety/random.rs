//! Random programs on the simulator. They spend much of their time waiting, so several tests share
//! the seeds.

use std::env;

use cuda_api_tests::random::{self, Driver, SEEDS, SKIP};
use cuda_api_tests::{Case, fakes};

fn run(thousand: u64) {
    let settings = [SEEDS, SKIP].into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let case = if cfg!(feature = "math") {
        Case::new().simulated_math(13)
    } else {
        Case::new().simulated()
    };
    settings
        .fold(case, |case, (name, value)| case.env(name, value))
        .fake("libcufile.so.0", fakes::CUFILE)
        .run(|_| random::run(Driver::Simulated, 1000 * thousand..1000 * (thousand + 1)));
}

#[test]
fn first_thousand() {
    run(0);
}

#[test]
fn second_thousand() {
    run(1);
}

#[test]
fn third_thousand() {
    run(2);
}

#[test]
fn fourth_thousand() {
    run(3);
}
