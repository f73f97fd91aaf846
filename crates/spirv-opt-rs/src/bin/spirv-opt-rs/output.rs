//! Replacing files atomically.

use crate::common::{Source, terminal};
use crate::interrupt;
use anyhow::{Context, Result};
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};
use same_file::Handle;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// What a file is to hold.
pub struct NewContents<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    /// What the bytes were made from, which may be the same file.
    pub source: Source<'a>,
}

impl NewContents<'_> {
    fn failure(&self) -> String {
        format!("cannot write {}", terminal::name(self.path))
    }
}

/// Gives `files` their contents. None is replaced until all are written, and no signal comes
/// between. Links are followed and permissions kept; devices and pipes are written to, not replaced.
pub fn write(files: &[NewContents<'_>]) -> Result<()> {
    let mut regular = Vec::new();
    for file in files {
        match destination(file.path).with_context(|| file.failure())? {
            // This may wait for a reader, so it has to stay open to signals.
            Destination::Stream => (File::options().append(true).open(file.path))
                .and_then(|mut stream| stream.write_all(file.bytes))
                .with_context(|| file.failure())?,
            Destination::File(target, existing) => regular.push((file, target, existing)),
        }
    }
    interrupt::deferred(|| {
        let mut drafts = Vec::new();
        for (file, target, existing) in regular {
            drafts
                .push((file, Draft::new(file, target, existing).with_context(|| file.failure())?));
        }
        drafts.into_iter().try_for_each(|(file, it)| it.publish().with_context(|| file.failure()))
    })
}

/// Whether `path` is the regular file that `source` reads, under whatever name.
pub fn is_source(path: &Path, source: Source<'_>) -> bool {
    let source = match source {
        Source::Stdin => Handle::stdin(),
        Source::File(input) if input.is_file() => Handle::from_path(input),
        Source::File(_) => return false,
    };
    path.is_file() && source.is_ok_and(|it| Handle::from_path(path).is_ok_and(|path| path == it))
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

/// New contents in a temporary file, which goes when this is dropped.
struct Draft {
    temporary: NamedTempFile,
    target: PathBuf,
    /// The target exists, and is only an earlier output, which another run can make again.
    replaces_output: bool,
}

impl Draft {
    fn new(
        file: &NewContents<'_>,
        target: PathBuf,
        existing: Option<Metadata>,
    ) -> io::Result<Self> {
        let permissions = existing.map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            // Renaming would get past the file's own protection.
            File::options().write(true).open(&target)?;
        }
        let folder = target.parent().unwrap_or(&target);
        let mut temporary =
            tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        temporary.as_file_mut().write_all(file.bytes)?;
        let mut replaces_output = false;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
            replaces_output = !is_source(&target, file.source);
            if !replaces_output {
                // A crash of the machine must not take both the old bytes and the new.
                temporary.as_file().sync_all()?;
            }
        }
        Ok(Self { temporary, target, replaces_output })
    }

    fn publish(self) -> io::Result<()> {
        if !(self.replaces_output && exchange(self.temporary.path(), &self.target)) {
            self.temporary.persist(self.target)?;
        }
        Ok(())
    }
}

/// Swaps two files, if the system can. Renaming over a file makes ext4 write the new one to disk
/// first, which costs a tenth of a small job, and this does not.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}
