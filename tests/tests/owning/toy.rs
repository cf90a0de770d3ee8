//! The declarations of `toy.c`.

use std::ffi::{c_char, c_void};

use cuda_api::driver::{CUcontext, CUstream};
use cuda_api::{Library, LibraryFile, Result, c_enum, cuda_api, impl_status};
use cuda_api_tests::Case;

// SAFETY: each test builds this file.
static TOY: Library = unsafe { Library::new("toy", &[LibraryFile::linux("libtoy.so.1")]) };

c_enum! {
    pub(crate) struct Status(i32) { OK = 0, FAILED = 1, SHORT = 2, PENDING = 3 }
}
impl_status!(Status);

#[repr(C)]
pub(crate) struct Object([u8; 0]);

pub(crate) type Raw = *mut Object;

#[cuda_api(lib = TOY, status = Status)]
unsafe extern "C" {
    #[cuda_api(status = none)]
    safe fn toyLog() -> *const c_char;
    pub(crate) fn toyNote(text: *const c_char) -> Status;

    pub(crate) fn toyCreate(toy: *mut Raw, id: i32) -> Status;
    pub(crate) fn toyCreateIn(toy: *mut Raw, id: i32, first: Raw, second: Raw) -> Status;
    pub(crate) fn toyCreateMaybe(toy: *mut Raw, id: i32) -> Status;
    pub(crate) fn toyCreateTwo(
        number: *mut i64,
        first: *mut Raw,
        second: *mut Raw,
        given: i64,
    ) -> Status;
    pub(crate) fn toyCreateListing(
        toy: *mut Raw,
        values: *mut i32,
        count: *mut i32,
        reported: i32,
    ) -> Status;
    pub(crate) fn toyPart(toy: Raw, part: *mut Raw) -> Status;

    pub(crate) fn toyDestroy(toy: Raw) -> Status;
    pub(crate) fn toyDestroyAt(toy: *mut Raw) -> Status;
    pub(crate) fn toyDestroyIn(parent: Raw, toy: Raw, flags: i16) -> Status;
    pub(crate) fn toyDestroySynchronizing(toy: Raw) -> Status;
    pub(crate) fn toyFinish(toy: Raw, reason: *const c_char) -> Status;

    pub(crate) fn toyId(toy: Raw, id: *mut i32) -> Status;
    pub(crate) fn toyStep(toy: Raw, status: Status) -> Status;
    #[cuda_api(accept(PENDING))]
    #[link_name = "toyStep"]
    pub(crate) fn toyPoll(toy: Raw, status: Status) -> Status;
    pub(crate) fn toyContext(toy: Raw, context: *mut CUcontext) -> Status;
    pub(crate) fn toyHome(toy: Raw, context: *mut CUcontext) -> Status;
    pub(crate) fn toyUse(toy: Raw, stream: CUstream) -> Status;
    pub(crate) fn toySynchronize(toy: Raw) -> Status;

    pub(crate) fn toyNumbers(a: i32, b: u32, c: i64, d: usize, e: i16, f: f32) -> Status;
    pub(crate) fn toyAdd(to: *mut i32, from: *const i32, count: i32) -> Status;
    pub(crate) fn toyCopy(to: *mut c_void, from: *const c_char, size: usize) -> Status;
    pub(crate) fn toyWords(words: *const *const c_char, count: i32) -> Status;
    pub(crate) fn toyOptional(text: *const c_char, toy: Raw) -> Status;

    pub(crate) fn toyBump(value: *mut i64, by: i64) -> Status;
    pub(crate) fn toyDivide(value: i32, by: i32, quotient: *mut i32, rest: *mut i32) -> Status;
    pub(crate) fn toyTitle(has_one: i32, title: *mut *const c_char) -> Status;
    #[cuda_api(status = none)]
    pub(crate) fn toyHalve(value: i64, rest: *mut i32) -> i64;
    pub(crate) fn toyLength(toy: Raw, length: *mut i64) -> Status;
    pub(crate) fn toyFill(values: *mut i32, capacity: i32) -> Status;
    pub(crate) fn toyName(name: *mut c_char, capacity: usize) -> Status;
    pub(crate) fn toyFillSome(values: *mut i32, count: *mut u32, reported: i32) -> Status;
    pub(crate) fn toyList(count: *mut i32, values: *mut i32, length: i32, growth: i32) -> Status;

    pub(crate) fn toyGet(toy: Raw, key: i32, value: *mut c_void) -> Status;
    pub(crate) fn toySet(toy: Raw, key: i32, value: *const c_void) -> Status;
    pub(crate) fn toyGetSized(
        key: i32,
        value: *mut c_void,
        size: usize,
        written: *mut usize,
        toy: Raw,
    ) -> Status;
    pub(crate) fn toyGetInt(toy: Raw, key: i32, value: *mut i32) -> Status;
    pub(crate) fn toySetInt(toy: Raw, key: i32, value: i32) -> Status;

    // The library has neither of these.
    pub(crate) fn toyId_v2(toy: Raw, id: *mut i64, flags: u32) -> Status;
    pub(crate) fn toyFinish_v2(toy: Raw) -> Status;
}

#[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
pub(crate) struct Toy;

#[cuda_api]
impl Toy {
    #[unsafe(call(toyCreate(out, id)))]
    pub(crate) fn new(id: i32) -> Result<Self>;

    #[unsafe(call(toyId(self, out)))]
    pub(crate) fn id(&self) -> Result<i32>;

    #[unsafe(call(toyNote(text)))]
    fn note(text: &str) -> Result<()>;
}

/// It writes its text to the library's log when it is dropped.
#[derive(Debug)]
pub(crate) struct Noisy(pub(crate) &'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        Toy::note(self.0).unwrap();
    }
}

/// What the library has logged since the last time.
pub(crate) fn log() -> Vec<String> {
    // SAFETY: it gives a C string, which lasts until its next call.
    let text = unsafe { std::ffi::CStr::from_ptr(toyLog().unwrap()) };
    text.to_str().unwrap().lines().map(String::from).collect()
}

pub(crate) fn case() -> Case {
    Case::new().fake("libtoy.so.1", include_str!("toy.c"))
}

pub(crate) fn run(body: impl FnOnce()) {
    case().run(|_| body());
}
