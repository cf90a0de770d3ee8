//! Compiling in a test that has doubles.

use cuda_api::nvrtc::{self, Program, nvrtcCompileProgram, nvrtcResult};
use cuda_api_tests::Case;
use cuda_api_tests::wheels::WITH_HEADERS;

use crate::{KERNEL, assert_holds, files, for_ptx, locale, machine, storing};

fn counter() -> cuda_api::double::Double {
    // SAFETY: no call fails.
    unsafe { nvrtcCompileProgram::fail_nth(0, nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR) }
}

#[test]
fn a_replacement_gets_only_the_options_of_its_test() {
    Case::new().wheels(WITH_HEADERS, "13.0").run(|_| {
        let _counter = counter();
        let source = storing("#include <cuda_fp16.h>", "4321");
        assert_holds(nvrtc::compile_ptx(&source, &[]), "4321");

        // SAFETY: it has no outputs.
        let double = unsafe {
            nvrtcCompileProgram::replace(|_, count, _| {
                assert_eq!(count, 1);
                nvrtcResult::NVRTC_SUCCESS
            })
        };
        Program::new(KERNEL, "run.cu").unwrap().compile(&["-w"]).unwrap();
        assert_eq!(double.calls(), 1);
    });
}

#[test]
fn doubles_bypass_the_cache() {
    machine().run(|_| {
        let compiler = for_ptx().cache_directory("cache");
        compiler.compile(KERNEL).unwrap();
        let counter = counter();
        compiler.compile(KERNEL).unwrap();
        compiler.compile("").unwrap();
        assert_eq!((counter.calls(), files("cache").len()), (2, 1));
    });
}

#[test]
fn a_thread_that_compiles_by_itself_gets_its_locale_back() {
    locale::in_utf_8(|check| {
        let _counter = counter();
        nvrtc::compile_ptx(KERNEL, &[]).unwrap();
        check();
    });
}
