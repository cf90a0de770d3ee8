//! What `#[cuda_callback]` does with errors, panics and outputs.

use std::ffi::{c_int, c_void};
use std::panic::panic_any;
use std::ptr;
use std::sync::Arc;

use cuda_api::{Error, ErrorKind, ErrorSlot, Result, cuda_callback};
use cuda_api_tests::elsewhere;

#[derive(Default)]
struct State {
    errors: ErrorSlot,
    /// Each value that the callback makes holds a clone.
    made: Arc<()>,
}

/// Its drop panics with another of itself.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic_any(Self);
    }
}

#[cuda_callback(returns = c_int, success = 0, failure = -1, on_error = |error| state.errors.put(error))]
unsafe fn make(
    #[user_data] state: &State,
    mode: c_int,
    #[out] value: *mut *mut Arc<()>,
    #[out] count: *mut u32,
) -> Result<(Box<Arc<()>>, u32)> {
    let value = Box::new(state.made.clone());
    match mode {
        0 => Ok((value, 7)),
        1 => Err(Error::invalid_argument("no")),
        2 => panic!("literal"),
        3 => panic!("mode {mode}"),
        _ => panic_any(Bomb),
    }
}

/// Calls `make` on another thread, and returns its status and outputs, and whether it set `value`.
fn call(state: &State, mode: c_int, has_count: bool) -> (c_int, bool, u32) {
    let library = || {
        let (mut value, mut count) = (ptr::dangling_mut(), 99);
        let count_pointer = if has_count { &raw mut count } else { ptr::null_mut() };
        let data = ptr::from_ref(state).cast_mut().cast();
        // SAFETY: the pointers are live or null, and a value that was made is ours.
        unsafe {
            let status = make(data, mode, &raw mut value, count_pointer);
            (status, (!value.is_null()).then(|| Box::from_raw(value)).is_some(), count)
        }
    };
    let outcome = elsewhere(library);
    assert_eq!(Arc::strong_count(&state.made), 1, "a value was leaked");
    outcome
}

#[test]
fn success_hands_over_the_outputs() {
    let state = State::default();
    assert_eq!(call(&state, 0, true), (0, true, 7));
    state.errors.take().unwrap();
}

#[test]
fn a_failure_clears_the_outputs_and_keeps_the_reason() {
    let state = State::default();
    for (mode, kind, message) in [
        (1, ErrorKind::InvalidArgument, "no"),
        (2, ErrorKind::Panic, "make panicked: literal"),
        (3, ErrorKind::Panic, "make panicked: mode 3"),
        (4, ErrorKind::Panic, "make panicked: the payload is not a string"),
    ] {
        assert_eq!(call(&state, mode, true), (-1, false, 0));
        let error = state.errors.take().unwrap_err();
        assert_eq!((error.kind(), &*error.to_string()), (kind, message));
    }
}

#[test]
fn one_null_output_withholds_the_others() {
    let state = State::default();
    assert_eq!(call(&state, 0, false), (-1, false, 99));
    assert_eq!(state.errors.take().unwrap_err().to_string(), "make: the output `count` is null");
}

#[test]
fn the_first_error_is_kept_until_it_is_taken() {
    let state = State::default();
    for mode in [1, 2, 0] {
        call(&state, mode, true);
    }
    assert_eq!(state.errors.take().unwrap_err().to_string(), "no");
    state.errors.take().unwrap();
}

#[test]
fn a_panicking_hook_does_not_unwind_into_c() {
    #[cuda_callback(returns = *mut c_void, failure = ptr::null_mut(), on_error = |_| panic_any(Bomb))]
    fn fail() -> Result<*mut c_void> {
        Err(Error::invalid_argument("no"))
    }
    assert!(fail().is_null());
}
