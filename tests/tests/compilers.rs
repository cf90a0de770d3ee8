//! The Rust API of NVRTC, nvJitLink, NVVM and nvFatbin, on the real libraries.

use cuda_api::nvjitlink::Linker;
use cuda_api::nvrtc::{self, Program, nvrtcResult};
use cuda_api::{CodeKind, DeviceCode, ErrorKind, nvfatbin, nvvm};
use cuda_api_tests::Case;

const CALLER: &str = r#"extern __device__ int twice(int); extern "C" __global__ void run(int *x) { *x = twice(*x); }"#;
const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }";

fn compiled(source: &str, options: &[&str]) -> Program {
    let mut program = Program::new(source, "unit.cu").unwrap();
    program.compile(options).unwrap();
    program
}

fn is_elf(code: &DeviceCode) -> bool {
    code.kind() == CodeKind::Cubin && code.as_bytes().starts_with(b"\x7fELF")
}

#[test]
fn nvrtc_compiles_on_each_major() {
    for release in ["11.8", "12.0", "13.0"] {
        Case::new().real("nvrtc", release).run_silently(|_| {
            assert_eq!(nvrtc::version().unwrap().to_string(), release);
            assert!(nvrtc::supported_architectures().unwrap().contains(&80));

            let source = "#include <value.h>\ntemplate <int N> __global__ void fill(int *x) { int unused; *x = N + VALUE + MORE; }";
            let mut program = Program::with_headers(source, "fill.cu", &[("value.h", "#define VALUE 1000")]).unwrap();
            assert_eq!(program.ptx().unwrap_err().kind(), ErrorKind::InvalidArgument);
            program.add_name_expression("fill<3>").unwrap();
            program.compile(&["-arch=sm_80", "-DMORE=230"]).unwrap();
            assert_eq!(program.lowered_name("fill<3>").unwrap(), "_Z4fillILi3EEvPi");
            let ptx = program.ptx().unwrap();
            assert!(ptx.as_ptx().is_some_and(|text| text.contains("1233") && !text.contains('\0')));
            assert!(is_elf(&program.cubin().unwrap()) && program.log().unwrap().contains("unused"));

            let error = compiled(CALLEE, &["-arch=compute_80"]).cubin().unwrap_err();
            assert_eq!(error.to_string(), "no Cubin was generated: compile for a real architecture, as with -arch=sm_80");
        });
    }
}

#[test]
fn a_compile_error_carries_the_log() {
    Case::new().real("nvrtc", "12.0").run(|_| {
        let error = nvrtc::compile_ptx("__global__ void f() { oops; }", &[]).unwrap_err();
        assert_eq!(error.status(), Some(nvrtcResult::NVRTC_ERROR_COMPILATION));
        assert_eq!(error.clone().with_log("\n").log(), error.log());
        assert!(error.log().unwrap().contains("source.cu(1): error: identifier \"oops\""));
        assert!(
            error
                .to_string()
                .starts_with("nvrtcCompileProgram failed: NVRTC_ERROR_COMPILATION (6)\nsource.cu")
        );
        assert!(
            nvrtc::compile_ptx("", &["--no-such"])
                .unwrap_err()
                .log()
                .unwrap()
                .contains("--no-such")
        );
    });
}

#[test]
fn ptx_text_is_never_mistaken_for_a_binary() {
    assert_eq!(DeviceCode::from_ptx("\u{feff}// x\0").unwrap().as_ptx(), Some("// x"));
    for text in ["", "\x7fELF", "!<arch>\n", ".version\0 8"] {
        assert_eq!(DeviceCode::from_ptx(text).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

fn links(release: &str) {
    Case::new().real("nvrtc", release).real("nvjitlink", release).run(|_| {
        let link = |options: &[&str], inputs: &[&DeviceCode]| {
            let mut linker = Linker::new(options)?;
            inputs.iter().try_for_each(|input| linker.add(input, "input"))?;
            linker.link()
        };
        let [caller, callee] =
            [CALLER, CALLEE].map(|source| compiled(source, &["-rdc=true", "-arch=sm_80"]));
        let (caller, callee) = (caller.ptx().unwrap(), callee.cubin().unwrap());
        assert!(is_elf(&link(&["-arch=sm_80"], &[&caller, &callee]).unwrap().cubin().unwrap()));

        let [first, second] = [CALLER, CALLEE]
            .map(|source| compiled(source, &["-rdc=true", "-dlto"]).lto_ir().unwrap());
        let optimised =
            link(&["-arch=sm_80", "-lto", "-ptx"], &[&first, &second]).unwrap().ptx().unwrap();
        assert!(
            optimised
                .as_ptx()
                .is_some_and(|text| text.contains(".entry run") && !text.contains("call.uni"))
        );

        let undefined =
            link(&["-arch=sm_80"], &[&caller]).and_then(|linked| linked.cubin()).unwrap_err();
        // 12.0 prints the symbol's name, and logs only that it failed.
        let expected = if release == "12.0" { "ERROR" } else { "twice" };
        assert!(undefined.log().is_some_and(|log| log.contains(expected)), "{undefined}");
        // NVRTC copies inline assembly into PTX without parsing it.
        for assembly in ["oops", "oops;", "}}} .version", "@"] {
            let source = format!(r#"__global__ void run() {{ asm volatile("{assembly}"); }}"#);
            let ptx = nvrtc::compile_ptx(&source, &["-arch=compute_80"]).unwrap();
            assert!(link(&["-arch=sm_80"], &[&ptx]).and_then(|linked| linked.cubin()).is_err());
        }
        assert_eq!(Linker::new(&["-arch=sm_80", "-no-such"]).unwrap_err().code(), Some(1));
        assert!(
            link(&["-arch=sm_80"], &[&DeviceCode::from_ptx("// not PTX\nat all").unwrap()])
                .is_err()
        );
    });
}

#[test]
fn nvjitlink_12_0_links() {
    links("12.0");
}

#[test]
fn nvjitlink_13_links() {
    links("13.0");
}

#[test]
fn nvvm_compiles_and_explains() {
    Case::new().real("nvvm", "12.0").run(|_| {
        let version = nvvm::ir_version().unwrap();
        let compile = |body: &str, options: &[&str]| {
            let ir = format!(
                "target triple = \"nvptx64-nvidia-cuda\"\n\
                 target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"\n\
                 define i32 @answer() {{ {body} }}\n!nvvmir.version = !{{!0}}\n!0 = !{{i32 {}, i32 {}}}\n",
                version.major, version.minor,
            );
            let mut program = nvvm::Program::new()?;
            program.add(&ir, "answer.ll")?;
            program.compile(options)
        };
        assert!(compile("ret i32 4242", &[]).unwrap().as_ptx().unwrap().contains("4242"));
        assert_eq!(compile("ret i32 4242", &["-gen-lto"]).unwrap().kind(), CodeKind::LtoIr);
        assert!(compile("ret i32 %oops", &[]).unwrap_err().log().unwrap().contains("oops"));
        assert!(nvvm::Program::new().unwrap().compile(&[]).is_err());
    });
}

#[test]
fn nvfatbin_packs() {
    Case::new().real("nvrtc", "13.0").real("nvfatbin", "13.0").run(|_| {
        let program = compiled(r#"extern "C" __global__ void run() {}"#, &["-arch=sm_80"]);
        let mut builder = nvfatbin::Builder::new(&["-compress=false"]).unwrap();
        builder.add(&program.ptx().unwrap(), "80", "text").unwrap();
        builder.add(&program.cubin().unwrap(), "80", "binary").unwrap();
        assert_eq!(
            builder.add(&program.cubin().unwrap(), "90", "mislabelled").unwrap_err().kind(),
            ErrorKind::Status
        );
        let fatbin = builder.build().unwrap();
        assert!(fatbin.as_bytes().starts_with(&0xBA55_ED50_u32.to_le_bytes()));
        assert!(fatbin.as_bytes().len() > program.cubin().unwrap().as_bytes().len());
        assert_eq!(nvfatbin::Builder::new(&["-no-such"]).unwrap_err().kind(), ErrorKind::Status);
    });
}
