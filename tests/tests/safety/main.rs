//! Safe code cannot crash, hang, leak or misread on the simulator. The `gpu` tests run the same
//! scenarios and the same random programs on a GPU.

#![cfg(target_os = "linux")]

/// Makes a test of each function, which runs it on several seeds.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {
        mod simulated {
            $(#[test] fn $name() { crate::simulate(super::$name) })*
        }
    };
}

mod failures;
mod graphs;
mod handles;
mod lacking;
mod peers;
mod queued;
mod random;
mod scenarios;
mod stalls;

use cuda_api::driver::Context;
use cuda_api_tests::{Case, simulator};

const ON_GPU: bool = false;

fn simulate(scenario: fn(&Context)) {
    for seed in 0..4 {
        Case::new().simulated().run(|_| {
            println!("the simulator's seed is {seed}");
            simulator::reset(seed);
            simulator::punish_races();
            scenario(&simulator::context(0));
            simulator::finish(&[]);
        });
    }
}
