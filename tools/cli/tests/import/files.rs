//! Files as people save them, and output that is already there.

use crate::project::{Project, assert_has, command, exits_with};

const IMPORT: &str = "--config import.toml";

fn imported() -> Project {
    let project = Project::copy("acme", &["acme.h", "import.toml"]);
    project.import(IMPORT);
    project
}

#[test]
#[ignore = "needs libclang"]
fn encodings_and_line_endings_make_no_difference() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    }
    let forms: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.trim_end().into(),
    ];
    let plain = imported();
    for (number, save) in forms.iter().enumerate() {
        let project = Project::new();
        project.write("acme.h", save(&format!("/* © Société, 5 µs */\n{}", plain.read("acme.h"))));
        project.write("import.toml", save(&format!("# Société\n{}", plain.read("import.toml"))));
        project.import(IMPORT);
        assert_eq!(project.files("generated"), plain.files("generated"), "form {number}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_header_needs_no_configuration_file() {
    let project = Project::new();
    project.write("include/point.h", "struct point { int x; }; struct unused { int y; };");
    project.write("2d-lib.h", "#include <point.h>\n#if ON\nint norm(struct point p);\n#endif");
    project.import("2d-lib.h -I include -D ON=1 --lib crate::LIB -o src/ffi");
    assert_has(&project.read("src/ffi/header_2d_lib.rs"), "pub fn norm(p: point) -> c_int;");
    let included = project.read("src/ffi/included.rs");
    assert!(included.contains("pub struct point") && !included.contains("unused"), "{included}");
}

#[test]
#[ignore = "needs libclang"]
fn check_names_what_is_out_of_date_and_changes_nothing() {
    let project = imported();
    let check = |code| exits_with(code, &mut command(project.path(), "-c import.toml --check"));
    let fresh = project.files("generated");
    project.write("generated/mod.rs", project.read("generated/mod.rs").replace('\n', "\r\n"));
    check(0);

    project.write("generated/gone.rs", project.read("generated/acme_calls.rs"));
    project.write("generated/acme_calls.rs", project.read("generated/acme_calls.rs") + "// edit\n");
    let edited = project.files(".");
    let message = check(1);
    assert_has(&message, "gone.rs");
    assert_has(&message, "acme_calls.rs");
    assert_eq!(project.files("."), edited);

    project.import(IMPORT);
    assert_eq!(project.files("generated"), fresh);
}

#[test]
#[ignore = "needs libclang"]
fn a_file_that_was_not_generated_is_never_lost() {
    let project = imported();
    project.write("generated/mine.rs", "fn mine() {}");
    project.refuses(IMPORT, "mine.rs is not generated, and would be lost");
    project.refuses("-c import.toml -o .", "is not generated, and would be lost");
    project.refuses("-c import.toml -o acme.h", "cannot read the directory");
}

#[test]
#[ignore = "needs libclang"]
fn a_broken_header_leaves_the_output_whole() {
    let project = imported();
    project.write("acme.h", "#include <absent.h>\n");
    project
        .refuses(IMPORT, "'absent.h' file not found\n  name the directory that holds it with -I");
    project.write("acme.h", "\nclass acme {};\n");
    project.refuses(IMPORT, "acme.h:2:1: error: unknown type name 'class'");
    project.write("acme.h", "");
    project.refuses("acme.h -o generated", "the headers declare nothing to import");
}

#[test]
#[ignore = "needs libclang"]
fn a_missing_rustfmt_leaves_the_output_whole() {
    let project = imported();
    let before = project.files(".");
    let message = exits_with(2, command(project.path(), IMPORT).env("RUSTFMT", "./absent"));
    assert_has(&message, "cannot run rustfmt");
    assert_eq!(project.files("."), before);
}
