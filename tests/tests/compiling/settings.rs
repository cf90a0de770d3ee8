//! What a `Compiler` passes on to NVRTC.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::os::unix::ffi::OsStrExt;

use cuda_api::nvrtc::Compiler;
use cuda_api::{CodeKind, ErrorKind};
use cuda_api_tests::Case;

use crate::{KERNEL, assert_holds, assert_says, for_ptx, machine, storing};

#[test]
fn each_setting_reaches_the_compiler() {
    machine().run_silently(|root| {
        root.write("first dir/disk.h", "#define DISK 200");
        root.write("second/disk.h", "#error shadowed");
        let compiler = for_ptx()
            .define("DEFINED", "1000 + 3000")
            .options(["-D", "OPTION=30"])
            .include_directory("first dir")
            .include_directory("second")
            .header("memory.h", "#error replaced")
            .header("memory.h", "#define MEMORY 1")
            .file_name("mine.cu");
        let includes = "#include <disk.h>\n#include <memory.h>";
        assert_holds(
            compiler.compile(&storing(includes, "DEFINED + DISK + OPTION + MEMORY")),
            "4231",
        );
        assert_says(compiler.compile("oops"), "mine.cu(1)");

        let for_linking = Compiler::for_architecture(8, 0).option("-dlto");
        assert_eq!(for_linking.compile(KERNEL).unwrap().kind(), CodeKind::LtoIr);
    });
}

#[test]
fn lowered_names_come_back_in_order() {
    machine().run(|_| {
        let source =
            "__device__ int count; template <class T> __global__ void scale(T *x) { *x *= 2; }";
        let expressions = ["scale<int>", "&count", "scale<float>", "scale<int>"];
        let (code, names) = for_ptx().compile_with_names(source, &expressions).unwrap();
        assert_eq!(names, ["_Z5scaleIiEvPT_", "count", "_Z5scaleIfEvPT_", "_Z5scaleIiEvPT_"]);
        assert_holds(Ok(code), ".entry _Z5scaleIfEvPT_");
        assert_says(for_ptx().compile_with_names(source, &["absent<int>"]), "absent");
    });
}

#[test]
fn a_bad_setting_is_named() {
    machine().run(|_| {
        for (compiler, expected) in [
            (for_ptx().option("-arch=sm_90"), "`-arch=sm_90`: it takes the architecture from"),
            (for_ptx().option("--optix-ir"), "use a `Program`"),
            (for_ptx().option("-Xptxas="), "has no value"),
            (for_ptx().include_directory(OsStr::from_bytes(b"\xff")), "is not UTF-8"),
            (for_ptx().define("A", "\0"), "NUL"),
        ] {
            let result = compiler.compile(KERNEL);
            assert_eq!(result.clone().unwrap_err().kind(), ErrorKind::InvalidArgument);
            assert_says(result, expected);
        }
    });
}

#[test]
fn without_nvrtc_only_compiling_fails() {
    fn shared(compiler: impl Clone + Debug + Send + Sync) -> String {
        format!("{compiler:?}")
    }
    Case::new().run(|_| {
        assert!(shared(for_ptx()).starts_with("Compiler"));
        assert_eq!(for_ptx().compile(KERNEL).unwrap_err().kind(), ErrorKind::LibraryNotFound);
    });
}
