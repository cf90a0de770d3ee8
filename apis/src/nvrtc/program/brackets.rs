//! Telling the brackets of C++ from its comments and literals, as NVRTC does.

use crate::Result;
use crate::nesting::{self, after};

/// Refuses `source` if its brackets nest too deeply.
pub(super) fn check(name: &str, source: &str) -> Result<()> {
    let joined: String = source.split_inclusive('\n').map(without_continuation).collect();
    nesting::check(name, &joined, after_token)
}

fn without_continuation(line: &str) -> &str {
    line.strip_suffix("\\\n").or_else(|| line.strip_suffix("\\\r\n")).unwrap_or(line)
}

fn after_token(text: &[u8]) -> &[u8] {
    match text {
        [] => text,
        [b'/', b'/', rest @ ..] => after(b"\n", rest),
        [b'/', b'*', rest @ ..] => after(b"*/", rest),
        [quote @ (b'"' | b'\''), rest @ ..] => after_literal(*quote, rest),
        [b'0'..=b'9', ..] => after_number(text),
        [first, ..] if is_in_name(first) => after_name(text),
        [_, rest @ ..] => rest,
    }
}

/// A literal that is never closed ends with its line.
fn after_literal(quote: u8, mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [] => return text,
            [end, rest @ ..] if *end == quote || *end == b'\n' => return rest,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}

/// An apostrophe in a number separates digits, and begins no literal.
fn after_number(mut text: &[u8]) -> &[u8] {
    while let [b'\'', next, rest @ ..] | [next, rest @ ..] = text
        && (is_in_name(next) || *next == b'.')
    {
        text = rest;
    }
    text
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Also skips the raw string that the name may begin.
fn after_name(text: &[u8]) -> &[u8] {
    match text.split_at(text.iter().take_while(|byte| is_in_name(byte)).count()) {
        (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", rest) => after_raw_string(rest).unwrap_or(rest),
        (_, rest) => rest,
    }
}

/// NVRTC reads one as raw even if its delimiter has a character that C++ forbids.
fn after_raw_string(text: &[u8]) -> Option<&[u8]> {
    const LONGEST_DELIMITER: usize = 16;
    let text: &[u8] = text.strip_prefix(b"\"")?;
    let mut start = text.iter().take(LONGEST_DELIMITER + 1).take_while(|it| **it != b'\n');
    let (delimiter, rest) = text.split_at(start.position(|byte| *byte == b'(')?);
    Some(after(&[b")", delimiter, b"\""].concat(), rest))
}
