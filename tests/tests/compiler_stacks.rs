//! Deeply nested source does not overflow the stack of the thread that compiles it.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::thread;

use cuda_api::nvjitlink::Linker;
use cuda_api::nvrtc::{self, Program};
use cuda_api::{ErrorKind, Result, nvvm};
use cuda_api_tests::Case;

const LIMIT: usize = 10_000;

fn on_small_stack(body: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, body).unwrap();
    });
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

/// Its body's brace is one level more than `expression` has.
fn kernel(expression: &str) -> String {
    format!("extern \"C\" __global__ void run(int *x, int a) {{ *x = {expression}; }}")
}

fn assert_too_deep<T: std::fmt::Debug>(result: Result<T>, name: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().starts_with(&format!("`{name}` nests brackets more than {LIMIT}")));
}

#[test]
fn nvrtc_compiles_up_to_the_limit() {
    for release in ["11.8", "13.0", "13.5"] {
        Case::new().real("nvrtc", release).run(|_| {
            let sources = [
                kernel(&nest("(a + ", "a", ")", LIMIT - 1)),
                kernel(&nest("~", "a", "", LIMIT)),
                format!("#define P(x) (((((x)))))\n{}", kernel(&nest("P(", "a", ")", 400))),
            ];
            on_small_stack(|| {
                for source in sources {
                    let ptx = nvrtc::compile_ptx(&source, &[]).unwrap();
                    assert!(ptx.as_ptx().unwrap().contains(".entry run"));
                }
            });
        });
    }
}

#[test]
fn nvrtc_refuses_deeper_brackets_in_code_only() {
    Case::new().real("nvrtc", "13.0").run(|_| {
        let deep = kernel(&nest("(", "a", ")", LIMIT));
        assert_too_deep(Program::new(&deep, "deep.cu"), "deep.cu");
        assert_too_deep(Program::with_headers("", "a.cu", &[("deep.h", &deep)]), "deep.h");
        assert_too_deep(Program::new("", "a.cu").unwrap().add_name_expression(&deep), "expression");

        let line =
            "static_assert(('(' != '\"') + sizeof \"\\\"(\" + (1'000), R\"(\"(()\"); /* ( */ // (\n";
        let source = line.repeat(LIMIT + 1) + &kernel("a");
        assert!(nvrtc::compile_ptx(&source, &[]).unwrap().as_ptx().unwrap().contains(".entry run"));
    });
}

#[test]
fn no_comment_or_literal_hides_the_cpp_after_it() {
    Case::new().real("nvrtc", "13.0").run(|_| {
        for before in [
            "auto text = R\"x(\n)\" files/*.txt\n)x\";\n",
            "// C:\\data\\\n or data/*.txt\n",
            "// a space continues nothing \\ \n",
            "// a carriage return ends nothing\r /*\n",
            "auto text = \"see \\\r\n data/*.txt\";\n",
            "/* a *\\\n/",
            "int tag = 'a/*b', quote = '\\'';",
            "int thousand = 1'000;",
            "double eighth = 0x0.2a'bp0;",
            "#if 0\nit's left out\n#endif\n",
        ] {
            let source = |depth| before.to_owned() + &kernel(&nest("(", "a", ")", depth));
            let ptx = nvrtc::compile_ptx(&source(1), &["-default-device"]).unwrap();
            assert!(ptx.as_ptx().unwrap().contains(".entry run"), "{before}");
            assert_too_deep(Program::new(&source(LIMIT), before), before);
        }
        // NVRTC reports this delimiter, and goes on.
        let source = format!("R\"x y(\n)\" /*\n)x y\";{}", nest("(", "a", ")", LIMIT + 1));
        assert_too_deep(Program::new(&source, "raw.cu"), "raw.cu");
    });
}

/// A module with a type that nests `depth` deep, right after the text `before`.
fn nvvm_program(before: &str, depth: usize) -> Result<nvvm::Program> {
    let ir = format!(
        "target triple = \"nvptx64-nvidia-cuda\"\n\
         target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"\n\
         {before}@deep = addrspace(1) global {} zeroinitializer\n\
         !nvvmir.version = !{{!0}}\n!0 = !{{i32 2, i32 0}}\n",
        nest("{", "i8", "}", depth),
    );
    let mut program = nvvm::Program::new()?;
    program.add(&ir, "deep.ll").map(|()| program)
}

#[test]
fn no_comment_or_string_hides_the_ir_after_it() {
    Case::new().real("nvvm", "13.0").run(|_| {
        for before in [
            "@R = addrspace(1) global i8 0\n@p = addrspace(1) global i8 addrspace(1)* @R\"(\"\n",
            "!1 = !{!\"ends with \\\"}",
            "!1 = !{!\"two\nlines /*\"}",
            "; ends at a carriage return\r",
        ] {
            let ptx = nvvm_program(before, 1).unwrap().compile(&[]).unwrap();
            assert!(ptx.as_ptx().unwrap().contains("deep"), "{before}");
            assert_too_deep(nvvm_program(before, LIMIT + 1), "deep.ll");
        }
    });
}

#[test]
fn nvvm_and_nvjitlink_take_deep_types() {
    Case::new().real("nvvm", "13.0").real("nvjitlink", "13.0").run(|_| {
        let program = |depth| nvvm_program("; (\n", depth);
        assert_too_deep(program(LIMIT + 1), "deep.ll");
        on_small_stack(|| {
            let ir = program(LIMIT).unwrap().compile(&["-gen-lto"]).unwrap();
            let mut linker = Linker::new(&["-arch=sm_80", "-lto"]).unwrap();
            linker.add(&ir, "deep").unwrap();
            assert!(linker.link().unwrap().cubin().unwrap().as_bytes().starts_with(b"\x7fELF"));
        });
    });
}

#[test]
fn a_thread_that_cannot_start_is_an_error() {
    let no_threads = "int pthread_create(void *thread, void *attributes, void *start, void *argument) { return EAGAIN; }";
    Case::new()
        .real("nvrtc", "13.0")
        .variable("LD_PRELOAD", |root| root.fake("no_threads.so", no_threads))
        .run(|_| {
            let error = nvrtc::compile_ptx("", &[]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Io);
            assert!(error.to_string().starts_with("cannot start a thread with 256 MiB of stack"));
        });
}

#[test]
#[cfg(feature = "tracing")]
fn a_compilation_reaches_the_subscriber_of_its_caller() {
    use std::fs::{self, File};

    use tracing_subscriber::prelude::*;

    Case::new().real("nvrtc", "13.0").run(|root| {
        let layer = tracing_subscriber::fmt::layer().with_writer(File::create("log").unwrap());
        let _default = tracing_subscriber::registry().with(layer).set_default();
        nvrtc::compile_ptx("", &[]).unwrap();
        let log = fs::read_to_string(root.path("log")).unwrap();
        assert!(log.contains("function=\"nvrtcCompileProgram\""), "{log}");
    });
}
