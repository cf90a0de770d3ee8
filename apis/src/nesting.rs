//! Refusing source text that is nested too deeply for a compiler's [stack](crate::stack).

use crate::{Error, Result};

/// The costliest brackets fill a third of the stack at this depth.
const MAX_DEPTH: usize = 10_000;

/// Checks how deeply the brackets of `text` nest, outside of comments and literals. The text is
/// C++ or NVVM IR, which differ here only in what begins a `line_comment`.
pub(crate) fn check(name: &str, text: &str, line_comment: &[u8]) -> Result<()> {
    let (mut rest, mut depth) = (text.as_bytes(), 0_usize);
    loop {
        rest = match rest {
            [] => return Ok(()),
            [b'(' | b'[' | b'{', ..] if depth == MAX_DEPTH => {
                return Err(Error::invalid_argument(format_args!(
                    "`{name}` nests brackets more than {MAX_DEPTH} deep, which could overflow the compiler's stack"
                )));
            }
            [b'(' | b'[' | b'{', rest @ ..] => {
                depth += 1;
                rest
            }
            [b')' | b']' | b'}', rest @ ..] => {
                depth = depth.saturating_sub(1);
                rest
            }
            [b'"', rest @ ..] => after_string(rest),
            // Any other apostrophe may separate digits.
            [b'\'', b'\\', _, b'\'', rest @ ..] | [b'\'', _, b'\'', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => after(b"*/", rest),
            [first, ..] if is_in_word(first) => after_word(rest),
            _ if rest.starts_with(line_comment) => after(b"\n", rest),
            [_, rest @ ..] => rest,
        };
    }
}

fn after<'a>(end: &[u8], text: &'a [u8]) -> &'a [u8] {
    let found = text.windows(end.len()).position(|window| window == end);
    found.map_or(&[], |start| &text[start + end.len()..])
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Skips a name or a number, and the raw string that it may begin.
fn after_word(text: &[u8]) -> &[u8] {
    match text.split_at(text.iter().take_while(|byte| is_in_word(byte)).count()) {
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

fn after_string(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [] => return text,
            [b'"' | b'\n', rest @ ..] => return rest,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}
