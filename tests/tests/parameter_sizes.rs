//! The parameter attributes with which a library says how much it wrote, or has to write.

use std::ffi::{c_char, c_int, c_uint};
use std::fmt::Debug;

use cuda_api::driver::CUresult;
use cuda_api::{ErrorKind, Outcome, Result, cuda_api};
use cuda_api_tests::Case;

const SOURCE: &str = r#"
    int cuInit;
    int some(int claim, int status, int *items, unsigned room, int *written) {
        for (int i = 0; i < claim && i < room; i++) items[i] = i + 1;
        *written = claim;
        return status;
    }
    int letters(int claim, char *text, int *size) { memset(text, 'x', *size); *size = claim; return 0; }
    int edges(int *from, int *to, int *count) {
        if (!from || *count > 2) *count = 2;
        for (int i = 0; from && i < *count; i++) from[i] = i, to[i] = i + 1;
        return 0;
    }
    int twice(const char *in, unsigned char n, char *out) { for (int i = 0; i < 2 * n; i++) out[i] = in[i / 2]; return 0; }
    int copy(const char *in, char *out, int n) { memcpy(out, in, n); return 0; }
    int size(int *out) { *out = 4; return 0; }
    int split(char *path, int *size, const char **name) {
        if (path) *name = strcpy(path, "/caf\xe9/kernel.cu") + 6;
        return *size = 16, 0;
    }

    // `first` is the text when its size is asked for, and `text` when it is fetched.
    enum { COUNTS_NUL, OMITS_NUL, LEAVES_COUNT, NO_NUL, REFUSES, OVERSTATES, NEGATIVE };
    int name(int habit, const char *first, const char *text, char *out, int *size) {
        int room = *size, length = strlen(out ? text : first);
        if (!out || habit == REFUSES && room <= length) {
            *size = habit == NEGATIVE ? -1 : length + (habit != OMITS_NUL && habit != NO_NUL);
            return habit == REFUSES;
        }
        if (length >= room) length = room - 1;
        memset(out, '?', room);
        memcpy(out, text, length);
        if (habit != NO_NUL) out[length] = 0;
        if (habit != LEAVES_COUNT) *size = length + (habit != OMITS_NUL && habit != NO_NUL);
        if (habit == OVERSTATES) *size = room + 1;
        return 0;
    }
    // The list has `first` elements when it is first counted, and `then` ever after.
    int list(int is_exact, int first, int then, int *out, int *count) {
        static int calls;
        int length = calls++ ? then : first, is_refused = out && (is_exact ? *count != length : *count < length);
        for (int i = 0; out && !is_refused && i < length; i++) out[i] = i + 1;
        if (!out || is_refused) *count = length;
        return is_refused;
    }
    int drain(int *out, int *count) {
        static int left = 2;
        *count = left;
        for (; out && left; left--) *out++ = left;
        return 0;
    }
    int describe(const char *text, char *out, unsigned char room, size_t *needed) {
        *needed = strlen(text) + 1;
        if (out) strncpy(out, text, room);
        return 0;
    }
"#;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
enum Habit {
    CountsNul,
    OmitsNul,
    LeavesCount,
    NoNul,
    Refuses,
    Overstates,
    Negative,
}

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[cuda_api(accept(CUDA_ERROR_NOT_READY))]
    safe fn some(
        claim: c_int,
        status: c_int,
        #[out(capacity = 3, len = room, written = written)] items: *mut c_int,
        room: c_uint,
        written: *mut c_int,
    ) -> CUresult;
    #[link_name = "some"]
    safe fn some_into(
        claim: c_int,
        status: c_int,
        #[slice(len = room, written = written)] items: *mut c_int,
        room: c_uint,
        written: *mut c_int,
    ) -> CUresult;
    safe fn letters(
        claim: c_int,
        #[out(string, capacity = 4, len = size, written = size)] text: *mut c_char,
        size: *mut c_int,
    ) -> CUresult;
    fn edges(
        #[slice(len = count, written = count, optional)] from: *mut c_int,
        #[slice(len = count, written = count, optional)] to: *mut c_int,
        count: *mut c_int,
    ) -> CUresult;

    safe fn twice(
        #[slice(len = n)] from: *const u8,
        n: u8,
        #[out(capacity = 2 * usize::from(n))] to: *mut u8,
    ) -> CUresult;
    safe fn copy(
        #[slice(len = n)] from: *const u8,
        #[out(capacity = n, len = n)] to: *mut u8,
        n: c_int,
    ) -> CUresult;
    #[link_name = "copy"]
    safe fn copy_by_method(
        #[slice(len = len)] from: *const u8,
        #[out(capacity = from.len())] to: *mut u8,
        len: c_int,
    ) -> CUresult;
    safe fn split(
        #[out(string, count = size)] path: *mut c_char,
        size: *mut c_int,
        #[out(string)] name: *mut *const c_char,
    ) -> CUresult;
    #[link_name = "split"]
    safe fn split_within(
        #[out(string, capacity = 64, written = size)] path: *mut c_char,
        size: *mut c_int,
        #[out(string)] name: *mut *const c_char,
    ) -> CUresult;
    safe fn size(#[out] out: *mut c_int) -> CUresult;
    #[link_name = "copy"]
    safe fn copy_by_function(
        #[slice(len = size)] from: *const u8,
        #[out(capacity = size()?, len = size)] to: *mut u8,
        size: c_int,
    ) -> CUresult;

    safe fn name(
        habit: Habit,
        #[string] first: *const c_char,
        #[string] text: *const c_char,
        #[out(string, count = size)] out: *mut c_char,
        size: *mut c_int,
    ) -> CUresult;
    #[link_name = "name"]
    safe fn retried_name(
        habit: Habit,
        #[c_string] first: *const c_char,
        #[c_string] text: *const c_char,
        #[out(string, count = size, retry = CUDA_ERROR_INVALID_VALUE)] out: *mut c_char,
        size: *mut c_int,
    ) -> CUresult;
    safe fn list(
        is_exact: c_int,
        first: c_int,
        then: c_int,
        #[out(count = count)] out: *mut c_int,
        count: *mut c_int,
    ) -> CUresult;
    #[link_name = "list"]
    safe fn retried_list(
        is_exact: c_int,
        first: c_int,
        then: c_int,
        #[out(count = count, retry = CUDA_ERROR_INVALID_VALUE)] out: *mut c_int,
        count: *mut c_int,
    ) -> CUresult;
    safe fn drain(#[out(count = count)] out: *mut c_int, count: *mut c_int) -> CUresult;
    safe fn describe(
        #[string] text: *const c_char,
        #[out(string, count = needed, len = room)] out: *mut c_char,
        room: u8,
        needed: *mut usize,
    ) -> CUresult;
}

fn with_fake(body: impl FnOnce()) {
    Case::new().fake("libcuda.so.1", SOURCE).run(|_| body());
}

fn misbehaviour(result: Result<impl Debug>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io, "{error}");
    error.to_string()
}

#[test]
fn a_buffer_is_cut_to_what_was_written() {
    with_fake(|| {
        for (claim, items) in [(0, vec![]), (2, vec![1, 2]), (3, vec![1, 2, 3])] {
            assert_eq!(some(claim, 0).unwrap(), Outcome::Success(items));
        }
        assert_eq!([letters(2), letters(4)].map(Result::unwrap), ["xx", "xxxx"]);
    });
}

#[test]
fn a_string_may_point_into_a_buffer_whose_bytes_are_replaced() {
    // The allocator then overwrites what is freed.
    Case::new().fake("libcuda.so.1", SOURCE).env("MALLOC_PERTURB_", "165").run(|_| {
        let expected = ("/caf\u{fffd}/kernel.cu".into(), Some("kernel.cu".into()));
        assert_eq!([split().unwrap(), split_within().unwrap()], [expected.clone(), expected]);
    });
}

#[test]
fn a_slice_comes_back_with_a_count() {
    with_fake(|| {
        let mut items = [9; 3];
        assert_eq!((some_into(2, 0, &mut items).unwrap(), items), (2, [1, 2, 9]));
        let (mut from, mut to) = ([9; 3], [9; 3]);
        // SAFETY: both arrays are there, or neither is.
        let counts = unsafe { [edges(None, None), edges(Some(&mut from), Some(&mut to))] };
        assert_eq!((counts.map(Result::unwrap), from, to), ([2, 2], [0, 1, 9], [1, 2, 9]));
    });
}

#[test]
fn a_count_beyond_the_array_is_an_error() {
    with_fake(|| {
        for claim in [4, -1, c_int::MAX] {
            let message = format!("some failed: it reported {claim} elements in an array of 3");
            assert_eq!(misbehaviour(some(claim, 0)), message);
            assert_eq!(misbehaviour(some_into(claim, 0, &mut [0; 3])), message);
        }
        assert!(misbehaviour(letters(5)).ends_with("5 elements in an array of 4"));
    });
}

#[test]
fn a_count_is_read_only_after_success() {
    with_fake(|| {
        assert_eq!(some(99, 600).unwrap(), Outcome::Accepted(CUresult::CUDA_ERROR_NOT_READY));
        assert_eq!(some_into(99, 2, &mut []).unwrap_err().code(), Some(2));
    });
}

#[test]
fn a_capacity_may_use_the_length_of_a_slice() {
    with_fake(|| {
        assert_eq!([twice(b"ab"), twice(b"")].map(Result::unwrap), [&b"aabb"[..], b""]);
        assert_eq!(twice(&[0; 256]).unwrap_err().kind(), ErrorKind::InvalidArgument);
        for copy in [copy, copy_by_method, copy_by_function] {
            assert_eq!(copy(b"abcd").unwrap(), b"abcd");
        }
    });
}

#[test]
fn a_string_is_fetched_whole_however_it_is_counted() {
    with_fake(|| {
        let long = "a text that grew between the two calls";
        for habit in [Habit::CountsNul, Habit::OmitsNul, Habit::LeavesCount, Habit::NoNul] {
            for (first, text) in [("", ""), ("größe", "größe"), ("a", long), (long, "a")] {
                assert_eq!(name(habit, first, text).unwrap(), text, "{habit:?}");
            }
        }
        let retried = retried_name(Habit::Refuses, c"a", c"caf\xe9 au lait");
        assert_eq!(retried.unwrap(), "caf\u{fffd} au lait");
        assert_eq!([describe(long), describe("")].map(Result::unwrap), [long, ""]);
    });
}

#[test]
fn a_string_of_an_impossible_size_is_an_error() {
    with_fake(|| {
        assert!(misbehaviour(name(Habit::Overstates, "a", "a")).contains("still growing"));
        assert!(misbehaviour(name(Habit::Negative, "a", "a")).contains("of -1 elements"));
        assert!(misbehaviour(describe(&"a".repeat(300))).contains("cannot fetch"));
        assert_eq!(name(Habit::Refuses, "a", "a").unwrap_err().code(), Some(1));
    });
}

#[test]
fn a_library_may_want_the_exact_count_and_leave_it_alone() {
    for is_exact in [0, 1] {
        with_fake(|| assert_eq!(list(is_exact, 3, 3).unwrap(), [1, 2, 3]));
        for first in [1, 3] {
            with_fake(|| assert_eq!(retried_list(is_exact, first, 3).unwrap(), [1, 2, 3]));
        }
    }
    with_fake(|| assert_eq!(retried_list(1, 5, 3).unwrap(), [1, 2, 3]));
    with_fake(|| assert_eq!(list(0, 5, 3).unwrap(), [1, 2, 3]));
    with_fake(|| assert_eq!(retried_list(0, 5, 3).unwrap(), [1, 2, 3]));
}

#[test]
fn a_list_that_reading_empties_is_read_once() {
    with_fake(|| assert_eq!([drain().unwrap(), drain().unwrap()], [vec![2, 1], vec![]]));
}
