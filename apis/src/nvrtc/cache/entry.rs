//! The name and the bytes of an entry.

use std::ffi::OsStr;

use sha2::{Digest, Sha256};

use super::key::Key;
use crate::nvrtc::compiler::unit::Compiled;
use crate::{CodeKind, DeviceCode};

/// Every format begins with this, so that each release evicts the entries of all.
pub(super) const MAGIC: &[u8] = b"cuda-api";

/// It is part of the key too, so releases with different formats do not overwrite each other.
pub(super) const FORMAT: u32 = 1;

pub(super) const EXTENSION: &str = "kernel";
pub(super) const PARTIAL_EXTENSION: &str = "kernel-partial";

/// How far the writer of a file has got.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Whole,
    Partial,
}

impl State {
    /// That of the file with this name, if the name is one that the cache gives.
    pub(super) fn of(file_name: &OsStr) -> Option<Self> {
        let (key, rest) = file_name.to_str()?.split_once('.')?;
        match rest.split_once('.') {
            _ if !Key::is_name(key) => None,
            None if rest == EXTENSION => Some(Self::Whole),
            Some((_random, PARTIAL_EXTENSION)) => Some(Self::Partial),
            _ => None,
        }
    }
}

pub(super) fn encode(key: &Key, (code, names): &Compiled) -> Vec<u8> {
    let mut bytes = header(key);
    for field in [code.as_bytes()].into_iter().chain(names.iter().map(String::as_bytes)) {
        bytes.extend((field.len() as u64).to_le_bytes());
        bytes.extend(field);
    }
    bytes.extend(Sha256::digest(&bytes));
    bytes
}

/// Gives nothing if the entry is damaged, of another format, or for another key.
///
/// # Safety
/// `bytes` must not be forged, and `kind` must be the one that `key` was made from.
pub(super) unsafe fn decode(bytes: &[u8], key: &Key, kind: CodeKind) -> Option<Compiled> {
    let (body, checksum) = bytes.split_last_chunk::<32>()?;
    if <[u8; 32]>::from(Sha256::digest(body)) != *checksum {
        return None;
    }
    let mut rest = body.strip_prefix(header(key).as_slice())?;
    // SAFETY: the checksum shows that these are the bytes that NVRTC gave for this key.
    let code = unsafe { DeviceCode::from_bytes(kind, take_field(&mut rest)?) };
    let mut names = Vec::new();
    while !rest.is_empty() {
        names.push(str::from_utf8(take_field(&mut rest)?).ok()?.to_owned());
    }
    Some((code, names))
}

fn header(key: &Key) -> Vec<u8> {
    [MAGIC, &FORMAT.to_le_bytes(), key.as_bytes()].concat()
}

fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    *bytes = rest;
    Some(field)
}
