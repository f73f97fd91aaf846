//! Replacing files atomically.

use anyhow::{Context, Result};
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Gives `path` new contents, all or nothing. Links are followed and permissions kept; devices and
/// pipes are written to, not replaced.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let outcome = destination(path).and_then(|destination| match destination {
        Destination::Stream => File::options().append(true).open(path)?.write_all(bytes),
        Destination::File(target, existing) => replace(&target, existing, bytes),
    });
    outcome.with_context(|| format!("cannot write {}", path.display()))
}

enum Destination {
    Stream,
    /// Where the links lead, and the file that is there now.
    File(PathBuf, Option<Metadata>),
}

fn destination(path: &Path) -> io::Result<Destination> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let metadata = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Destination::File(path, None));
            }
            outcome => outcome?,
        };
        // These links name open descriptors, whose holders would not see a replacement.
        let is_descriptor = path.starts_with("/proc") || path.starts_with("/dev/fd");
        if metadata.is_file() {
            return Ok(Destination::File(path, Some(metadata)));
        } else if !metadata.is_symlink() || is_descriptor {
            return Ok(Destination::Stream);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(target: &Path, existing: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    let permissions = existing.map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        // Renaming would get past the file's own protection.
        File::options().write(true).open(target)?;
    }
    let folder = target.parent().unwrap_or(target);
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
        // Renaming over a file makes ext4 write the new one to disk first, which costs a tenth of a
        // small job. Exchanging them does not, and leaves the old contents to go with `temporary`.
        #[cfg(target_os = "linux")]
        if renameat_with(CWD, temporary.path(), CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    temporary.persist(target)?;
    Ok(())
}
