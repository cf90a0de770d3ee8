//! Keeping other users out. The driver trusts machine code, and anyone can compute a checksum.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod system;

pub(super) use self::system::*;

/// Whether the program has more rights than whoever set its environment, as a setuid one has.
pub(super) fn is_privileged() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes any number.
    return unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    #[cfg(not(target_os = "linux"))]
    false
}
