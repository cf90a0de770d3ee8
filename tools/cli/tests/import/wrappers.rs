//! `[[wrapper]]`: further declarations, with parameter attributes.

#[path = "fixtures/shop/generated/mod.rs"]
mod generated;

use std::ffi::{c_char, c_int};
use std::process::Command;
use std::ptr;

use cuda_api::{
    ErrorKind, Function, InstalledVersion, Library, LibraryFile, Outcome, Result, Version,
};

use self::generated::*;
use crate::project::{Project, assert_has, command, exits_with, fixture};

// SAFETY: only the test below loads it, from the fixture's own source.
pub(crate) static LIBRARY: Library =
    unsafe { Library::new("shop", &[LibraryFile::linux("libshop.so.2")]) }
        .with_version(|_| Some(InstalledVersion::own(Version::new(2, 0))));

const IMPORT: &str = "-c import.toml";

/// A copy of the fixture, with `tables` in place of its wrappers.
fn shop(tables: &str) -> Project {
    let project = Project::copy("shop", &["1.0/shop.h", "2.0/shop.h", "import.toml"]);
    let configuration = project.read("import.toml");
    let (start, _) = configuration.split_once("[[wrapper]]").unwrap();
    project.write("import.toml", format!("{start}{tables}"));
    project
}

fn wrapper(name: &str, function: &str, keys: &str) -> String {
    format!("[[wrapper]]\nname = {name:?}\nfunction = {function:?}\n{keys}\n")
}

#[track_caller]
fn refuses_attributes(function: &str, parameter: &str, attributes: &str, message: &str) {
    let keys = format!("parameters.{parameter} = {attributes:?}");
    shop(&wrapper("f", function, &keys)).refuses(IMPORT, message);
}

#[test]
#[ignore = "needs libclang"]
fn the_committed_output_is_what_the_importer_writes() {
    exits_with(0, &mut command(&fixture("shop"), "--config import.toml --check"));
}

#[test]
#[cfg(target_os = "linux")]
fn wrappers_call_the_compiled_library() {
    let project = Project::new();
    let library = project.path().join("libshop.so.2");
    let source = fixture("shop/shop.c");
    exits_with(0, Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source));
    // SAFETY: the file was built from the header's implementation.
    unsafe { LIBRARY.set_file(&library) }.unwrap();

    assert_eq!((find("tea").unwrap(), total(&[1, 2, 3]).unwrap()), (3, 6));
    let mut stamped = shopInfo::default();
    info(None).and(info(Some(&mut stamped))).unwrap();
    assert_eq!((stamped.size, stamped.stock), (8, 9));
    assert_eq!(express::rush().unwrap(), 9);

    // The library has only the alternative.
    assert_eq!(poll(0).unwrap(), Outcome::Success(7));
    assert_eq!(poll(1).unwrap(), Outcome::Accepted(shopStatus::SHOP_BUSY));

    assert_eq!((v2::shelf().unwrap().depth, v2::order(2, 3).unwrap()), (4, 6));
    assert!(v2::shelf::is_available() && !v1::shelf::is_available());

    // SAFETY: the id is not negative, and the pointer is to a number or is refused.
    unsafe {
        assert_eq!(name(3).unwrap(), "xxx");
        assert_eq!(list(&5).unwrap(), [5, 6]);
        assert_eq!(list(ptr::null()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }

    let _: unsafe fn(*const c_char, *mut c_int) -> Result<()> = shopFind_v2;
}

#[test]
#[cfg(target_os = "linux")]
fn check_proves_the_wrappers_too() {
    let output = Command::new(env!("CARGO_BIN_EXE_cargo-cuda-api"))
        .args("cuda-api check generated --exact --header shop.h --variant SHOP_EXPRESS".split(' '))
        .args(["--release", "1.0=1.0", "--release", "2.0=2.0"])
        .current_dir(fixture("shop"))
        .output()
        .unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}");
    let wrappers = 11;
    assert_has(&report, &format!("proved {} functions", FUNCTIONS.len() + wrappers));
}

#[test]
#[ignore = "needs libclang"]
fn wrappers_only_add_to_the_output() {
    let project = shop("");
    project.import(IMPORT);
    let plain = project.files("generated");
    project.write("import.toml", include_str!("fixtures/shop/import.toml"));
    project.import(IMPORT);
    let wrapped = project.files("generated");
    assert!(plain.keys().eq(wrapped.keys()));
    for (file, source) in plain {
        assert!(wrapped[&file].starts_with(&source), "{file} has changed");
    }
}

#[test]
#[ignore = "needs libclang"]
fn the_lock_holds_a_wrapper_to_all_but_its_spacing() {
    let project = shop(&wrapper("sum", "shopTotal", "parameters.prices = '#[slice(len = count)]'"));
    project.import(IMPORT);
    let released = project.read("import.toml");
    let edit = |from, to| project.write("import.toml", released.replace(from, to));
    edit("len = count", "len=count");
    project.import(IMPORT);
    edit("len = count", "len = count, optional");
    project.refuses(IMPORT, "sum is `fn(#[slice(len=count)]*const c_int, ");
    edit("\"sum\"", "\"add\"");
    project.refuses(IMPORT, "sum would be gone");
}

#[test]
#[ignore = "needs libclang"]
fn a_released_wrapper_stays_when_its_function_changes() {
    let project = shop(&wrapper("pay", "shopPay", ""));
    let both = project.read("import.toml");
    project.write("import.toml", both.replace(r#", "2.0" = "2.0""#, ""));
    project.import(IMPORT);

    project.write("import.toml", &both);
    project.refuses(IMPORT, "with one of `self::shopPay`, `v2::shopPay` as its `function`");
    let each = both.replace("shopPay", "self::shopPay") + &wrapper("pay", "v2::shopPay", "");
    project.write("import.toml", each);
    project.import(IMPORT);
    assert_has(&project.read("generated/shop.rs"), "pub fn pay(amount: c_int)");
    assert_has(&project.read("generated/v2.rs"), "pub fn pay(amount: c_longlong)");
}

#[test]
#[ignore = "needs libclang"]
fn a_private_file_gives_up_its_name() {
    let project = shop(&wrapper("shop", "shopTotal", ""));
    project.import(IMPORT);
    assert_has(&project.read("generated/shop_section.rs"), "pub fn shop(");
}

#[test]
fn a_misspelt_or_missing_key_is_refused() {
    shop(&wrapper("f", "shopTotal", "params = {}")).refuses(IMPORT, "unknown field `params`");
    shop("[[wrapper]]\nname = 'f'").refuses(IMPORT, "missing field `function`");
}

#[test]
#[ignore = "needs libclang"]
fn the_function_must_be_imported_with_one_list_of_parameters() {
    let cases = [
        ("shopTotl", "is called `shopTotl`: did you mean `shopTotal`?"),
        ("shopFind", "is called `shopFind`: did you mean `shopFind_v2`?"),
        ("warehouse", "wrapper `f`: no imported function is called `warehouse`\n"),
        ("shopLog", "`shopLog` is left out because it is variadic"),
        ("v3::shopPay", "no form of `shopPay`, which has `v1::shopPay`, `v2::shopPay`"),
        ("shopOrder", "the parameters of `shopOrder` differ between releases"),
        ("shopPay", "the parameters of `shopPay` differ between releases"),
    ];
    for (function, message) in cases {
        shop(&wrapper("f", function, "")).refuses(IMPORT, message);
    }
}

#[test]
#[ignore = "needs libclang"]
fn the_name_must_be_a_free_identifier() {
    let cases = [
        ("shopTotal", "wrapper `shopTotal`: its name is already an imported item"),
        ("shopRush", "its name is already an imported item"),
        ("shopShelf_place", "its name is already an imported item"),
        ("v2", "its name is already a generated module"),
        ("express", "its name is already a generated module"),
        ("read_bits", "its name is already in use in the generated code"),
        ("match", "its name is reserved"),
        ("c_int", "its name is reserved"),
        ("FUNCTIONS", "its name is reserved"),
        ("", "its name is not an identifier"),
        ("f(); pub fn g", "its name is not an identifier"),
    ];
    for (name, message) in cases {
        shop(&wrapper(name, "shopTotal", "")).refuses(IMPORT, message);
    }
    let twice = wrapper("f", "shopGetShelf", "") + &wrapper("f", "v2::shopPay", "");
    shop(&twice).refuses(IMPORT, "an earlier wrapper is already `v2::f`");
}

#[test]
#[ignore = "needs libclang"]
fn an_unknown_parameter_is_refused() {
    let message = "`shopTotal` has no parameter `price`: did you mean `prices`?";
    refuses_attributes("shopTotal", "price", "#[out]", message);
    refuses_attributes("shopTotal", "sum", "#[out]", "it takes (prices, count, total)");
}

#[test]
#[ignore = "needs libclang"]
fn a_parameter_may_be_renamed_but_may_not_move() {
    let with_old = |old: &str, parameter: &str| {
        let project =
            shop(&wrapper("f", "shopPoll", &format!("parameters.{parameter} = '#[out]'")));
        project
            .write("1.0/shop.h", project.read("1.0/shop.h").replace("int ticks, int *done", old));
        project
    };
    let renamed = with_old("int ticks, int *ready", "done");
    renamed.import(IMPORT);
    assert_has(&renamed.read("generated/shop.rs"), "pub fn f(ticks: c_int, #[out] done");
    with_old("int ticks, int *ready", "ready")
        .refuses(IMPORT, "1.0 has `ready` where the imported declaration has `done`");
    with_old("int done, int *ticks", "done")
        .refuses(IMPORT, "1.0 has `done` where the imported declaration has `ticks`");
}

#[test]
#[ignore = "needs libclang"]
fn what_the_macro_would_refuse_is_refused() {
    let cases = [
        ("count", "#[out]", "in `#[out] count: c_uint`: #[out] needs a type written as `*mut T`"),
        ("prices", "#[slices]", "unknown parameter attribute: did you mean #[slice]?"),
        ("prices", "#[slice(len = cont)]", "no parameter is called `cont`: did you mean `count`?"),
        ("total", "#[out] #[in_out]", "a parameter has one role"),
    ];
    for (parameter, attributes, message) in cases {
        refuses_attributes("shopTotal", parameter, attributes, message);
    }
    let message = "`count` needs a `status` type and no `accept`";
    let accepting = "[[function]]\nnames = ['shopList']\naccept = ['SHOP_BUSY']\n".to_owned();
    let counted = wrapper("f", "shopList", "parameters.ids = '#[out(count = count)]'");
    shop(&(accepting + &counted)).refuses(IMPORT, message);
}

#[test]
#[ignore = "needs libclang"]
fn attributes_can_hold_nothing_else() {
    let (no_list, no_items) = ("is not a list of attributes", "cannot hold braces or a macro");
    let cases = [
        ("", no_list),
        ("out", no_list),
        ("#[out] extra: *mut c_int,", no_list),
        ("#[out] a: *mut c_int); pub fn g(", no_list),
        ("#[out)]", no_list),
        ("#![out]", no_list),
        ("#[out]\n#[stamp(a = 1)]", "on one line"),
        ("#[out] // the sum", "with no comment"),
        ("#[out(capacity = { fn g() {} 1 })]", no_items),
        ("#[out(capacity = 1 + (include!(\"g.rs\")))]", no_items),
        ("#[allow(unused)]", "only the parameter attributes"),
        ("#[cfg_attr(unix, out)]", "only the parameter attributes"),
    ];
    for (attributes, message) in cases {
        refuses_attributes("shopTotal", "total", attributes, message);
    }
}
