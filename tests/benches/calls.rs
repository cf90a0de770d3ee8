//! What a warm call costs, counted by callgrind: `cargo bench -p cuda-api-tests --features peer --bench calls`.
//!
//! Each form runs in a loop of two lengths, and the difference is divided by the extra turns, which
//! leaves out start-up and the first call.

use std::collections::HashMap;
use std::ffi::c_void;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr};

use cuda_api::driver::{CUcontext, CUresult, Context, cuCtxGetCurrent, cuEventQuery};
use cuda_api::{Attribute, Error, Function, Result, cuda_api, nvml};
use cuda_api_tests::{CountingAllocator, Root};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const FAKE: &str = "
    int cuInit;
    int cuCtxGetCurrent(void **context) { *context = 0; return 0; }
    int cuEventQuery() { return 600; }
    int touch() { return 0; }
    int resize() { return 0; }
    int setting(void *handle, int key, int *value) { *value = 1; return 0; }";

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[link_name = "cuCtxGetCurrent"]
    safe fn current(#[out] context: *mut CUcontext) -> CUresult;
    fn touch(handle: *mut c_void) -> CUresult;
    fn resize(handle: *mut c_void, size: i32) -> CUresult;
    fn setting(handle: *mut c_void, key: i32, value: *mut i32) -> CUresult;
}

#[cuda_api(handle = *mut c_void)]
struct Derived;

#[cuda_api]
impl Derived {
    #[unsafe(call(touch(self)))]
    fn touch(&self) -> Result<()>;

    #[unsafe(call(setting(self, 7, out)))]
    fn setting(&self) -> Result<i32>;

    #[unsafe(call(resize(self, size)))]
    fn resize(&self, size: usize) -> Result<()>;

    #[unsafe(attribute(get = setting))]
    const SETTING: Attribute<Self, i32> = 7;
}

#[cuda_api(handle = *mut c_void, parent = Context)]
struct DerivedChild;

#[cuda_api]
impl DerivedChild {
    #[unsafe(call(touch(self)))]
    fn touch(&self) -> Result<()>;
}

struct ByHand {
    raw: *mut c_void,
    context: Context,
}

impl ByHand {
    #[inline]
    fn touch(&self) -> Result<()> {
        // SAFETY: the fake ignores the handle.
        unsafe { touch(self.raw) }
    }

    #[inline]
    fn setting(&self) -> Result<i32> {
        let mut value = 0;
        // SAFETY: as above, and the output is valid.
        unsafe { setting(self.raw, 7, &raw mut value) }?;
        Ok(value)
    }

    #[inline]
    fn resize(&self, size: usize) -> Result<()> {
        let size = size.try_into().map_err(|_| Error::invalid_argument("the size is too large"))?;
        // SAFETY: the fake ignores the handle.
        unsafe { resize(self.raw, size) }
    }

    #[inline]
    fn touch_in_context(&self) -> Result<()> {
        self.context.run(|| self.touch())
    }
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

const FORMS: [&str; 16] = [
    "raw pointer",
    "wrapper",
    "cudarc",
    "#[out]",
    "the same by hand",
    "accepted status",
    "unavailable",
    "method",
    "method by hand",
    "output",
    "output by hand",
    "attribute",
    "integer",
    "integer by hand",
    "context",
    "context by hand",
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
            "unavailable" => repeat(count, || black_box(nvml::nvmlInit_v2()).is_err()),
            _ => run_method(form, count),
        }
    }
}

fn run_method(form: &str, count: usize) {
    let raw = ptr::null_mut();
    // SAFETY: the fake ignores handles, and says that this context is current.
    let (derived, child, by_hand) = unsafe {
        let context = Context::borrow_raw(ptr::null_mut());
        (Derived::borrow_raw(raw), DerivedChild::borrow_raw(&context, raw), ByHand { raw, context })
    };
    let (derived, child, by_hand) = black_box((&derived, &child, &by_hand));
    let is_one = |value: Result<i32>| value.is_ok_and(|value| value == 1);
    match form {
        "method" => repeat(count, move || derived.touch().is_ok()),
        "method by hand" => repeat(count, move || by_hand.touch().is_ok()),
        "output" => repeat(count, move || is_one(derived.setting())),
        "output by hand" => repeat(count, move || is_one(by_hand.setting())),
        "attribute" => repeat(count, move || is_one(derived.get(Derived::SETTING))),
        "integer" => repeat(count, move || derived.resize(black_box(1)).is_ok()),
        "integer by hand" => repeat(count, move || by_hand.resize(black_box(1)).is_ok()),
        "context" => repeat(count, move || child.touch().is_ok()),
        _ => repeat(count, move || by_hand.touch_in_context().is_ok()),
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
