//! The real library, with host memory.

use std::fs;

use super::*;

fn real(release: &str) -> Case {
    Case::new()
        .real("cufile", release)
        .variable("LD_PRELOAD", |root| root.fake("shim.so", fakes::PROC_MODULES))
}

#[test]
fn real_cufile_ends_a_batch_whose_requests_move_nothing() {
    for release in ["13.1", "13.5"] {
        real(release).run(|_| {
            let temporary = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
            fs::write(&temporary, [7; 10]).unwrap();
            let file =
                File::register(&Driver::open().unwrap(), temporary.reopen().unwrap()).unwrap();
            let read = |len, offset| Request::read(&file, vec![0_u8; 8], ..len, offset).unwrap();
            let counts = |requests| {
                let completed = Batch::submit(requests).unwrap().wait().unwrap();
                Vec::from_iter(completed.into_iter().map(|it| it.result.unwrap()))
            };
            assert_eq!(counts(vec![Request::write(&file, Vec::new(), .., 0).unwrap()]), [0]);
            assert_eq!(
                counts(vec![read(0, 0), read(8, 4), read(8, 10), read(0, 3), read(5, 0)]),
                [0, 6, 0, 0, 5]
            );
        });
    }
}

#[test]
fn real_cufile_reads_and_writes_host_memory() {
    for (release, version) in [("13.1", "1.16"), ("13.5", "1.20")] {
        real(release).run(|_| {
            // Without udev's data, cuFile takes only files in memory.
            let temporary = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
            assert_eq!(cufile::version().unwrap().to_string(), version);
            let driver = Driver::open().unwrap();
            let file = File::register(&driver, temporary.reopen().unwrap()).unwrap();

            let words: Vec<u32> = (0..300_000).collect();
            file.write_at(&words, 4.., 8).unwrap();
            let bytes = fs::read(temporary.path()).unwrap();
            assert_eq!((bytes.len(), &bytes[8..16]), (1_200_004, &[1, 0, 0, 0, 2, 0, 0, 0][..]));

            let mut back = Registered::new(&driver, vec![0_u32; 400_000]).unwrap();
            assert_eq!(file.read_at(&mut back, 4.., 8).unwrap(), 1_199_996);
            assert_eq!(back.into_inner()[..300_000], words);
            assert_eq!(file.read_at(&mut [0_u8; 8][..], .., 1 << 30).unwrap(), 0);

            let read_only =
                File::register(&driver, fs::File::open(temporary.path()).unwrap()).unwrap();
            let error = read_only.write_at(&words, .., 0).unwrap_err();
            assert_eq!(
                error.to_string(),
                "cuFileWrite failed: CU_FILE_INVALID_FILE_OPEN_FLAG (5019)"
            );
        });
    }
}

#[test]
fn a_batch_comes_back_if_a_file_is_not_open_for_its_request() {
    real("13.5").run(|_| {
        let (driver, temporary) =
            (Driver::open().unwrap(), tempfile::NamedTempFile::new_in("/dev/shm").unwrap());
        for (is_readable, problem) in [(true, "writing"), (false, "reading")] {
            let opened = fs::File::options().read(is_readable).write(!is_readable).open(&temporary);
            let file = File::register(&driver, opened.unwrap()).unwrap();
            let empty = [Request::read, Request::write]
                .map(|make| make(&file, vec![0_u8; 8], ..0, 0).unwrap());
            assert_eq!(Batch::submit(empty.into()).unwrap().wait().unwrap().len(), 2);
            let requests = [Request::read, Request::write]
                .map(|make| make(&file, vec![0_u8; 8], .., 0).unwrap());
            let (error, requests) = Batch::try_submit(requests.into()).unwrap_err().into_parts();
            assert_eq!((error.code(), requests.unwrap().len()), (Some(5019), 2));
            assert!(
                error.to_string().ends_with(&format!("\nthe file is not open for {problem}")),
                "{error}"
            );
        }
    });
}
