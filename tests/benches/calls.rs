//! What a warm call costs, counted by callgrind: `cargo bench -p cuda-api-tests --features peer --bench calls`.
//!
//! Each form runs in a loop of two lengths, and the difference is divided by the extra turns, which
//! leaves out start-up and the first call.

use std::collections::HashMap;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr};

use cuda_api::driver::{CUcontext, CUresult, cuCtxGetCurrent, cuEventQuery};
use cuda_api::{Function, cuda_api, nvml};
use cuda_api_tests::{CountingAllocator, Root};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const FAKE: &str = "int cuInit; int cuCtxGetCurrent(void **context) { *context = 0; return 0; } int cuEventQuery() { return 600; }";

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[link_name = "cuCtxGetCurrent"]
    safe fn current(#[out] context: *mut CUcontext) -> CUresult;
}

/// Repeats `call` until it says that it failed.
#[inline(never)]
fn repeat(count: usize, mut call: impl FnMut() -> bool) {
    // The counter is opaque, so that every form gets the same loop.
    let mut left = count;
    while *black_box(&mut left) > 0 {
        assert!(call());
        left -= 1;
    }
}

const FORMS: [&str; 7] = [
    "raw pointer",
    "wrapper",
    "cudarc",
    "#[out]",
    "the same by hand",
    "accepted status",
    "unavailable",
];

fn run(form: &str, count: usize) {
    let out: *mut CUcontext = &mut ptr::null_mut();
    // SAFETY: the output is valid, and the fake ignores the event.
    unsafe {
        match form {
            "raw pointer" => {
                let raw = cuCtxGetCurrent::resolve().unwrap().pointer;
                repeat(count, move || raw(out).0 == 0);
            }
            "wrapper" => repeat(count, move || cuCtxGetCurrent(out).is_ok()),
            "cudarc" => repeat(count, move || {
                cudarc::driver::sys::cuCtxGetCurrent(out.cast()).result().is_ok()
            }),
            "#[out]" => repeat(count, || current().is_ok_and(|context| context.is_null())),
            "the same by hand" => repeat(count, || {
                let mut context = ptr::null_mut();
                cuCtxGetCurrent(&mut context).is_ok_and(|()| context.is_null())
            }),
            "accepted status" => repeat(count, || cuEventQuery(ptr::null_mut()).is_ok()),
            _ => repeat(count, || black_box(nvml::nvmlInit_v2()).is_err()),
        }
    }
}

fn measure(directory: &Path, form: &str, count: usize) -> HashMap<String, f64> {
    let profile = directory.join("profile");
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--cache-sim=yes", "--collect-bus=yes", "--collect-systime=yes"])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(env::current_exe().unwrap())
        .args(["--form", form, &count.to_string()])
        .env("LD_LIBRARY_PATH", directory)
        .env("CUDA_API_VERSION", "12")
        .output()
        .expect("this benchmark needs valgrind");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = fs::read_to_string(profile).unwrap();
    let fields =
        |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap().split_whitespace();
    let mut counts: HashMap<_, _> = fields("events:")
        .map(str::to_owned)
        .zip(fields("totals:").map(|n| n.parse().unwrap()))
        .collect();
    counts.insert(
        "allocations".to_owned(),
        String::from_utf8(output.stdout).unwrap().trim().parse().unwrap(),
    );
    counts
}

fn main() {
    if let [_, flag, form, count] = &Vec::from_iter(env::args())[..]
        && flag == "--form"
    {
        return println!("{}", CountingAllocator::count(|| run(form, count.parse().unwrap())));
    }
    let directory = tempfile::tempdir().unwrap();
    let driver = Root::new(directory.path().to_owned()).fake("libcuda.so.1", FAKE);
    // cudarc looks for this name.
    fs::hard_link(driver, directory.path().join("libcuda.so")).unwrap();

    let columns = [
        ("Ir", "instructions"),
        ("Dw", "writes"),
        ("Ge", "atomics"),
        ("sysCount", "system calls"),
        ("allocations", "allocations"),
    ];
    println!(
        "{:<18}{}",
        "per call",
        String::from_iter(columns.map(|(_, title)| format!("{title:>14}")))
    );
    for form in FORMS {
        let [short, long] = [100_000, 200_000].map(|count| measure(directory.path(), form, count));
        let per_call = |(event, _): (&str, _)| {
            format!(
                "{:>14.1}",
                (long.get(event).unwrap_or(&0.0) - short.get(event).unwrap_or(&0.0)).abs() / 1e5
            )
        };
        println!("{form:<18}{}", String::from_iter(columns.map(per_call)));
    }
}
