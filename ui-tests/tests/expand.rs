//! The expansion itself, which trybuild cannot see. A proc-macro crate exports nothing but macros,
//! so its modules are compiled into this test.

#[path = "../../macros/src/callback.rs"]
mod callback;
#[path = "../../macros/src/docs.rs"]
mod docs;
#[path = "../../macros/src/expand.rs"]
mod expand;
#[path = "../../macros/src/fallback.rs"]
mod fallback;
#[path = "../../macros/src/handle.rs"]
mod handle;
#[path = "../../macros/src/instrument.rs"]
mod instrument;
#[path = "../../macros/src/kernels/mod.rs"]
mod kernels;
#[path = "../../macros/src/marshal/mod.rs"]
mod marshal;
#[path = "../../macros/src/owning/mod.rs"]
mod owning;
#[path = "../../macros/src/wrapper.rs"]
mod wrapper;

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;

use crate::wrapper::Form;

fn inputs() -> Vec<PathBuf> {
    let paths = fs::read_dir("expand").unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "rs").collect();
    assert!(!paths.is_empty());
    paths.sort();
    paths
}

fn items(path: &Path) -> Vec<TokenStream> {
    let file = syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap();
    file.items.iter().map(ToTokens::to_token_stream).collect()
}

/// Expands `item` with the attribute that it starts with.
fn expand(item: TokenStream, form: Form) -> TokenStream {
    let mut tokens = item.clone().into_iter();
    if let Some(TokenTree::Group(attribute)) = tokens.nth(1)
        && let [name, TokenTree::Group(args)] = &Vec::from_iter(attribute.stream())[..]
        && name.to_string() == "cuda_callback"
    {
        return callback::expand(args.stream(), tokens.collect());
    }
    // As the compiler does, this takes the first attribute off a struct, an `impl` block or kernels.
    let is_owning =
        item.clone().into_iter().any(|it| ["struct", "impl"].contains(&&*it.to_string()))
            || item.to_string().contains("kernels =");
    let mut tokens = item.clone().into_iter();
    if let Some(TokenTree::Group(attribute)) = tokens.nth(1).filter(|_| is_owning) {
        let args = match attribute.stream().into_iter().nth(1) {
            Some(TokenTree::Group(args)) => args.stream(),
            _ => TokenStream::new(),
        };
        return expand::all(args, tokens.collect(), form);
    }
    expand::all(TokenStream::new(), item, form)
}

fn pretty(path: &Path) -> String {
    let form = if path.ends_with("instrumented.rs") { Form::Instrumented } else { Form::Plain };
    let tokens = items(path).into_iter().map(|item| expand(item, form)).collect();
    prettyplease::unparse(&syn::parse2(tokens).unwrap())
}

#[test]
fn expansions_match_their_snapshots() {
    for path in inputs() {
        let (actual, snapshot) = (pretty(&path), path.with_extension("expanded"));
        assert!(!actual.contains("compile_error"), "{actual}");
        if env::var("TRYBUILD").is_ok_and(|mode| mode == "overwrite") {
            fs::write(&snapshot, &actual).unwrap();
        }
        let expected = fs::read_to_string(&snapshot).unwrap_or_default();
        assert!(
            actual == expected,
            "{} is out of date; the expansion is now:\n{actual}",
            snapshot.display()
        );
    }
}

#[test]
fn the_readme_shows_the_real_expansion() {
    let (readme, path) =
        (fs::read_to_string("../README.md").unwrap(), Path::new("expand/readme.rs"));
    assert!(readme.contains(&fs::read_to_string(path).unwrap()));
    assert!(readme.contains(&pretty(path)));
}

#[test]
fn every_library_name_has_a_description() {
    let parsed: Vec<_> =
        cuda_api_syntax::BUILT_IN.iter().map(|library| (library.name, library.title)).collect();
    let described: Vec<_> =
        cuda_api::libraries::ALL.iter().map(|library| (library.name(), library.title())).collect();
    assert_eq!(parsed, described);
}

fn flatten(tokens: TokenStream, all: &mut Vec<TokenTree>) {
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            flatten(group.stream(), all);
        }
        all.push(token);
    }
}

/// Drops, repeats or replaces about one token in `rarity`.
fn mutate(
    tokens: TokenStream,
    spare: &[TokenTree],
    rarity: usize,
    rng: &mut fastrand::Rng,
) -> TokenStream {
    let mut mutated = TokenStream::new();
    for token in tokens {
        match (rng.usize(..rarity * 3), token) {
            (0, _) => {}
            (1, token) => mutated.extend([token.clone(), token]),
            (2, _) => mutated.extend(rng.choice(spare).cloned()),
            (_, TokenTree::Group(group)) => {
                let inner = mutate(group.stream(), spare, rarity, rng);
                mutated.extend([TokenTree::Group(Group::new(group.delimiter(), inner))]);
            }
            (_, token) => mutated.extend([token]),
        }
    }
    mutated
}

#[test]
fn no_input_makes_the_macro_panic() {
    let originals: Vec<_> = inputs().iter().flat_map(|path| items(path)).collect();
    let mut spare = Vec::new();
    flatten(originals.iter().cloned().collect(), &mut spare);
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(122), 0);
    const ROUNDS: usize = 4000;
    for _ in 0..ROUNDS {
        let original = rng.choice(&originals).unwrap().clone();
        let form = if rng.bool() { Form::Plain } else { Form::Instrumented };
        let item = mutate(original, &spare, 100, &mut rng);
        refused += usize::from(expand(item, form).to_string().contains("compile_error"));
    }
    assert!((ROUNDS / 10..ROUNDS * 9 / 10).contains(&refused), "{refused} were refused");
}
