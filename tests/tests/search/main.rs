//! Finding libraries on Linux. `cargo xtask cross` runs these on aarch64 too.

#![cfg(target_os = "linux")]

mod damage;
mod fakes;
mod installation;
mod majors;
mod messages;
mod places;
mod real;
mod resident;
mod settings;
mod stubs;
mod threads;
