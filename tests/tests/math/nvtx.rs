use std::{fs, thread};

use cuda_api::{ErrorKind, nvtx};
use cuda_api_tests::{Case, CountingAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// A profiler, as NVTX finds one. Its core module has mark, start, end, push and pop at these places.
const PROFILER: &str = r#"
#include <stdio.h>
static void note(const char *what, const char *text) {
    FILE *log = fopen("log", "a");
    fprintf(log, "%s %s\n", what, text);
    fclose(log);
}
static void mark(const char *text) { note("mark", text); }
static unsigned long long start(const char *text) { note("start", text); return 7; }
static void end(unsigned long long id) { note("end", id == 7 ? "it" : "another"); }
static int push(const char *text) { note("push", text); return 0; }
static int pop(void) { note("pop", "it"); return 0; }
struct Callbacks { size_t size; int (*table)(int module, void ****table, unsigned *size); };
int InitializeInjectionNvtx2(const struct Callbacks *(*exports)(unsigned)) {
    void ***table;
    unsigned size;
    if (!exports(1)->table(1, &table, &size)) return 0;
    *table[2] = mark; *table[5] = start; *table[7] = end; *table[9] = push; *table[11] = pop;
    return 1;
}"#;

fn annotate() {
    let _outer = nvtx::range(c"outer");
    nvtx::mark(c"now");
    drop(nvtx::Span::start(c"span"));
}

fn assert_costs_no_allocation() {
    annotate();
    assert_eq!(CountingAllocator::count(annotate), 0);
}

#[test]
fn without_the_library_annotations_do_nothing() {
    Case::new().run_silently(|_| {
        assert_costs_no_allocation();
        // SAFETY: it takes nothing.
        assert_eq!(unsafe { nvtx::nvtxRangePop() }.unwrap_err().kind(), ErrorKind::LibraryNotFound);
    });
}

#[test]
#[ignore = "needs NVTX's wheels"]
fn the_real_library_reaches_a_profiler_if_there_is_one() {
    for release in ["11.8", "13.5"] {
        let real = || {
            Case::new().variable("VIRTUAL_ENV", |root| {
                let packages = root.place("venv/lib/python3.12/site-packages");
                let wheel = cuda_api_pins::package("nvtx", release).unwrap();
                std::os::unix::fs::symlink(wheel, packages).unwrap();
                root.path("venv")
            })
        };
        real().run_silently(|_| {
            assert_costs_no_allocation();
            // SAFETY: it takes nothing.
            assert_eq!(unsafe { nvtx::nvtxRangePop() }.unwrap(), nvtx::NVTX_NO_PUSH_POP_TRACKING);
        });
        let profiled =
            real().variable("NVTX_INJECTION64_PATH", |root| root.fake("profiler.so", PROFILER));
        profiled.run_silently(|root| {
            annotate();
            let span = nvtx::Span::start(c"moved");
            thread::spawn(|| drop(span)).join().unwrap();
            assert_eq!(
                fs::read_to_string(root.path("log")).unwrap(),
                "push outer\nmark now\nstart span\nend it\npop it\nstart moved\nend it\n"
            );
        });
    }
}
