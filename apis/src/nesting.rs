//! Refusing source text that is nested too deeply for a compiler's [stack](crate::stack).

use crate::{Error, Result};

/// The costliest brackets fill a third of the stack at this depth.
const MAX_DEPTH: usize = 10_000;

/// Checks how deeply the brackets of `text` nest. `after_token` knows the language: it skips at
/// least a byte, and all of a comment or literal.
pub(crate) fn check(name: &str, text: &str, after_token: fn(&[u8]) -> &[u8]) -> Result<()> {
    let (mut rest, mut depth) = (text.as_bytes(), 0_usize);
    while let Some(first) = rest.first() {
        match first {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(Error::invalid_argument(format_args!(
                "`{name}` nests brackets more than {MAX_DEPTH} deep, which could overflow the compiler's stack"
            )));
        }
        rest = after_token(rest);
    }
    Ok(())
}

/// What follows the first `end` in `text`, which is nothing if there is none.
pub(crate) fn after<'a>(end: &[u8], text: &'a [u8]) -> &'a [u8] {
    let found = text.windows(end.len()).position(|window| window == end);
    found.map_or(&[], |start| &text[start + end.len()..])
}
