//! First calls from many threads, and from inside libraries.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::time::Duration;
use std::{panic, thread};

use cuda_api::libraries::{CUDART, NVRTC};
use cuda_api::{ErrorKind, ErrorSlot, Library, LibraryFile, Search, cuda_api, cuda_callback};
use cuda_api_tests::{Case, Root};

use crate::fakes::*;

type Callback = extern "C" fn() -> c_int;

#[cuda_api(lib = "nvrtc", status = none)]
unsafe extern "C" {
    safe fn starts() -> c_int;
    safe fn on_own_thread(callback: Callback) -> c_int;
}

#[cuda_api(lib = "cudart", status = none)]
unsafe extern "C" {
    safe fn seven() -> c_int;
}

/// An NVRTC whose constructor runs `constructor`, and a runtime.
fn machine(constructor: &str) -> Case {
    let source = nvrtc(12, 4)
        + &hooked(constructor)
        + "int starts(void) { return count; }
        int on_own_thread(void *(*callback)(void *)) {
            pthread_t thread; void *result;
            pthread_create(&thread, 0, callback, 0);
            pthread_join(thread, &result);
            return (long)result;
        }";
    Case::new()
        .fake("libnvrtc.so.12", &source)
        .fake("libcudart.so.12", &(cudart(12) + "int seven(void) { return 7; }"))
}

/// A constructor, in which `hook()` calls the function given to [`set_hook`].
fn hooked(constructor: &str) -> String {
    format!(
        "#include <pthread.h>\n#include <stdio.h>\n#include <unistd.h>
        static int count;
        static void hook(void) {{
            int (*function)(void);
            fread(&function, sizeof function, 1, fopen(\"hook\", \"r\"));
            function();
        }}
        __attribute__((constructor)) static void start(void) {{ {constructor}; count++; }}\n"
    )
}

fn set_hook(root: &Root, hook: Callback) {
    root.write("hook", (hook as usize).to_ne_bytes());
}

/// What hooks saw.
static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn note<T: std::fmt::Debug>(result: cuda_api::Result<T>) {
    SEEN.lock().unwrap().push(format!("{result:?}"));
}

#[test]
fn sixty_four_first_calls_share_one_copy_while_its_constructor_sleeps() {
    // The longer sleep outlasts the threads' patience, so that each starts a search of its own.
    for constructor in ["usleep(200000)", "sleep(3)"] {
        machine(constructor).run_silently(|_| {
            let barrier = Barrier::new(64);
            thread::scope(|scope| {
                for _ in 0..64 {
                    scope.spawn(|| {
                        barrier.wait();
                        assert_eq!(starts().unwrap(), 1);
                    });
                }
            });
        });
    }
}

#[test]
fn sixty_four_first_calls_share_one_failure() {
    Case::new().run_silently(|_| {
        let searches: Vec<_> =
            (0..64).map(|_| thread::spawn(|| NVRTC.load().unwrap_err())).collect();
        let errors: Vec<_> = searches.into_iter().map(|search| search.join().unwrap()).collect();
        assert!(errors.iter().all(|error| std::ptr::eq(error.attempts(), errors[0].attempts())));
    });
}

#[test]
fn a_callback_on_a_librarys_thread_may_make_first_calls() {
    extern "C" fn callback() -> c_int {
        seven().unwrap() * 10 + starts().unwrap()
    }
    machine("").run_silently(|_| assert_eq!(on_own_thread(callback).unwrap(), 71));
}

#[test]
fn a_callback_that_panics_after_a_first_call_does_not_unwind_into_the_library() {
    static ERRORS: ErrorSlot = ErrorSlot::new();
    #[cuda_callback(returns = c_int, failure = -1, on_error = |error| ERRORS.put(error))]
    fn callback() -> cuda_api::Result<c_int> {
        panic!("got {}", seven()?)
    }
    machine("").run(|_| {
        assert_eq!(on_own_thread(callback).unwrap(), -1);
        let error = ERRORS.take().unwrap_err();
        assert!(error.kind() == ErrorKind::Panic && error.to_string().contains("got 7"), "{error}");
    });
}

#[test]
fn a_constructor_may_call_another_library_and_gets_an_error_for_its_own() {
    extern "C" fn hook() -> c_int {
        note(seven());
        note(starts());
        note(Search::of(&NVRTC).major(12).apply());
        0
    }
    machine("hook()").run_silently(|root| {
        set_hook(root, hook);
        assert_eq!(starts().unwrap(), 1);
        let expected = [
            "Ok(7)",
            "Err(starts: NVRTC was called from within its own loading)",
            "Err(too late to change the search: NVRTC is being loaded)",
        ];
        assert_eq!(*SEEN.lock().unwrap(), expected);
    });
}

/// The constructor holds the loader's lock, which the other thread's search is waiting for.
#[test]
fn a_plugins_constructor_and_another_thread_may_want_the_same_library() {
    static STEP: Barrier = Barrier::new(2);
    extern "C" fn hook() -> c_int {
        STEP.wait();
        while Search::of(&CUDART).apply().is_ok() {
            thread::sleep(Duration::from_millis(5));
        }
        note(seven());
        0
    }
    machine("").fake("libplugin.so", &hooked("hook()")).run_silently(|root| {
        set_hook(root, hook);
        // Starting a thread needs the loader's lock too, so it is running beforehand.
        let other = thread::spawn(|| {
            STEP.wait();
            STEP.wait();
            seven().unwrap()
        });
        STEP.wait();
        open(root.library("libplugin.so"));
        assert_eq!(other.join().unwrap(), 7);
        assert_eq!(*SEEN.lock().unwrap(), ["Ok(7)"]);
    });
}

#[test]
fn a_panic_during_a_search_leaves_the_library_loadable() {
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    // SAFETY: the only such file is the fake below.
    static ACME: Library = unsafe { Library::new("acme", &[LibraryFile::linux("libacme.so.1")]) }
        .with_version(|_| {
            assert!(!IS_FIRST.swap(false, Ordering::Relaxed));
            None
        });
    Case::new().fake("libacme.so.1", "").run(|root| {
        panic::catch_unwind(|| ACME.load().is_ok()).unwrap_err();
        assert!(!is_mapped(root.library("libacme.so.1")));
        ACME.load().unwrap();
    });
}

#[test]
fn a_panic_during_a_search_leaves_a_library_under_the_thread_that_it_started() {
    // SAFETY: the only such file is the fake below.
    static ACME: Library = unsafe { Library::new("acme", &[LibraryFile::linux("libacme.so.1")]) }
        .with_version(|_| panic!("no version"));
    const BUSY: &str = "#include <pthread.h>
        static void *spin(void *_) { for (;;) {} }
        __attribute__((constructor)) static void start(void) { pthread_t id; pthread_create(&id, 0, spin, 0); }";
    Case::new().fake("libacme.so.1", BUSY).run(|root| {
        panic::catch_unwind(|| ACME.load().is_ok()).unwrap_err();
        assert!(is_mapped(root.library("libacme.so.1")));
    });
}

/// The second search stops waiting for the first, and takes its file as one that needs no companions.
#[test]
fn a_search_that_another_overtakes_leaves_its_companions_loaded() {
    static STEP: Barrier = Barrier::new(2);
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    // SAFETY: the only such files are the fakes below.
    static ACME: Library = unsafe {
        Library::new("acme", &[LibraryFile::linux("libacme.so.1")])
            .with_companions(&[LibraryFile::linux("libpart.so.1")])
    }
    .with_system_installation()
    .with_version(|_| {
        if IS_FIRST.swap(false, Ordering::Relaxed) {
            (0..2).for_each(|_| _ = STEP.wait());
        }
        None
    });
    let files = |root: &Root| {
        root.fake("aside/libacme.so.1", "");
        root.fake("aside/libpart.so.1", "");
    };
    Case::new().prepare(files).run(|root| {
        // SAFETY: the directory has only those files.
        unsafe { Search::of(&ACME).directory(root.path("aside")) }.apply().unwrap();
        let first = thread::spawn(|| ACME.load().is_ok());
        STEP.wait();
        ACME.load().unwrap();
        STEP.wait();
        assert!(first.join().unwrap() && is_mapped(root.path("aside/libpart.so.1")));
    });
}
