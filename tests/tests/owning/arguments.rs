//! What a method passes.

use std::ffi::CStr;
use std::path::Path;

use cuda_api::{ErrorKind, Result, cuda_api};

use crate::toy::*;

struct Pass;

#[cuda_api]
impl Pass {
    #[unsafe(call(toyNumbers(a, b, c, d, -300, -0.5)))]
    fn integers(a: usize, b: i64, c: u64, d: i32) -> Result<()>;

    #[unsafe(call(toyNumbers(flag, !flag, flag, flag, 300, 0.5)))]
    fn flags(flag: bool) -> Result<()>;

    #[unsafe(call(toyAdd(to, from, 1)))]
    fn references(to: &mut i32, from: &i32) -> Result<()>;

    #[unsafe(call(toyAdd(to, from, to.len().min(from.len())), toyAdd(to, None::<&i32>, to.len())))]
    fn slices(to: &mut [i32], from: &[i32]) -> Result<()>;

    #[unsafe(call(toyAdd(to, from, 2)))]
    fn arrays(to: &mut [i32; 2], from: &mut [i32; 2]) -> Result<()>;

    #[unsafe(call(toyCopy(to, b"abc", 3), toyCopy(&mut to[..], from, from.len().min(3))))]
    fn bytes(to: &mut [u8; 3], from: &mut [u8]) -> Result<()>;

    #[unsafe(call(toyNote(text), toyNote(c_text), toyNote(path), toyWords(words, words.len())))]
    fn texts(text: &str, c_text: &CStr, path: &Path, words: &[&str]) -> Result<()>;

    #[unsafe(call(toyOptional(text, toy)))]
    fn options(text: Option<&str>, toy: Option<&Toy>) -> Result<()>;

    #[unsafe(call(toyNumbers(out, workspace, 0, out.count_ones(), 0, 0.0)))]
    fn our_words(out: i32, workspace: u32) -> Result<()>;
}

#[test]
fn numbers_are_converted_if_they_fit() {
    run(|| {
        Pass::integers(1, 2, 3, 4).unwrap();
        Pass::flags(true).unwrap();
        assert_eq!(log(), ["1 2 3 4 -300 -0.5", "1 0 1 1 300 0.5"]);
        for (result, message) in [
            (Pass::integers(1 << 31, 0, 0, 0), "`a` is 2147483648, which i32 cannot hold"),
            (Pass::integers(0, -1, 0, 0), "`b` is -1, which u32 cannot hold"),
            (Pass::integers(0, 0, 1 << 63, 0), "`c` is 9223372036854775808, which i64 cannot hold"),
            (Pass::integers(0, 0, 0, -1), "`d` is -1, which usize cannot hold"),
        ] {
            assert_eq!(result.unwrap_err().to_string(), format!("toyNumbers: {message}"));
        }
        assert!(log().is_empty());
    });
}

#[test]
fn references_become_pointers() {
    run(|| {
        let (mut one, mut two, mut bytes) = (1, [1, 2], [0; 3]);
        Pass::references(&mut one, &2).unwrap();
        Pass::slices(&mut two, &[10]).unwrap();
        Pass::arrays(&mut two, &mut [1000, 2000]).unwrap();
        Pass::bytes(&mut bytes, &mut [b'x']).unwrap();
        assert_eq!((one, two, &bytes), (3, [1111, 2102], b"xbc"));
    });
}

#[test]
fn text_becomes_c_strings_unless_it_has_a_nul() {
    run(|| {
        Pass::texts("a", c"b", Path::new("c"), &["d", "e"]).unwrap();
        assert_eq!(log(), ["a", "b", "c", "d", "e"]);
        let error = Pass::texts("a\0", c"", Path::new(""), &[]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains("`text`") && log().is_empty(), "{error}");
    });
}

#[test]
fn none_is_null() {
    run(|| {
        Pass::options(None, None).unwrap();
        Pass::options(Some("some"), Some(&Toy::new(1).unwrap())).unwrap();
        assert_eq!(log(), ["none 0", "some 1", "destroy 1"]);
    });
}

#[test]
fn a_parameter_hides_our_words() {
    run(|| {
        Pass::our_words(3, 4).unwrap();
        assert_eq!(log(), ["3 4 0 2 0 0"]);
    });
}

#[cuda_api]
impl Toy {
    #[unsafe(call(toyOptional("exclusive", self)))]
    fn exclusive(&mut self) -> Result<()>;

    #[unsafe(call(toyOptional("boxed", self)))]
    fn boxed(self: Box<Self>) -> Result<()>;

    #[unsafe(call(toyOptional("value", self)))]
    fn by_value(self: Self) -> Result<()>;
}

#[test]
fn any_receiver_passes_the_handle() {
    trait Named {
        fn say(&self) -> Result<()>;
    }

    #[cuda_api]
    impl Named for Toy {
        #[unsafe(call(toyOptional("trait", self)))]
        fn say(&self) -> Result<()>;
    }

    run(|| {
        let mut toy = Toy::new(1).unwrap();
        toy.say().and(toy.exclusive()).and(toy.by_value()).unwrap();
        Box::new(Toy::new(2).unwrap()).boxed().unwrap();
        assert_eq!(
            log(),
            ["trait 1", "exclusive 1", "value 1", "destroy 1", "boxed 2", "destroy 2"]
        );
    });
}
