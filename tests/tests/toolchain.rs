//! One binary drives NVRTC, NVVM, nvJitLink and nvFatbin of every major, through the C API alone.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use cuda_api::nvjitlink::{self, nvJitLinkInputType};
use cuda_api::{ErrorKind, Result, libraries, nvfatbin, nvrtc, nvvm};
use cuda_api_tests::Case;

const KERNEL: &CStr = cr#"
    extern "C" __device__ int answer();
    extern "C" __global__ void kernel(int *out) { *out = answer(); }
"#;

/// Fetches a result the way all four libraries give it: its size, then its bytes.
fn fetch(
    size: impl Fn(*mut usize) -> Result<()>,
    get: impl Fn(*mut u8) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut length = 0;
    size(&mut length)?;
    let mut bytes = vec![0; length];
    get(bytes.as_mut_ptr())?;
    Ok(bytes)
}

/// The PTX of [`KERNEL`], from NVRTC.
fn compile() -> Result<CString> {
    let options = [c"-arch=compute_80".as_ptr(), c"-rdc=true".as_ptr()];
    let mut program = null_mut();
    // SAFETY: the strings outlive the program, and the buffer has the size that was asked for.
    unsafe {
        nvrtc::nvrtcCreateProgram(&mut program, KERNEL.as_ptr(), null(), 0, null(), null())?;
        nvrtc::nvrtcCompileProgram(program, 2, options.as_ptr())?;
        let ptx = fetch(
            |size| nvrtc::nvrtcGetPTXSize(program, size),
            |to| nvrtc::nvrtcGetPTX(program, to.cast()),
        )?;
        nvrtc::nvrtcDestroyProgram(&mut program)?;
        Ok(CString::from_vec_with_nul(ptx).unwrap())
    }
}

/// The PTX of the function that [`KERNEL`] calls, from NVVM.
fn lower() -> Result<CString> {
    let [mut major, mut minor] = [0; 2];
    let mut program = null_mut();
    // SAFETY: as in `compile`.
    unsafe {
        nvvm::nvvmIRVersion(&mut major, &mut minor, &mut 0, &mut 0)?;
        let module = format!(
            r#"target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
            target triple = "nvptx64-nvidia-cuda"
            define i32 @answer() {{ ret i32 42 }}
            !nvvmir.version = !{{!0}}
            !0 = !{{i32 {major}, i32 {minor}}}"#
        );
        nvvm::nvvmCreateProgram(&mut program)?;
        nvvm::nvvmAddModuleToProgram(program, module.as_ptr().cast(), module.len(), null())?;
        nvvm::nvvmCompileProgram(program, 1, [c"-arch=compute_80".as_ptr()].as_mut_ptr())?;
        let ptx = fetch(
            |size| nvvm::nvvmGetCompiledResultSize(program, size),
            |to| nvvm::nvvmGetCompiledResult(program, to.cast()),
        )?;
        nvvm::nvvmDestroyProgram(&mut program)?;
        Ok(CString::from_vec_with_nul(ptx).unwrap())
    }
}

fn link(inputs: &[CString]) -> Result<Vec<u8>> {
    let mut linker = null_mut();
    // SAFETY: as in `compile`.
    unsafe {
        nvjitlink::nvJitLinkCreate(&mut linker, 1, [c"-arch=sm_80".as_ptr()].as_mut_ptr())?;
        for ptx in inputs.iter().map(CString::as_bytes_with_nul) {
            let kind = nvJitLinkInputType::NVJITLINK_INPUT_PTX;
            nvjitlink::nvJitLinkAddData(
                linker,
                kind,
                ptx.as_ptr().cast(),
                ptx.len(),
                c"input".as_ptr(),
            )?;
        }
        nvjitlink::nvJitLinkComplete(linker)?;
        let cubin = fetch(
            |size| nvjitlink::nvJitLinkGetLinkedCubinSize(linker, size),
            |to| nvjitlink::nvJitLinkGetLinkedCubin(linker, to.cast()),
        )?;
        nvjitlink::nvJitLinkDestroy(&mut linker)?;
        Ok(cubin)
    }
}

fn bundle(cubin: &[u8]) -> Result<Vec<u8>> {
    let mut builder = null_mut();
    // SAFETY: as in `compile`.
    unsafe {
        nvfatbin::nvFatbinCreate(&mut builder, [c"-compress=false".as_ptr()].as_mut_ptr(), 1)?;
        nvfatbin::nvFatbinAddCubin(
            builder,
            cubin.as_ptr().cast(),
            cubin.len(),
            c"80".as_ptr(),
            c"kernel".as_ptr(),
        )?;
        let fatbin = fetch(
            |size| nvfatbin::nvFatbinSize(builder, size),
            |to| nvfatbin::nvFatbinGet(builder, to.cast()),
        )?;
        nvfatbin::nvFatbinDestroy(&mut builder)?;
        Ok(fatbin)
    }
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// Goes as far as the libraries of `release` reach; the next step must be cleanly unavailable.
fn build_with(release: &str, steps: &[&str]) {
    let case = steps.iter().fold(Case::new(), |case, library| case.real(library, release));
    case.run(|_| {
        let inputs = [compile().unwrap(), lower().unwrap()];
        for ptx in &inputs {
            assert!(contains(ptx.as_bytes(), format!("release {release},").as_bytes()), "{ptx:?}");
        }
        if !steps.contains(&"nvjitlink") {
            return assert_eq!(link(&inputs).unwrap_err().kind(), ErrorKind::LibraryNotFound);
        }
        let cubin = link(&inputs).unwrap();
        assert!(
            cubin.starts_with(b"\x7fELF")
                && contains(&cubin, b".text.kernel")
                && contains(&cubin, b".text.answer")
        );
        if !steps.contains(&"nvfatbin") {
            return assert_eq!(bundle(&cubin).unwrap_err().kind(), ErrorKind::LibraryNotFound);
        }
        let fatbin = bundle(&cubin).unwrap();
        assert!(
            fatbin.starts_with(&0xBA55_ED50_u32.to_le_bytes())
                && contains(&fatbin, b".text.kernel")
        );
    });
}

#[test]
#[ignore = "needs the compiler wheels of every release"]
fn each_release_builds_a_kernel() {
    let packages = cuda_api_pins::packages();
    for release in cuda_api_pins::releases() {
        let mut steps = vec!["nvrtc", "nvvm", "nvjitlink", "nvfatbin"];
        steps.retain(|&library| packages.contains(&(library, release)));
        build_with(release, &steps);
    }
}

#[test]
#[ignore = "needs the compiler wheels of three majors"]
fn libraries_of_three_majors_work_in_one_process() {
    let case = Case::new()
        .real("nvrtc", "11.8")
        .real("nvvm", "12.6")
        .real("nvjitlink", "13.0")
        .real("nvfatbin", "13.5");
    case.run(|_| {
        let cubin = link(&[compile().unwrap(), lower().unwrap()]).unwrap();
        assert!(contains(&bundle(&cubin).unwrap(), b".text.answer"));
    });
}

#[test]
#[ignore = "needs the compiler wheels of CUDA 12.0"]
fn nvjitlink_12_0_links_through_its_numbered_symbols() {
    Case::new().real("nvrtc", "12.0").real("nvvm", "12.0").real("nvjitlink", "12.0").run(|_| {
        assert!(!libraries::NVJITLINK.load().unwrap().exports().has("nvJitLinkCreate"));
        assert!(contains(&link(&[compile().unwrap(), lower().unwrap()]).unwrap(), b".text.answer"));

        // SAFETY: it writes two integers.
        let error = unsafe { nvjitlink::nvJitLinkVersion(&mut 0, &mut 0) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnsupportedVersion, "{error}");
        // It has no function for error texts, so the name is ours.
        let mut options = [c"-unknown".as_ptr()];
        // SAFETY: it reads one option and writes one handle.
        let error = unsafe { nvjitlink::nvJitLinkCreate(&mut null_mut(), 1, options.as_mut_ptr()) }
            .unwrap_err();
        assert!(error.to_string().contains("NVJITLINK_ERROR_UNRECOGNIZED_OPTION (1)"), "{error}");
    });
}

#[test]
#[ignore = "needs the NVRTC wheels of CUDA 12 and 13"]
fn nvrtc_get_nvvm_ended_with_cuda_12() {
    // SAFETY: a null program is refused before anything is written.
    let get = || unsafe { nvrtc::nvrtcGetNVVM(null_mut(), &mut 0) }.unwrap_err();
    Case::new().real("nvrtc", "12.9").run(|_| assert_eq!(get().kind(), ErrorKind::Status));
    Case::new().real("nvrtc", "13.0").run(|_| {
        let error = get();
        assert_eq!(error.kind(), ErrorKind::UnsupportedVersion);
        assert!(error.to_string().starts_with("nvrtcGetNVVM ended with CUDA 12"), "{error}");
    });
}
