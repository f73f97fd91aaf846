//! Finds the inputs of a batch and gives each its output, before anything is written.

use crate::common::{Format, Source, terminal};
use crate::output::NewContents;
use crate::{lines, search};
use anyhow::{Context, Result, bail, ensure};
use clap_lex::OsStrExt;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

const CHANGES_FORM: &str = "--in-place cannot turn text into binary or back; see --emit";

/// One module to optimize.
pub struct Task {
    pub input: PathBuf,
    pub output: PathBuf,
}

impl Task {
    /// Refuses to replace a text with `bytes` if they are a binary. Assembly and hexadecimal dumps
    /// are read under any name, so the plan cannot tell them all.
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        if self.input == self.output && Format::starts_binary(bytes) && self.input.is_file() {
            let mut start = [0; 4];
            File::open(&self.input)?.read_exact(&mut start)?;
            ensure!(Format::starts_binary(&start), CHANGES_FORM);
        }
        Ok(())
    }

    pub fn source(&self) -> Source<'_> {
        Source::File(&self.input)
    }

    /// Makes the folders that lead to the output, which is to hold `bytes`.
    pub fn prepare<'a>(&'a self, bytes: &'a [u8]) -> Result<NewContents<'a>> {
        if let Some(folder) = self.output.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", terminal::name(folder)))?;
        }
        Ok(NewContents { path: &self.output, bytes, source: self.source() })
    }
}

/// The tasks for `arguments`, in a fixed order. With no `out_dir`, each input is replaced.
///
/// A missing or unreadable input is still a task: it fails in its turn without stopping the rest.
pub fn tasks(arguments: &[PathBuf], out_dir: Option<&Path>, format: Format) -> Result<Vec<Task>> {
    let real_out_dir = out_dir.map(real);
    let mut found = Vec::new();
    for path in expand_lists(arguments)? {
        if path.is_dir() {
            found.extend(inputs_in(&path, real_out_dir.as_deref()));
        } else {
            found.push((kept_part(&path), path));
        }
    }
    ensure!(!found.is_empty(), "no input: name modules, or folders that hold .spv files");

    let mut tasks: Vec<Task> = Vec::new();
    // By the real path of each output, the real path of its input and the index of its task.
    let mut writers: HashMap<PathBuf, (PathBuf, usize)> = HashMap::new();
    for (mut relative, input) in found {
        let real_input = real(&input);
        if Format::of(&input) != format {
            ensure!(out_dir.is_some(), "{}: {CHANGES_FORM}", terminal::name(&input));
            relative.set_extension(format.extension());
        }
        let (output, real_output) = match out_dir.zip(real_out_dir.as_ref()) {
            Some((folder, real_folder)) => {
                (folder.join(&relative), real(&real_folder.join(relative)))
            }
            None => (input.clone(), real_input.clone()),
        };
        match writers.get(&real_output) {
            Some((same, _)) if *same == real_input => {}
            Some((_, index)) => bail!(
                "{} and {} would both be written to {}",
                terminal::name(&tasks[*index].input),
                terminal::name(&input),
                terminal::name(&output)
            ),
            None => {
                writers.insert(real_output, (real_input, tasks.len()));
                tasks.push(Task { input, output });
            }
        }
    }
    let overwritten = writers.values().filter(|(input, _)| writers.contains_key(input));
    if let Some(index) = overwritten.map(|(_, index)| *index).min().filter(|_| out_dir.is_some()) {
        bail!(
            "{} would be overwritten; --in-place allows that",
            terminal::name(&tasks[index].input)
        );
    }
    Ok(tasks)
}

/// Whether `argument` names a list of inputs.
pub fn is_list(argument: &Path) -> bool {
    list_name(argument).is_some()
}

fn list_name(argument: &Path) -> Option<&Path> {
    argument.as_os_str().strip_prefix("@").map(Path::new)
}

fn expand_lists(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for argument in arguments {
        ensure!(argument.as_os_str() != "-", "a batch cannot read standard input");
        if let Some(list) = list_name(argument) {
            let lines = lines::read(list).with_context(|| terminal::name(list))?;
            let lines = lines.iter().map(|line| line.trim());
            paths.extend(lines.filter(|it| !it.is_empty() && !it.starts_with('#')).map(Into::into));
        } else {
            paths.push(argument.clone());
        }
    }
    Ok(paths)
}

/// The `.spv` files under `folder`, relative to it and in full. Earlier results are left out.
fn inputs_in(folder: &Path, real_out_dir: Option<&Path>) -> Vec<(PathBuf, PathBuf)> {
    let paths = search::modules(folder, |inner| real_out_dir == Some(&real(inner))).into_iter();
    paths.map(|path| (path.strip_prefix(folder).unwrap_or(&path).to_owned(), path)).collect()
}

/// What the output of a file named directly keeps of its path: all of it if that stays inside the
/// output folder, and otherwise its name.
fn kept_part(path: &Path) -> PathBuf {
    if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        path.components().filter(|part| *part != Component::CurDir).collect()
    } else {
        path.file_name().unwrap_or_default().into()
    }
}

/// One name for a file however it is reached, as far as it exists yet.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
