//! What is imported from a user's header agrees with the C compiler.

#[path = "fixtures/acme/generated/mod.rs"]
mod generated;

use std::ffi::{c_int, c_void};
use std::process::Command;
use std::ptr;

use cuda_api::{ErrorKind, Library, LibraryFile, Outcome};

use self::generated::*;
use crate::project::{Project, assert_has, command, exits_with, fixture};

// SAFETY: only the test below loads it, from the fixture's own source.
pub(crate) static LIBRARY: Library =
    unsafe { Library::new("acme", &[LibraryFile::linux("libacme.so")]) };

#[test]
#[ignore = "needs libclang"]
fn the_committed_output_is_what_the_importer_writes() {
    exits_with(0, &mut command(&fixture("acme"), "--config import.toml --check"));
}

#[test]
#[cfg(target_os = "linux")]
fn calls_and_layouts_agree_with_the_compiled_library() {
    unsafe extern "C" fn square(value: c_int, _: *mut c_void) -> c_int {
        value * value
    }

    let project = Project::new();
    let library = project.path().join("libacme.so");
    let source = fixture("acme/acme.c");
    exits_with(0, Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source));

    let mut device = ptr::null_mut();
    let (mut info, mut shape, mut packed) = Default::default();
    let mut bits = acmeBits::default();
    (bits.before, bits.after) = (2, 40);
    bits.set_low(7);
    bits.set_delta(-200);
    bits.set_mode(acmeMode::ACME_EXACT);

    // SAFETY: the file was built from the header's implementation, and each pointer is to a local.
    unsafe {
        LIBRARY.set_file(&library).unwrap();
        acmeOpen_v2(c"a".as_ptr(), &mut device).unwrap();
        let broken = acmeOpen_v2(c"".as_ptr(), &mut device).unwrap_err();
        assert_eq!(broken.to_string(), "acmeOpen_v2 failed: ACME_BROKEN (-1)");
        let null = acmeOpen_v2(ptr::null(), &mut device).unwrap_err();
        assert_eq!(null.kind(), ErrorKind::InvalidArgument);
        assert!(matches!(acmePoll(1), Ok(Outcome::Accepted(acmeStatus::ACME_BUSY))));
        assert_eq!(acmeSum([1, 2, 3].as_ptr(), 3, Some(square), ptr::null_mut()).unwrap(), 14);
        assert_eq!((acmeLabelled().unwrap(), r#match().unwrap()), (11, 12));
        acmeGetInfo(&mut info).unwrap();
        acmeFill(&mut shape, &mut packed).unwrap();
        assert_eq!(shape.u.r#box.height, 2.5);
        bits = acmeStep(bits).unwrap();
    }
    assert_eq!((device, info.count), (ACME_DEFAULT_DEVICE, 5));
    assert_eq!(shape.r#type, acmeMode::ACME_QUIET);
    assert_eq!((shape.aligned as usize, align_of::<acmeShape>()), (size_of::<acmeShape>(), 32));
    assert!(ptr::eq(shape.next, &shape));
    assert_eq!((packed.kind as usize, packed.value), (size_of::<acmePacked>(), ACME_HUGE));
    assert_eq!((bits.low(), bits.delta(), bits.ready()), (0, -201, true));
    assert_eq!((bits.mode(), bits.after), (acmeMode::ACME_QUIET, 42));
}

#[test]
fn constants_have_their_values() {
    assert_eq!((ACME_FLAGS, ACME_NONE, ACME_SLOTS, ACME_DEPTH), (0x12_u32, -1_i32, 3, -12_i16));
    assert_eq!((ACME_SCALE, ACME_NAME), (0.1_f32, c"ac\"me"));
    assert_eq!(ACME_ALL_MODES, acmeMode(7));
    assert_eq!(acmeMode::ACME_DEFAULT_MODE.to_string(), "ACME_EXACT");
}

#[test]
fn a_field_that_rust_cannot_place_is_reached_through_a_pointer() {
    let (mut record, mut nested) = (acmeRecord::default(), acmeNested::default());
    assert_eq!(record.start().addr() - (&raw const record).addr(), 4);
    assert_eq!((size_of::<acmeRecord>(), align_of::<acmeRecord>()), (16, 8));
    assert_eq!(nested.bits().addr() - (&raw const nested).addr(), 1);
    assert_eq!((size_of::<acmeNested>(), align_of::<acmeNested>()), (9, 1));
}

#[test]
fn a_default_stamps_nested_structs_too() {
    let stamp = size_of::<acmeInfo>() as u32 | 3 << 24;
    assert_eq!(acmeInventory::default().slots.map(|info| info.version), [stamp; 2]);
}

#[test]
fn each_function_is_declared_or_listed_with_its_reason() {
    let declared: Vec<_> = FUNCTIONS.iter().map(|symbol| symbol().name()).collect();
    assert_eq!(
        declared.join(" "),
        "acmeDump acmeFill acmeGetInfo acme_labelled acmeOpen_v2 acmePoll acmeStep acmeSum match"
    );
    let root = include_str!("fixtures/acme/generated/mod.rs");
    assert_has(root, "cannot forward such arguments:\n//   acmeLog\n");
    assert_has(root, "`va_list`:\n//   acmeLogList\n");
    assert_has(root, "by value in another way:\n//   acmeTakeWide\n");
    assert_has(root, "no library exports it:\n//   acmeInline\n");
}
