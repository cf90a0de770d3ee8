//! What would make the real compilers exit, crash or give stale output.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fmt::Debug;
use std::sync::atomic::AtomicBool;
use std::thread;

use cuda_api::nvjitlink::{Linker, nvJitLinkAddData, nvJitLinkInputType};
use cuda_api::nvrtc::{self, Program, nvrtcResult};
use cuda_api::{DeviceCode, ErrorKind, Result, nvfatbin, nvvm};
use cuda_api_tests::{Case, simulator};

const KERNEL: &str = r#"extern "C" __global__ void run(int *x) { *x = 1; }"#;

#[track_caller]
fn assert_refused(result: Result<impl Debug>, option: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(error.to_string().starts_with(&format!("the option `{option}`")), "{error}");
}

#[test]
fn a_compilation_in_a_host_function_does_not_call_the_driver() {
    Case::new().simulated().real("nvrtc", "13.0").run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let calls = || ["cuDeviceGetCount", "cuInit"].map(simulator::calls);
        let (before, work) = (calls(), || nvrtc::compile_ptx(KERNEL, &[]).map(drop));
        stream.call_host(work).unwrap().wait().unwrap();
        assert_eq!(calls(), before);
    });
}

#[test]
fn a_link_in_a_host_function_does_not_call_the_driver() {
    for (_, release) in cuda_api_pins::packages().into_iter().filter(|it| it.0 == "nvjitlink") {
        Case::new().simulated().real("nvjitlink", release).real("nvrtc", "12.0").run(|_| {
            let stream = simulator::context(0).stream().unwrap();
            let ptx = nvrtc::compile_ptx(KERNEL, &[]).unwrap();
            let work = move || {
                let mut linker = Linker::new(&["-arch=sm_80"])?;
                linker.add(&ptx, "input")?;
                linker.link()?.cubin().map(drop)
            };
            let before = simulator::calls("cuInit");
            stream.call_host(work).unwrap().wait().unwrap();
            assert_eq!(simulator::calls("cuInit"), before, "{release}");
        });
    }
}

#[test]
fn nvjitlink_survives_bad_options() {
    for (_, release) in cuda_api_pins::packages().into_iter().filter(|it| it.0 == "nvjitlink") {
        Case::new().real("nvjitlink", release).run_silently(|_| {
            for name in ["sm_", "sm_x", "sm_0", "sm_8", "sm_4294967297", "compute_8", "lto_"] {
                let option = format!("-arch={name}");
                assert_refused(Linker::new(&["-arch=sm_80", &option]), &option);
            }
            for options in [&["-arch=80"][..], &["-arch=native"], &["-lto"], &["-dlto"], &[]] {
                assert!(Linker::new(options).is_err(), "{options:?}");
            }
            let error = Linker::new(&["-arch=sm_80", "-lto", "-no-such"]).unwrap_err();
            assert!(error.log().unwrap().contains("-no-such"), "{error}");

            Linker::new(&["-arch=sm_90a"]).unwrap();
            let selective = Linker::new(&["-arch=sm_80", "-lto", "-kernels-used=run"]);
            assert_eq!(selective.is_err(), release == "12.1");
        });
    }
}

#[test]
fn an_input_may_be_dropped_before_the_link() {
    for release in ["12.0", "12.2", "12.3"] {
        let case = Case::new().real("nvrtc", "12.0").real("nvfatbin", "12.4");
        // A large input is then unmapped when it is freed.
        case.real("nvjitlink", release).env("MALLOC_MMAP_THRESHOLD_", "4096").run(|_| {
            let source = format!("__device__ int large[1 << 18] = {{1}}; {KERNEL}");
            let mut program = Program::new(&source, "run.cu").unwrap();
            program.compile(&["-arch=sm_80", "-rdc=true"]).unwrap();
            let cubin = program.cubin().unwrap();
            let mut builder = nvfatbin::Builder::new(&["-compress=false"]).unwrap();
            builder.add(&cubin, "80", "run").unwrap();

            for input in [cubin, builder.build().unwrap()] {
                let mut linker = Linker::new(&["-arch=sm_80"]).unwrap();
                linker.add(&input, "input").unwrap();
                drop(input);
                let linked = linker.link().unwrap().cubin().unwrap();
                assert!(linked.as_bytes().windows(9).any(|window| window == b".text.run"));
            }
        });
    }
}

#[test]
fn packing_text_into_a_fat_binary_does_not_vouch_for_it() {
    Case::new().real("nvjitlink", "12.0").real("nvfatbin", "12.4").run(|_| {
        let without_target = DeviceCode::from_ptx(".version 7.8\n.visible .entry run() { ret; }\n");
        let mut builder = nvfatbin::Builder::new(&[]).unwrap();
        builder.add(&without_target.unwrap(), "80", "text").unwrap();
        let mut linker = Linker::new(&["-arch=sm_80"]).unwrap();
        let error = linker.add(&builder.build().unwrap(), "packed").unwrap_err();
        assert!(
            error.to_string().starts_with("nvJitLink 12.0 crashes on malformed PTX"),
            "{error}"
        );
    });
}

#[test]
fn a_linker_may_move_between_threads() {
    for release in ["12.0", "13.5"] {
        // The allocator then overwrites what is freed.
        Case::new()
            .real("nvjitlink", release)
            .real("nvrtc", "12.0")
            .env("MALLOC_PERTURB_", "165")
            .run(|_| {
                let ptx = nvrtc::compile_ptx(KERNEL, &["-arch=compute_80"]).unwrap();
                for _ in 0..3 {
                    let mut linker = Linker::new(&["-arch=sm_80"]).unwrap();
                    linker.add(&ptx, "input").unwrap();
                    let linked = thread::spawn(|| linker.link()).join().unwrap().unwrap();
                    assert!(linked.cubin().unwrap().as_bytes().starts_with(b"\x7fELF"));
                }
            });
    }
}

#[test]
fn a_linker_stays_on_the_thread_that_took_its_handle() {
    Case::new().real("nvjitlink", "13.0").run(|_| {
        let linker = Linker::new(&["-arch=sm_80"]).unwrap();
        assert!(!linker.as_raw().is_null());
        let error = thread::spawn(|| linker.link()).join().unwrap().unwrap_err();
        assert!(error.to_string().contains("must stay on the thread"), "{error}");
    });
}

#[test]
fn an_input_may_be_added_through_the_c_api() {
    Case::new().real("nvjitlink", "13.0").env("MALLOC_PERTURB_", "165").run(|_| {
        let ptx = c".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry run() { ret; }";
        let (kind, size) = (nvJitLinkInputType::NVJITLINK_INPUT_PTX, ptx.count_bytes() + 1);
        for _ in 0..3 {
            let linker = Linker::new(&["-arch=sm_80"]).unwrap();
            // SAFETY: the handle is live, and the text is PTX of that size.
            unsafe {
                nvJitLinkAddData(
                    linker.as_raw(),
                    kind,
                    ptx.as_ptr().cast(),
                    size,
                    c"input".as_ptr(),
                )
            }
            .unwrap();
            assert!(linker.link().unwrap().cubin().unwrap().as_bytes().starts_with(b"\x7fELF"));
        }
    });
}

#[test]
fn nvrtc_survives_bad_options() {
    Case::new().real("nvrtc", "13.0").run_silently(|_| {
        let compile = |options: &[&str]| nvrtc::compile_ptx(KERNEL, options);
        for name in ["-Xptxas", "--ptxas-options", "-Xnvvm", "-dopt", "-Ofc", "--Ofast-compile"] {
            assert_refused(compile(&[&format!("{name}= ")]), name);
        }
        for name in ["-split-compile", "--jump-table-density"] {
            assert_refused(compile(&[&format!("{name}=2147483648")]), name);
            assert_refused(compile(&[name, "-2147483649"]), name);
        }
        assert_refused(compile(&["--fdevice-time-trace=missing/trace"]), "--fdevice-time-trace");
        compile(&["-Xptxas", "", "-I=", "-jtd", "50", "--fdevice-time-trace=trace"]).unwrap();
    });
}

#[test]
fn nvvm_survives_bad_options_and_forgets_its_log() {
    Case::new().real("nvvm", "13.0").run_silently(|_| {
        let mut program = nvvm::Program::new().unwrap();
        program.add("oops", "bad.ll").unwrap();
        assert!(program.compile(&[]).unwrap_err().log().is_some());
        assert_eq!(program.compile(&["\0"]).unwrap_err().log(), None);
        for option in ["-Xopt", "-Xllc", "-Xlnk", "-Xlto"] {
            assert_refused(program.compile(&[option]), option);
        }
        assert_eq!(program.log().unwrap(), "");
    });
}

fn template() -> Program {
    let source = "template <int N> __global__ void fill(int *x) { int unused; *x = N; }";
    let mut program = Program::new(source, "fill.cu").unwrap();
    program.add_name_expression("fill<VALUE>").unwrap();
    program
}

/// Everything that a program gives. LTO-IR differs from run to run, so only its presence counts.
fn outputs(program: &Program) -> ([Option<DeviceCode>; 2], bool, Option<String>, String) {
    (
        [program.ptx().ok(), program.cubin().ok()],
        program.lto_ir().is_ok(),
        program.lowered_name("fill<VALUE>").ok(),
        program.log().unwrap(),
    )
}

const CUBIN: &[&str] = &["-arch=sm_80", "-DVALUE=1"];

#[test]
fn a_program_gives_only_what_its_last_compilation_made() {
    let steps: [&[&str]; 10] = [
        CUBIN,
        &["-arch=sm_80", "-dlto", "-DVALUE=2", "-w"],
        &["--gpu-architecture", "sm_86", "-DVALUE=3"],
        &["-arch=compute_80", "-DVALUE=4"],
        &["--dlink-time-opt", "-DVALUE=5"],
        &["-arch=sm_80", "--optix-ir", "-DVALUE=6"],
        &["-arch=sm_80"],
        &["\0"],
        &["-no-such"],
        &["-Xptxas="],
    ];
    for release in ["11.8", "12.4", "13.5"] {
        Case::new().real("nvrtc", release).run(|_| {
            let mut used = template();
            for options in steps {
                let mut new = template();
                let [got, expected] = [&mut used, &mut new].map(|program| {
                    (program.compile(options).map_err(|error| error.to_string()), outputs(program))
                });
                assert_eq!(got, expected, "{options:?}");
            }
        });
    }
}

#[test]
fn the_ptx_of_a_failed_compilation_lasts_until_the_next() {
    Case::new().real("nvrtc", "13.0").run(|_| {
        let mut program =
            Program::new(r#"__global__ void run() { asm("oops"); }"#, "run.cu").unwrap();
        program.compile(&["-arch=sm_80"]).unwrap_err();
        assert!(program.ptx().unwrap().as_ptx().unwrap().contains("oops"));
        program.compile(&["\0"]).unwrap_err();
        assert_eq!(program.ptx().unwrap_err().kind(), ErrorKind::InvalidArgument);
    });
}

#[test]
fn a_cancelled_compilation_leaves_nothing() {
    // 12.6 cannot cancel, and so does not compile at all.
    for (release, status) in [("12.6", None), ("13.0", Some(nvrtcResult::NVRTC_ERROR_CANCELLED))] {
        Case::new().real("nvrtc", release).run(|_| {
            let mut program = template();
            program.compile(CUBIN).unwrap();
            let error = program.compile_cancellable(&["-DVALUE=2", "-w"], &AtomicBool::new(true));
            assert_eq!(error.unwrap_err().status(), status);
            let (code, lto_ir, name, log) = outputs(&program);
            assert_eq!((code, lto_ir, name), ([None, None], false, None));
            assert!(!log.contains("unused"), "{log}");
        });
    }
}
