//! Which names the preprocessed headers declare.
//!
//! This only decides what to ask the compiler, which confirms every name found. A name that is
//! missed is reported as undeclared, so no mistake here can make a wrong declaration pass.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::{self, Peekable};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Header {
    /// Macros without parameters, and what they stand for.
    macros: HashMap<String, String>,
    /// The output, then the parameters, of each function.
    functions: HashMap<String, Vec<Member>>,
    inline: HashSet<String>,
    /// The text of each prototype that is not `static`.
    prototypes: HashMap<String, String>,
    overloaded: HashSet<String>,
    typedefs: HashMap<String, Member>,
    tags: HashMap<String, (String, Option<Rc<Body>>)>,
    constants: HashSet<String>,
}

/// The fields of a struct or union, those of its unnamed members included, or an enum's values.
pub(super) type Body = BTreeMap<String, Member>;

/// A declared name and what is known of its type.
#[derive(Clone, Default)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) is_bit_field: bool,
    type_name: String,
    body: Option<Rc<Body>>,
}

/// A C type, as the compiler can be asked about it.
#[derive(Clone)]
pub(super) struct CType {
    pub(super) spelling: String,
    /// The body behind any pointers and arrays.
    pub(super) body: Option<Rc<Body>>,
}

impl Header {
    /// Reads the output of `-E -dD`.
    pub(super) fn new(text: &str) -> Self {
        let mut header = Self::default();
        let mut code = Vec::new();
        for line in text.lines() {
            if let Some(definition) = line.strip_prefix("#define ") {
                let (name, value) = definition.split_once(' ').unwrap_or((definition, ""));
                header.macros.insert(name.into(), value.trim().into());
            } else if let Some(name) = line.strip_prefix("#undef ") {
                header.macros.remove(name.trim());
            } else if !line.starts_with('#') {
                code.push(line);
            }
        }
        let code = code.join("\n");
        let mut words = code.lines().flat_map(words).peekable();
        header.scope(&trees(&mut words), &code);
        header
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    pub(super) fn has_constant(&self, name: &str) -> bool {
        self.constants.contains(name)
            || self.macros.get(name).is_some_and(|value| !value.is_empty())
    }

    pub(super) fn function(&self, symbol: &str) -> Option<&[Member]> {
        self.functions.get(symbol).map(Vec::as_slice)
    }

    pub(super) fn is_inline(&self, function: &str) -> bool {
        self.inline.contains(function)
    }

    /// The prototype of an exported function whose name C++ also gives to an inline one.
    pub(super) fn overloaded(&self, function: &str) -> Option<&str> {
        self.overloaded.get(function).and(self.prototypes.get(function)).map(String::as_str)
    }

    /// Why a name that the header seems to have is no function that a library exports.
    pub(super) fn impostor(&self, symbol: &str) -> Option<String> {
        match self.macros.get(symbol) {
            Some(value) => Some(format!("it is a macro for `{value}`")),
            None => self.inline.contains(symbol).then(|| "it is an inline function".into()),
        }
    }

    pub(super) fn ty(&self, name: &str) -> Option<CType> {
        let expansions =
            iter::successors(Some(name), |name| self.macros.get(*name).map(String::as_str));
        let name = expansions.take(8).last()?;
        let spelling = match self.tags.get(name) {
            _ if self.typedefs.contains_key(name) => name.into(),
            Some((keyword, _)) => format!("{keyword} {name}"),
            None => return None,
        };
        Some(CType { spelling, body: self.named_body(name, 0) })
    }

    pub(super) fn body(&self, member: &Member) -> Option<Rc<Body>> {
        member.body.clone().or_else(|| self.named_body(&member.type_name, 0))
    }

    fn named_body(&self, name: &str, depth: usize) -> Option<Rc<Body>> {
        let tagged = self.tags.get(name).and_then(|(_, body)| body.clone());
        tagged.or_else(|| {
            let typedef = self.typedefs.get(name).filter(|_| depth < 16)?;
            typedef.body.clone().or_else(|| self.named_body(&typedef.type_name, depth + 1))
        })
    }

    fn scope(&mut self, mut trees: &[Tree<'_>], code: &str) {
        while !trees.is_empty() {
            let mut is_function = false;
            let end = trees.iter().position(|tree| {
                is_function |= matches!(tree, Tree::Group("(", _));
                let is_block = is_function
                    || matches!(
                        trees,
                        [Tree::Word("namespace"), ..] | [Tree::Word("extern"), Tree::Group(..), ..]
                    );
                tree.is(";") || is_block && matches!(tree, Tree::Group("{", _))
            });
            let (declaration, rest) = trees.split_at(end.map_or(trees.len(), |end| end + 1));
            trees = rest;
            match declaration {
                [Tree::Word("namespace" | "template" | "using"), ..] => {}
                [Tree::Word("extern"), Tree::Group("{", inner)] => self.scope(inner, code),
                [start @ .., Tree::Group("{", _)] => match called(start) {
                    // It cannot be the function that was declared without `static`.
                    Some((name, ..)) if is_static(start) && self.prototypes.contains_key(name) => {
                        self.overloaded.insert(name.into());
                    }
                    function => {
                        self.inline.extend(function.map(|(name, ..)| name.into()));
                        self.declaration(start);
                    }
                },
                [start @ .., _] => {
                    if let Some((name, ..)) = called(start).filter(|_| !is_static(start)) {
                        self.prototypes.insert(name.into(), statement(code, name).into());
                    }
                    self.declaration(start);
                }
                [] => {}
            }
        }
    }

    fn declaration(&mut self, trees: &[Tree<'_>]) {
        let is_typedef = trees.iter().any(|tree| tree.is("typedef"));
        let (specifier, members) = declarators(trees);
        if let Some(keyword) = specifier.keyword {
            if keyword == "enum" {
                self.constants.extend(specifier.body.iter().flat_map(|body| body.keys().cloned()));
            }
            if !specifier.name.is_empty() {
                let (_, body) =
                    self.tags.entry(specifier.name.into()).or_insert((keyword.into(), None));
                *body = body.take().or(specifier.body);
            }
        }
        if is_typedef {
            self.typedefs.extend(members.into_iter().map(|member| (member.name.clone(), member)));
        } else if trees.iter().any(|tree| tree.is("=")) {
            self.constants.extend(members.into_iter().map(|member| member.name));
        } else if let Some((name, output, parameters)) = called(trees) {
            let parts =
                iter::once(output).chain(parameters.split(|tree| tree.is(","))).map(|trees| {
                    let (specifier, mut members) = declarators(trees);
                    members.pop().unwrap_or_else(|| specifier.member(""))
                });
            self.functions.insert(name.into(), parts.collect());
        }
    }
}

enum Tree<'a> {
    Word(&'a str),
    /// An opening bracket and what it encloses.
    Group(&'a str, Vec<Tree<'a>>),
}

impl Tree<'_> {
    fn is(&self, word: &str) -> bool {
        matches!(self, Tree::Word(own) if *own == word)
    }
}

fn is_static(declaration: &[Tree<'_>]) -> bool {
    declaration.iter().any(|tree| tree.is("static"))
}

/// The statement around `word`, which is a slice of `code`.
fn statement<'a>(code: &'a str, word: &str) -> &'a str {
    let at = word.as_ptr().addr() - code.as_ptr().addr();
    let start = code[..at].rfind([';', '{', '}']).map_or(0, |before| before + 1);
    &code[start..code[at..].find(';').map_or(code.len(), |end| at + end)]
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first == '_' || first.is_alphabetic())
}

/// Names, numbers and single punctuation marks. Quoted literals are dropped.
fn words(mut line: &str) -> impl Iterator<Item = &str> {
    let is_word = |letter: char| letter == '_' || letter.is_alphanumeric();
    let words = iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let mut escaped = true;
        let length = match first {
            '"' | '\'' => line
                .find(|letter| {
                    let closes = letter == first && !escaped;
                    escaped = letter == '\\' && !escaped;
                    closes
                })
                .map(|end| end + 1),
            _ if is_word(first) => line.find(|letter| !is_word(letter)),
            _ => Some(first.len_utf8()),
        };
        let word;
        (word, line) = line.split_at(length.unwrap_or(line.len()));
        Some(word)
    });
    words.filter(|word| !word.starts_with(['"', '\'']))
}

/// Groups words by their brackets, and drops what decorates a declaration.
fn trees<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<Tree<'a>> {
    let mut level = Vec::new();
    while let Some(word) = words.next() {
        match word {
            ")" | "]" | "}" => break,
            "(" | "[" | "{" => level.push(Tree::Group(word, trees(words))),
            "__attribute__" | "__attribute" | "__declspec" | "__asm__" | "__asm" | "alignas"
            | "_Alignas" | "noexcept" | "throw" => {
                if words.next_if_eq(&"(").is_some() {
                    trees(words);
                }
            }
            "__extension__" | "const" | "volatile" | "__restrict" | "__restrict__" => {}
            _ => level.push(Tree::Word(word)),
        }
    }
    level
}

/// The name, output and parameters of `output name(parameters)` or `output (name)(parameters)`.
fn called<'t, 'a>(trees: &'t [Tree<'a>]) -> Option<(&'a str, &'t [Tree<'a>], &'t [Tree<'a>])> {
    let index = trees.iter().position(|tree| matches!(tree, Tree::Group("(", _)))?;
    match (&trees[..index], &trees[index..]) {
        (output, [Tree::Group(_, name), Tree::Group("(", parameters), ..]) => match name[..] {
            [Tree::Word(name)] => Some((name, output, parameters)),
            _ => None,
        },
        ([output @ .., Tree::Word(name)], [Tree::Group(_, parameters), ..]) => {
            Some((name, output, parameters))
        }
        _ => None,
    }
}

/// The type that a declaration starts with.
#[derive(Default)]
struct Specifier<'a> {
    keyword: Option<&'a str>,
    name: &'a str,
    body: Option<Rc<Body>>,
}

impl Specifier<'_> {
    fn member(&self, name: &str) -> Member {
        Member {
            name: name.into(),
            is_bit_field: false,
            type_name: self.name.into(),
            body: self.body.clone(),
        }
    }
}

fn declarators<'a>(mut trees: &[Tree<'a>]) -> (Specifier<'a>, Vec<Member>) {
    let mut specifier = Specifier::default();
    while let [first, rest @ ..] = trees {
        match *first {
            Tree::Word("typedef" | "extern" | "static" | "inline" | "constexpr") => {}
            Tree::Word(keyword @ ("struct" | "union" | "enum")) => {
                specifier.keyword = Some(keyword)
            }
            Tree::Word(
                name @ ("signed" | "unsigned" | "char" | "short" | "int" | "long" | "double"),
            ) => specifier.name = name,
            Tree::Word(name) if is_name(name) && specifier.name.is_empty() => specifier.name = name,
            _ => break,
        }
        trees = rest;
    }
    if let Some(index) = trees.iter().position(|tree| matches!(tree, Tree::Group("{", _)))
        && let (Some(keyword), Tree::Group(_, inner)) = (specifier.keyword, &trees[index])
    {
        specifier.body =
            Some(Rc::new(if keyword == "enum" { values(inner) } else { fields(inner) }));
        trees = &trees[index + 1..];
    }
    let members = trees.split(|tree| tree.is(",")).filter_map(|declarator| {
        let is_bit_field = declarator.iter().any(|tree| tree.is(":"));
        Some(Member { is_bit_field, ..specifier.member(declared_name(declarator)?) })
    });
    let members = members.collect();
    (specifier, members)
}

/// The `name` in `*name[4]`, `name : 3`, `name = 1` or `(*name)(int)`.
fn declared_name<'a>(declarator: &[Tree<'a>]) -> Option<&'a str> {
    match declarator.iter().find(|tree| !tree.is("*"))? {
        Tree::Word(name) if is_name(name) => Some(name),
        Tree::Group("(", inner) => declared_name(inner),
        _ => None,
    }
}

fn values(trees: &[Tree<'_>]) -> Body {
    let names = trees.split(|tree| tree.is(",")).filter_map(declared_name);
    names.map(|name| (name.into(), Member::default())).collect()
}

fn fields(trees: &[Tree<'_>]) -> Body {
    let mut body = Body::new();
    for mut declaration in trees.split(|tree| tree.is(";")) {
        // A constructor, as in `dim3`, has a body and needs no semicolon.
        while let Some(end) = declaration
            .windows(2)
            .position(|pair| matches!(pair, [Tree::Group("(", _), Tree::Group("{", _)]))
        {
            declaration = &declaration[end + 2..];
        }
        let (specifier, members) = declarators(declaration);
        if members.is_empty() && specifier.keyword != Some("enum") {
            body.extend(specifier.body.iter().flat_map(|unnamed| Body::clone(unnamed)));
        }
        body.extend(members.into_iter().map(|member| (member.name.clone(), member)));
    }
    body
}
