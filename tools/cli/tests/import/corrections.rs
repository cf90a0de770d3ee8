//! Corrections for what a header alone does not say.

use crate::project::{Project, assert_has};

/// The lock after an import of one release for each of `headers`.
fn lock(headers: &[&str], configuration: &str) -> String {
    let project = Project::new();
    let start = "format = 1\nlib = 'crate::A'\nheaders = ['a.h']\noutput = 'a'\nlock = 'lock'";
    project.write("import.toml", format!("{start}\n{configuration}"));
    let mut arguments = "-c import.toml".to_owned();
    for (minor, header) in headers.iter().enumerate() {
        project.write(&format!("{minor}/a.h"), header);
        arguments += &format!(" --release 1.{minor}={minor}");
    }
    project.import(&arguments);
    project.read("lock")
}

const GROWING: [&str; 2] = [
    "typedef struct { int size, x; } Args;\n#define Args_SIZE 8\nvoid f(Args *args);",
    "typedef struct { int size, x, y; } Args;\n#define Args_SIZE 12\nvoid f(Args *args);",
];

#[test]
#[ignore = "needs libclang"]
fn a_growable_struct_has_one_form_with_its_last_fields() {
    assert_has(&lock(&GROWING, ""), r#""v1_1::f" = "#);
    let lock = lock(&GROWING, "growable = ['Args']");
    assert_has(&lock, "\nf = \"fn(*mut Args)");
    assert_has(&lock, r#"Args = "struct of 12 bytes""#);
}

#[test]
#[ignore = "needs libclang"]
fn a_new_stamp_is_a_new_form_even_of_the_same_layout() {
    let restamped = GROWING[0].replace("SIZE 8", "SIZE 4");
    let stamp = "version_field = 'size'\n[[record]]\nnames = ['Args']\nstamp = '{name}_SIZE'";
    let lock = lock(&[&restamped, GROWING[0]], stamp);
    assert_has(&lock, r#""v1_1::Args::default().size" = "Args_SIZE as _""#);
    assert_has(&lock, r#""v1_1::f" = "#);
}

#[test]
#[ignore = "needs libclang"]
fn an_opaque_structs_size_ends_no_range() {
    let lock = lock(&GROWING, "[[record]]\nnames = ['Args']\nopaque = true");
    assert_has(&lock, r#"Args = "type""#);
    assert_has(&lock, "\nf = \"fn(*mut Args)");
}

#[test]
#[ignore = "needs libclang"]
fn cplusplus_adds_only_functions_of_c_linkage() {
    let header = "typedef struct tag *Handle;\nvoid plain(Handle h);\n#ifdef __cplusplus\n\
                  extern \"C\" { void hidden(Handle h); }\n\
                  extern \"C++\" { void mangled(Handle h); }\n#endif";
    assert!(!lock(&[header], "").contains("hidden"));
    let lock = lock(&[header], "cplusplus = true");
    assert_has(&lock, "hidden = \"fn(Handle)");
    assert!(!lock.contains("mangled"), "{lock}");
}
