//! Gives the test programs a run path, which is one of the places that the search reads.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-tests=-Wl,-rpath,$ORIGIN/../run-path");
    }
}
