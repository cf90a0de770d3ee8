//! Finding what a text may include, without preprocessing it.
//!
//! Conditions are not evaluated and comments are not skipped, so this finds too much rather than
//! too little.

/// A header that a text includes or asks about.
pub(super) struct Include {
    /// A relative path that does not lead upwards.
    pub(super) name: String,
    /// If so, it is first looked for beside the text.
    pub(super) is_quoted: bool,
}

/// The clock, and the trigraphs that could hide a directive.
const UNCOVERED: [&str; 5] = ["__TIME__", "__DATE__", "__TIMESTAMP__", "??=", "??/"];

/// Gives nothing if the text may depend on more than the files below the directories searched.
pub(super) fn scan(text: &[u8]) -> Option<Vec<Include>> {
    if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = text {
        return None; // UTF-16
    }
    let text = spliced(&String::from_utf8_lossy(text));
    if UNCOVERED.iter().any(|word| text.contains(word)) {
        return None;
    }

    let mut includes = Vec::new();
    for (start, sign) in text.match_indices('#').chain(text.match_indices("%:")) {
        let (word, rest) = next_word(&text[start + sign.len()..]);
        if matches!(word, "include" | "include_next" | "embed") && begins_line(&text[..start]) {
            includes.push(operand(rest)?);
        }
    }
    for (start, _) in text.match_indices("__has_") {
        let (word, rest) = next_word(&text[start..]);
        if matches!(word, "__has_include" | "__has_include_next" | "__has_embed") {
            match skip_blanks(rest).strip_prefix('(') {
                Some(rest) => includes.push(operand(rest)?),
                // It is being given another name.
                None if is_in_definition(&text[..start]) => return None,
                None => {}
            }
        }
    }
    Some(includes)
}

/// Joins each line that ends in a backslash to the next, and ends all others with `\n`.
fn spliced(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for line in text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')) {
        match line.trim_end().strip_suffix('\\') {
            Some(start) => joined.push_str(start),
            None => joined.extend([line, "\n"]),
        }
    }
    joined
}

/// Whether only blanks and comments may come between the start of a line and the end of `before`.
fn begins_line(before: &str) -> bool {
    let before = before.trim_end_matches(is_blank);
    before.is_empty() || before.ends_with('\n') || before.ends_with("*/")
}

fn is_in_definition(before: &str) -> bool {
    let line = before.rsplit_once('\n').map_or(before, |(_, line)| line);
    line.split(|c| !is_in_word(c)).any(|word| word == "define")
}

/// Gives nothing for a macro, an absolute path, or one that leads upwards.
fn operand(text: &str) -> Option<Include> {
    let text = skip_blanks(text);
    let is_quoted = text.starts_with('"');
    let (name, _) = text.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
    let escapes = name.trim_start().starts_with(['/', '\\'])
        || name.contains([':', char::REPLACEMENT_CHARACTER])
        || name.split(['/', '\\']).any(|part| part.trim() == "..");
    (!escapes).then(|| Include { name: name.to_owned(), is_quoted })
}

fn next_word(text: &str) -> (&str, &str) {
    let text = skip_blanks(text);
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(is_blank);
        match text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

fn is_blank(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || c == '\0')
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
