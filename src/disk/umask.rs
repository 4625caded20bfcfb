//! The permissions of new files.

use rustix::fs::Mode;
use rustix::process::umask;

/// Keeps the umask from taking any permission from a file's owner, here and in git.
/// Whether the owner may execute a file is part of a tree's hash.
pub fn keep_owner_permissions() {
    let inherited = umask(Mode::RWXG | Mode::RWXO);
    umask(inherited - Mode::RWXU);
}
