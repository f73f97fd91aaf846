//! Reading files within the size limit, and replacing them atomically.

use anyhow::{Context, Result, ensure};
use spirv_opt_rs::MAX_MODULE_BYTES;
use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub const NOT_TEXT: &str = "it is not UTF-8 text";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).context("cannot read it")?;
    let size = file.metadata().context("cannot read it")?.len();
    read_all(file, size)
}

pub fn read_stdin() -> Result<Vec<u8>> {
    read_all(io::stdin().lock(), 0)
}

fn read_all(source: impl Read, expected_size: u64) -> Result<Vec<u8>> {
    const LIMIT: u64 = MAX_MODULE_BYTES as u64;
    let check = |size: u64| {
        ensure!(size <= LIMIT, "it is over the limit of {} MiB", LIMIT >> 20);
        Ok(())
    };
    check(expected_size)?;
    let mut bytes = Vec::with_capacity(expected_size as usize);
    source.take(LIMIT + 1).read_to_end(&mut bytes).context("cannot read it")?;
    check(bytes.len() as u64)?;
    Ok(bytes)
}

/// The text of a file, with each kind of line end made a line feed.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read(path)?).context(NOT_TEXT)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The text in `bytes`, which are UTF-8 unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // The reader has seen all it wants, as with `-h | grep -q FLAG`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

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
    }
    temporary.persist(target)?;
    Ok(())
}
