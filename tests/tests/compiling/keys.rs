//! What the cache's key covers, and what is not cached.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::SystemTime;

use cuda_api::nvrtc::{Compiler, FeatureSet};
use cuda_api_tests::Case;
use cuda_api_tests::wheels::{SITE_PACKAGES, WITH_HEADERS};
use tempfile::TempDir;

use crate::cache::{cached, is_hit};
use crate::{KERNEL, assert_holds, files, machine, storing};

#[test]
fn each_input_has_an_entry_of_its_own() {
    machine().run(|root| {
        root.write("include/unused.h", "");
        let for_machine = |major| Compiler::for_architecture(major, 0).cache_directory("cache");
        let compilers = [
            cached(),
            for_machine(8),
            for_machine(9),
            for_machine(9).feature_set(FeatureSet::Architecture),
            for_machine(9).option("-dlto"),
            cached().options(["--use_fast_math", "-Xptxas", "-O2", "-U", "A"]),
            cached().define("A", 1),
            cached().define("A", 2),
            cached().header("ab", "c"),
            cached().header("a", "bc"),
            cached().file_name("other.cu"),
            cached().include_directory("include"),
        ];
        for compiler in &compilers {
            assert!(!is_hit(compiler, KERNEL) && is_hit(compiler, KERNEL), "{compiler:?}");
        }
        cached().compile("").unwrap();
        cached().compile_with_names(KERNEL, &["run"]).unwrap();
        assert_eq!(files("cache").len(), compilers.len() + 2);
    });
}

#[test]
fn a_change_in_an_include_directory_is_seen() {
    machine().run(|root| {
        let source = storing("#include \"outer.h\"", "VALUE");
        root.write("first/unused.h", "#ifdef __has_include // include <../x>\n#endif");
        root.write("second/outer.h", "#include \"deep/inner.h\"");
        root.write("elsewhere/inner.h", "#define VALUE 1111");
        symlink("../elsewhere", "second/deep").unwrap();
        let compiler = cached().include_directory("first").options(["-I", "second"]);
        assert_holds(compiler.compile(&source), "1111");
        assert!(is_hit(&compiler, &source));

        // Neither its size nor its time gives the change away.
        let modified = fs::metadata("elsewhere/inner.h").unwrap().modified().unwrap();
        let inner = root.write("elsewhere/inner.h", "#define VALUE 2222");
        File::open(inner).unwrap().set_modified(modified).unwrap();
        assert_holds(compiler.compile(&source), "2222");
        root.write("first/outer.h", "#define VALUE 3333");
        assert_holds(compiler.compile(&source), "3333");
        root.write("outer.h", "#define VALUE 4444");
        assert_holds(compiler.compile(&source), "4444");

        let beside = compiler.file_name("second/run.cu");
        assert_holds(beside.compile(&source), "2222");
        assert!(is_hit(&beside, &source));
    });
}

#[test]
fn debug_information_keeps_working_directories_apart() {
    machine().run(|root| {
        let compiler = cached().cache_directory(root.path("cache")).option("-lineinfo");
        for directory in ["one", "other"] {
            fs::create_dir(root.path(directory)).unwrap();
            env::set_current_dir(root.path(directory)).unwrap();
            assert_holds(compiler.compile(KERNEL), &format!("{directory}/source.cu"));
        }
        assert_eq!(files(root.path("cache")).len(), 2);
    });
}

#[test]
fn another_nvrtc_does_not_get_the_same_code() {
    let shared = TempDir::new().unwrap();
    for release in ["12.4", "13.0"] {
        Case::new()
            .real("nvrtc", release)
            .env("CUDA_API_KERNEL_CACHE", shared.path())
            .run(|_| assert_holds(crate::for_ptx().compile(KERNEL), &format!("release {release}")));
    }
    assert_eq!(files(&shared).len(), 2);
}

#[test]
fn an_update_of_cudas_headers_is_seen() {
    Case::new().wheels(WITH_HEADERS, "13.0").run(|root| {
        let replace = |name: &str, text: &str| {
            let path = root.path(format!("{SITE_PACKAGES}/nvidia/cu13/include/{name}"));
            // It is a link into the pinned wheel, which must stay as it is.
            fs::remove_file(&path).unwrap();
            fs::write(&path, text).unwrap();
            File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        };
        let source = storing("#include <cuda_fp16.h>", "1");
        assert!(!is_hit(&cached(), &source) && is_hit(&cached(), &source));
        for (name, text) in [
            ("cuda_fp16.h", ""),
            ("cuda_runtime_api.h", "#define CUDART_VERSION 13010"),
            ("cuda_runtime_api.h", "#define CUDART_VERSION 13020"),
        ] {
            replace(name, text);
            assert!(!is_hit(&cached(), &source), "{text}");
        }
    });
}

#[test]
fn what_a_key_cannot_cover_is_not_cached() {
    machine().run(|root| {
        let absolute = root.write("here.h", "").display().to_string();
        root.write("below/beside.h", "");
        root.write("plain/unused.h", "");
        root.write("climbing/up.h", "#include \"../here.h\"");
        File::create(root.place("large/data")).unwrap().set_len(65 << 20).unwrap();
        assert!(Command::new("mkfifo").arg(root.place("odd/pipe")).status().unwrap().success());
        symlink(".", root.place("endless/again")).unwrap();

        let sources = [
            &*format!("#include <{absolute}>"),
            &format!("/**/ # /*\n*/ inc\\\r\nlude /**/ <{absolute}>"),
            &format!("%:include <{absolute}>"),
            &format!("#if __has_include(<{absolute}>)\n#endif"),
            "#include <../here.h>",
            "#include \"here.h\"",
            "#define NAME <unused.h>\n#include NAME",
            "#define HAS __has_include",
            "__device__ char built[] = __TIME__;",
        ];
        let compilers = [
            cached().file_name("below/run.cu").header("below/a.h", "#include \"beside.h\""),
            cached().define("BUILT", "__DATE__"),
            cached().option("--pre-include=here.h"),
            cached().option("--time=times.csv"),
            cached().option("-Xptxas=-v,--options-file=here.h"),
            cached().include_directory("absent"),
            cached().include_directory("climbing"),
            cached().include_directory("large"),
            cached().include_directory("odd"),
            cached().include_directory("endless"),
        ];
        let sources = sources.map(|source| (cached().include_directory("plain"), source));
        for (compiler, source) in sources.into_iter().chain(compilers.map(|it| (it, KERNEL))) {
            compiler.compile(source).unwrap();
            assert!(files("cache").is_empty(), "{source} with {compiler:?}");
        }
    });
}
