//! The cache's directory, and what can happen to it.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use cuda_api::ErrorKind;
use cuda_api::nvrtc::Compiler;
use cuda_api_tests::Root;
use tempfile::TempDir;

use crate::{KERNEL, assert_holds, assert_says, files, for_ptx, machine, storing};

const VARIABLE: &str = "CUDA_API_KERNEL_CACHE";
const NOBODY: u32 = 65534;

pub(crate) fn cached() -> Compiler {
    for_ptx().cache_directory("cache")
}

/// Compiles, and tells whether an entry in `cache` served: it is then touched, but not replaced.
pub(crate) fn is_hit(compiler: &Compiler, source: &str) -> bool {
    let entries = files("cache");
    entries.iter().for_each(|entry| set_age(entry, 60));
    let state = |entry: &PathBuf| fs::metadata(entry).map(|it| (it.ino(), it.mtime())).unwrap();
    let before = Vec::from_iter(entries.iter().map(state));
    compiler.compile(source).unwrap();
    entries.iter().map(state).zip(before).any(|(now, was)| now.0 == was.0 && now.1 > was.1)
}

fn set_age(file: &Path, seconds: u64) {
    let modified = SystemTime::now() - Duration::from_secs(seconds);
    File::open(file).unwrap().set_modified(modified).unwrap();
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn is_root() -> bool {
    // SAFETY: it has no preconditions.
    unsafe { libc::geteuid() == 0 }
}

/// Stops this process's writes partway through an entry, by a signal or with an error.
fn limit_files(on_excess: libc::sighandler_t) {
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the pointers are valid, and the disposition is no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, on_excess);
        assert_eq!(libc::setrlimit(libc::RLIMIT_CORE, &limit(0)), 0);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit(300)), 0);
    }
}

#[test]
fn another_process_gets_the_code_and_the_names_without_compiling() {
    let source = "template <class T> __global__ void scale(T *x) { *x *= 2; }";
    let shared = TempDir::new().unwrap();
    let compile = || -> cuda_api::Result<_> {
        let compiler = Compiler::for_architecture(9, 0);
        let (code, names) = compiler.compile_with_names(source, &["scale<int>", "scale<float>"])?;
        assert_eq!(names, ["_Z5scaleIiEvPT_", "_Z5scaleIfEvPT_"]);
        Ok(code)
    };
    let case =
        || machine().env(VARIABLE, shared.path()).env("EXPECTED", shared.path().join("code"));
    let expected = || std::env::var("EXPECTED").unwrap();
    case().run_silently(|_| fs::write(expected(), compile().unwrap().as_bytes()).unwrap());
    // Compiling needs a thread.
    let no_threads = "int pthread_create() { return EAGAIN; }";
    case().variable("LD_PRELOAD", |root| root.fake("no_threads.so", no_threads)).run(|_| {
        assert_eq!(compile().unwrap().as_bytes(), fs::read(expected()).unwrap());
        assert_says(for_ptx().compile(KERNEL), "cannot start a thread");
    });
}

#[test]
fn the_environment_gives_the_directory_unless_the_code_does() {
    let home = || machine().path("HOME", "home");
    let uses = |directory: &str| {
        for_ptx().without_cache().compile(KERNEL).unwrap();
        assert!(!Path::new(directory).exists());
        for_ptx().compile(KERNEL).unwrap();
        assert_eq!(files(directory).len(), 1);
        assert_eq!(fs::metadata(directory).unwrap().mode() & 0o777, 0o700);
    };
    home().env("XDG_CACHE_HOME", "relative").run(|_| uses("home/.cache/cuda-api/kernels"));
    home().path("XDG_CACHE_HOME", "xdg").run(|_| uses("xdg/cuda-api/kernels"));
    home().path(VARIABLE, "named").run(|_| uses("named"));
    home().env(VARIABLE, "off").run(|_| {
        assert!(!is_hit(&cached(), KERNEL) && is_hit(&cached(), KERNEL));
        for_ptx().compile(KERNEL).unwrap();
        assert!(!Path::new("home").exists() && !Path::new("off").exists());
    });
    home().env(VARIABLE, "0").run(|_| assert_says(for_ptx().compile(KERNEL), VARIABLE));
}

#[test]
fn a_damaged_entry_is_replaced() {
    machine().run_silently(|_| {
        cached().compile("").unwrap();
        let of_another_key = fs::read(&files("cache")[0]).unwrap();
        fs::remove_dir_all("cache").unwrap();
        let code = cached().compile(KERNEL).unwrap();
        let entry = &files("cache")[0];
        let whole = fs::read(entry).unwrap();
        assert!(whole.starts_with(b"cuda-api\x01\0\0\0"));

        let flipped = [0, 8, 12, 44, 51, whole.len() / 2, whole.len() - 1].map(|place| {
            let mut bytes = whole.clone();
            bytes[place] ^= 0x40;
            bytes
        });
        let cut = [0, 20, whole.len() - 1].map(|length| whole[..length].to_vec());
        let others = [of_another_key, vec![0; whole.len()], [&whole[..], b"more"].concat()];
        let recovers = || {
            assert_eq!(cached().compile(KERNEL).unwrap(), code);
            assert!(fs::symlink_metadata(entry).unwrap().is_file());
            assert_eq!(fs::read(entry).unwrap(), whole);
        };
        for damaged in flipped.into_iter().chain(cut).chain(others) {
            fs::write(entry, damaged).unwrap();
            recovers();
        }
        File::create(entry).unwrap().set_len(1 << 40).unwrap();
        recovers();
        fs::remove_file(entry).unwrap();
        assert!(Command::new("mkfifo").arg(entry).status().unwrap().success());
        recovers();
    });
}

#[test]
fn a_killed_writer_leaves_only_a_file_that_is_cleared_away() {
    let shared = TempDir::new().unwrap();
    let case = || machine().env(VARIABLE, shared.path());
    case().run_to_its_death("", |_| {
        limit_files(libc::SIG_DFL);
        for_ptx().compile(KERNEL).unwrap();
    });
    case().run(|_| {
        let directory = std::env::var(VARIABLE).unwrap();
        let [partial] = &files(&directory)[..] else { panic!("the writer left no one file") };
        assert_eq!(fs::metadata(partial).unwrap().len(), 300);
        assert_holds(for_ptx().compile(KERNEL), ".entry run");
        assert!(partial.exists(), "its writer might still be at work");
        set_age(partial, 2 * 60 * 60);
        for_ptx().compile("").unwrap();
        assert!(!partial.exists() && files(&directory).len() == 2);
    });
}

#[test]
fn a_directory_that_takes_no_entry_only_costs_a_compilation() {
    machine().run_silently(|root| {
        let below_a_file = root.write("file", "").join("cache");
        assert_holds(for_ptx().cache_directory(below_a_file).compile(KERNEL), ".entry run");

        // As on a full disk.
        limit_files(libc::SIG_IGN);
        assert_holds(cached().compile(KERNEL), ".entry run");
        assert!(files("cache").is_empty());
    });
    machine().run_silently(|root| {
        let code = cached().compile(KERNEL).unwrap();
        set_mode(root.path(""), 0o755);
        set_mode("cache", 0o555);
        let was_root = is_root();
        // SAFETY: it has no preconditions.
        let become_user = |user| assert!(!was_root || unsafe { libc::seteuid(user) } == 0);
        become_user(NOBODY);
        assert_eq!(cached().compile(KERNEL).unwrap(), code);
        assert_holds(cached().compile(&storing("", "4321")), "4321");
        become_user(0);
        assert_eq!(files("cache").len(), 1);
        set_mode("cache", 0o755);
    });
}

#[test]
fn what_other_users_can_write_is_refused() {
    machine().path("XDG_CACHE_HOME", "xdg").run(|root| {
        cached().compile(KERNEL).unwrap();
        set_mode(&files("cache")[0], 0o666);
        assert!(!is_hit(&cached(), KERNEL) && is_hit(&cached(), KERNEL));

        for mode in [0o775, 0o757, 0o1777] {
            set_mode("cache", mode);
            assert_eq!(cached().compile(KERNEL).unwrap_err().kind(), ErrorKind::InvalidArgument);
            assert_says(cached().compile(KERNEL), "the cache directory cache: it must belong");
        }
        symlink(root.path("cache"), root.place("xdg/cuda-api/kernels")).unwrap();
        for_ptx().compile("").unwrap();
        assert_eq!(files("cache").len(), 1);
        set_mode("cache", 0o755);
        // Only root can give a directory away.
        if is_root() {
            chown("cache", Some(NOBODY), None).unwrap();
            assert_says(cached().compile(KERNEL), "other users");
        }
    });
}

#[test]
fn the_entries_that_were_unused_for_longest_make_room() {
    machine().run(|root| {
        let source = |number: u32| storing("", &number.to_string());
        let add = |number, age| {
            let before = files("cache");
            cached().compile(&source(number)).unwrap();
            let entry = files("cache").into_iter().find(|file| !before.contains(file)).unwrap();
            set_age(&entry, age);
            entry
        };
        let [used_again, unused] = [add(1001, 300), add(1002, 200)];
        let size = fs::metadata(&unused).unwrap().len();

        let name = |digit: &str| format!("cache/{}.kernel", digit.repeat(64));
        let mut foreign = Vec::from(
            ["cache/notes.kernel", "cache/.tmp1", "outside"]
                .map(|name| root.write(name, "cuda-api")),
        );
        foreign.push(root.write(name("a"), "someone else's"));
        foreign.push(root.write(name("b") + ".backup", "cuda-api"));
        foreign.push(root.write(name("c") + "/" + &name("c"), "cuda-api"));
        symlink("../outside", name("d")).unwrap();
        foreign.push(name("d").into());
        foreign.iter().for_each(|file| set_age(file, 9000));

        let limited = cached().cache_limit(2 * size);
        limited.compile(&source(1001)).unwrap();
        limited.compile(&source(1003)).unwrap();
        assert!(used_again.exists() && !unused.exists());
        assert!(foreign.iter().all(|file| file.exists()));

        let before = files("cache");
        cached().cache_limit(size - 1).compile(&source(1004)).unwrap();
        assert_eq!(files("cache"), before);
    });
}

#[test]
fn the_number_of_entries_is_limited_too() {
    machine().run(|root| {
        cached().compile("").unwrap();
        let entry = root.write("entry", "cuda-api");
        set_age(&entry, 60);
        for number in 0..10_000 {
            fs::hard_link(&entry, format!("cache/{number:064x}.kernel")).unwrap();
        }
        cached().compile(KERNEL).unwrap();
        assert_eq!(files("cache").len(), 10_000);
    });
}

#[test]
fn processes_share_a_directory_while_they_evict() {
    let shared = TempDir::new().unwrap();
    let work = |_: &Root| {
        for number in (0..16).map(|turn| (1000 + turn / 2 % 4).to_string()) {
            assert_holds(for_ptx().cache_limit(2000).compile(&storing("", &number)), &number);
        }
    };
    thread::scope(|scope| {
        let runs = [(); 3].map(|()| {
            let case = machine().env(VARIABLE, shared.path());
            // A case finds its test by the thread's name.
            let builder = thread::Builder::new().name(thread::current().name().unwrap().into());
            builder.spawn_scoped(scope, || case.run_silently(work)).unwrap()
        });
        runs.into_iter().for_each(|run| run.join().unwrap());
    });
    let sizes = files(&shared).into_iter().map(|file| fs::metadata(file).unwrap().len());
    assert!((1..=2000).contains(&sizes.sum::<u64>()));
}
