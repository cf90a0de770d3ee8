//! Optional parameters, paths, sizes in stamps, and the less usual types of a declaration.

use std::convert::Infallible;
use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use cuda_api::driver::CUresult;
use cuda_api::{ErrorKind, Result, cuda_api};
use cuda_api_tests::Case;

const SOURCE: &str = r#"
    int cuInit;
    int add(const char *a, const char *b, char *sum, int n, int *seen) {
        for (int i = 0; sum && i < n; i++) sum[i] = (a ? a[i] : 0) + b[i];
        *seen = n;
        return 0;
    }
    int length(const void *items, int n) { return items ? n : -1 - n; }
    int halves(int *low, int *high) { if (low) *low = 1; if (high) *high += 2; return !low + !high; }
    int echo(const char *path, char *out, int *n) { *n = strlen(strcpy(out, path ? path : "null")); return 0; }
    int last(const char **paths, int n, char *out) { strcpy(out, paths[n - 1]); return 0; }
    int keep(void *value) { return 0; }
    int versions(int *a, int *b) { return 10 * (a ? a[1] : 0) + (b ? b[1] : 0); }
    int ends(char (*grid)[40][100]) { (*grid)[0][0] = 1, (*grid)[39][99] = 2; return 0; }
    typedef struct { const char *text; int length; } String;
    int *vector(int *vector, String name) { return vector + name.length; }
    void quit(int status) { if (status) exit(status); }
"#;

#[repr(C)]
#[derive(Debug, Default, PartialEq)]
struct Header {
    size: u32,
    version: c_int,
    element: u8,
}

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    safe fn add(
        #[slice(len = n, optional)] a: *const u8,
        #[slice(len = n)] b: *const u8,
        #[slice(len = n, optional)] sum: *mut c_void,
        n: c_int,
        #[out] seen: *mut c_int,
    ) -> CUresult;
    #[cuda_api(status = none)]
    safe fn length(#[slice(len = n, optional)] items: *const f32, n: c_int) -> c_int;
    #[cuda_api(status = none)]
    safe fn halves(#[out(optional)] low: *mut c_int, #[in_out(optional)] high: *mut c_int)
    -> c_int;

    fn echo(
        #[path] path: *const c_char,
        #[out(capacity = 64, written = n)] out: *mut c_char,
        n: *mut c_int,
    ) -> CUresult;
    #[link_name = "echo"]
    fn echo_optional(
        #[path(optional)] path: *const c_char,
        #[out(capacity = 64, written = n)] out: *mut c_char,
        n: *mut c_int,
    ) -> CUresult;
    fn last(
        #[path(len = n)] paths: *const *const c_char,
        n: c_int,
        #[out(string, capacity = 64)] out: *mut c_char,
    ) -> CUresult;

    #[link_name = "keep"]
    safe fn stamped(
        #[out]
        #[stamp(size = size_of::<Header>(), version = 2)]
        #[stamp(element = std::mem::size_of::<f64>())]
        header: *mut Header,
    ) -> CUresult;
    #[link_name = "keep"]
    safe fn overstamped(
        #[in_out]
        #[stamp(element = size_of::<[u8; 256]>())]
        header: *mut Header,
    ) -> CUresult;
    #[cuda_api(status = none)]
    safe fn versions(
        #[out(optional)]
        #[stamp(size = size_of::<Header>(), version = 2)]
        first: *mut Header,
        #[stamp(version = 3)]
        #[in_out(optional)]
        second: *mut Header,
    ) -> c_int;
    safe fn ends(#[out] grid: *mut [[u8; 100]; 40]) -> CUresult;

    #[cuda_api(status = none)]
    safe fn quit(status: c_int) -> !;
    #[cuda_api(status = none)]
    safe fn absent() -> !;
}

/// The names that PETSc and others give their own types.
mod named_like_std {
    use std::ffi::{c_char, c_int};

    pub(crate) type Vec = *mut c_int;

    #[repr(C)]
    pub(crate) struct String(pub(crate) *const c_char, pub(crate) c_int);

    #[cuda_api::cuda_api(lib = "driver", status = none)]
    pub(crate) unsafe extern "C" fn vector(vector: Vec, name: String) -> Vec;
}

fn with_fake(body: impl FnOnce()) {
    Case::new().fake("libcuda.so.1", SOURCE).run(|_| body());
}

fn refusal(result: Result<impl std::fmt::Debug>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    error.to_string()
}

#[test]
fn an_absent_slice_is_null_and_has_no_length() {
    with_fake(|| {
        let lengths = [length(None), length(Some(&[])), length(Some(&[0.5]))];
        assert_eq!(lengths.map(Result::unwrap), [-1, 0, 1]);
        let mut sum = [0; 2];
        assert_eq!((add(Some(&[1, 2]), &[3, 4], Some(&mut sum)).unwrap(), sum), (2, [4, 6]));
        assert_eq!((add(None, &[3, 4], Some(&mut sum)).unwrap(), sum), (2, [3, 4]));
        assert_eq!(add(None, &[3], None).unwrap(), 1);
        assert_eq!(
            refusal(add(None, &[3], Some(&mut []))),
            "add: `n` counts lists that must be equally long, not 1 and 0"
        );
    });
}

#[test]
fn an_unwanted_output_is_null() {
    with_fake(|| {
        let (mut low, mut high) = (0, 40);
        assert_eq!((halves(None, None).unwrap(), halves(Some(&mut low), None).unwrap()), (2, 1));
        assert_eq!((halves(None, Some(&mut high)).unwrap(), low, high), (1, 1, 42));
    });
}

#[test]
fn paths_go_in() {
    // SAFETY: each path is shorter than the output, and no list is empty.
    with_fake(|| unsafe {
        let (good, bad) = (Path::new("dir/größe.ptx"), Path::new("a\0b"));
        assert_eq!(echo(good).unwrap(), "dir/größe.ptx".as_bytes());
        assert_eq!(echo_optional(Some(good)).unwrap(), "dir/größe.ptx".as_bytes());
        assert_eq!(echo_optional(None).unwrap(), b"null");
        assert_eq!(last(&[good, Path::new("b")]).unwrap(), "b");
        assert_eq!(refusal(echo(bad)), "echo: `path` has a NUL at byte 1");
        assert_eq!(refusal(last(&[good, bad])), "last: `paths[1]` has a NUL at byte 1");
    });
}

#[cfg(unix)]
#[test]
fn a_path_need_not_be_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    with_fake(|| {
        // SAFETY: the path is shorter than the output.
        let echoed = unsafe { echo(OsStr::from_bytes(b"caf\xe9").as_ref()) };
        assert_eq!(echoed.unwrap(), b"caf\xe9");
    });
}

#[test]
fn a_stamped_size_takes_the_type_of_its_field() {
    with_fake(|| {
        assert_eq!(stamped().unwrap(), Header { size: 12, version: 2, element: 8 });
        assert_eq!(
            refusal(overstamped(&mut Header::default())),
            "keep: `header.element` is u8, which cannot hold the size"
        );
    });
}

#[test]
fn an_optional_struct_is_stamped_if_it_is_there() {
    with_fake(|| {
        let (mut first, mut second) =
            (Header::default(), Header { size: 1, version: 1, element: 1 });
        assert_eq!(versions(None, None).unwrap(), 0);
        assert_eq!(versions(Some(&mut first), None).unwrap(), 20);
        assert_eq!(versions(None, Some(&mut second)).unwrap(), 3);
        assert_eq!(first, Header { size: 12, version: 2, element: 0 });
        assert_eq!(second, Header { size: 1, version: 3, element: 1 });
    });
}

#[test]
fn a_large_array_comes_out() {
    with_fake(|| {
        let mut expected = [[0; 100]; 40];
        (expected[0][0], expected[39][99]) = (1, 2);
        assert_eq!(ends().unwrap(), expected);
    });
}

#[test]
fn c_types_may_be_called_vec_and_string() {
    with_fake(|| {
        let mut numbers = [0; 3];
        let (start, name) = (numbers.as_mut_ptr(), named_like_std::String(c"ab".as_ptr(), 2));
        // SAFETY: the vector is longer than the name.
        let end = unsafe { named_like_std::vector(start, name) };
        assert_eq!(end.unwrap(), start.wrapping_add(2));
    });
}

#[test]
fn a_function_that_never_returns_gives_only_errors() {
    with_fake(|| {
        let result: Result<Infallible> = quit(0);
        let Err(error) = result;
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_eq!(error.to_string(), "quit failed: it returned, but is declared with `-> !`");
        assert!(absent().unwrap_err().is_unavailable());
    });
}

#[cfg(feature = "doubles")]
#[test]
fn doubles_have_the_c_signature() {
    Case::new().run(|_| {
        // SAFETY: neither double follows a pointer.
        let doubles = unsafe {
            [quit::replace(|_| ()), length::replace(|items, _| c_int::from(items.is_null()))]
        };
        assert_eq!(quit(1).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!([length(None), length(Some(&[]))].map(Result::unwrap), [1, 0]);
        assert_eq!(doubles.map(|double| double.calls()), [1, 2]);
    });
}
