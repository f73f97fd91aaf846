//! The flags of the program itself. The rest belong to the library's `Optimizer`.

use crate::args::Parser;
use crate::command::{Output, StatsFormat};
use crate::common::Format;
use crate::{completions, help};
use anyhow::{Context, Result, bail, ensure};
use spirv_opt_rs::Argument;
use std::ffi::OsString;

pub struct ProgramFlag {
    pub name: &'static str,
    pub argument: Argument,
    pub help: &'static str,
    /// Takes the argument, which is empty if there is none.
    pub apply: fn(&mut Parser, OsString) -> Result<()>,
}

pub const PROGRAM_FLAGS: &[ProgramFlag] = &[
    ProgramFlag {
        name: "-o",
        argument: Argument::Required("FILE"),
        help: "Write to FILE, which may be the input, or to standard output if FILE is -.",
        apply: |it, file| {
            ensure!(!file.is_empty(), "it needs FILE");
            set_output(it, Output::File(file.into()))
        },
    },
    ProgramFlag {
        name: "--out-dir",
        argument: Argument::Required("FOLDER"),
        help: "Optimize many inputs, and write each under FOLDER at its relative path.\n\n\
               An input is a file, a folder to search for .spv files, or @LIST, a file that names \
               one input on each line.",
        apply: |it, folder| {
            ensure!(!folder.is_empty(), "it needs FOLDER");
            ensure!(folder != "-", "a batch cannot write to standard output");
            set_output(it, Output::Folder(folder.into()))
        },
    },
    ProgramFlag {
        name: "--in-place",
        argument: Argument::None,
        help: "Optimize many inputs, and replace each.",
        apply: |it, _| set_output(it, Output::InPlace),
    },
    ProgramFlag {
        name: "--link-stages",
        argument: Argument::None,
        help: "Optimize the inputs together, as the stages of one graphics pipeline.\n\n\
               After any other passes it runs -O, moves constant outputs into the next stage, and \
               removes the outputs that it does not read. The results fit only each other.",
        apply: |it, _| set(&mut it.command.link_stages, true),
    },
    ProgramFlag {
        name: "-j",
        argument: Argument::Required("N"),
        help: "Optimize N modules at a time, rather than one on each core.",
        apply: |it, count| {
            let parsed = count.to_str().and_then(|count| count.parse().ok());
            let threads = parsed.with_context(|| format!("{count:?} is not a positive number"))?;
            set(&mut it.command.threads, Some(threads))
        },
    },
    ProgramFlag {
        name: "--emit",
        argument: Argument::Required("binary|text"),
        help: "Write a binary module, which is the default, or assembly.",
        apply: |it, form| match form.to_str() {
            Some("binary") => set(&mut it.command.format, Format::Binary),
            Some("text") => set(&mut it.command.format, Format::Assembly),
            _ => bail!("{form:?} is neither binary nor text"),
        },
    },
    ProgramFlag {
        name: "-Oconfig",
        argument: Argument::Required("FILE"),
        help: "Read more flags from FILE, as if they stood here. # starts a comment.",
        apply: |it, file| it.read_config(file.as_ref()),
    },
    ProgramFlag {
        name: "--print-all",
        argument: Argument::None,
        help: "Print the assembly before each pass and after the last, on standard error.",
        apply: |it, _| set(&mut it.command.print_all, true),
    },
    ProgramFlag {
        name: "--print-changes",
        argument: Argument::None,
        help: "Print the diff of each pass that changes the module, on standard error.",
        apply: |it, _| set(&mut it.command.print_changes, true),
    },
    ProgramFlag {
        name: "--print-steps",
        argument: Argument::None,
        help: "Print the diff of each step that changes the module, on standard error.\n\n\
               A step is one run of one engine, on a function or on the module.",
        apply: |it, _| set(&mut it.command.print_steps, true),
    },
    ProgramFlag {
        name: "--report",
        argument: Argument::Required("FILE.html"),
        help: "Write a page with the size, time and diff of each pass, and totals by engine.",
        apply: |it, file| {
            // Without its argument, the flag would take the input's name and overwrite that.
            let is_page = file.as_encoded_bytes().to_ascii_lowercase().ends_with(b".html");
            ensure!(!file.is_empty(), "it needs FILE.html");
            ensure!(
                is_page || it.is_argument_joined,
                "{file:?} does not end in .html; --report=FILE takes any name"
            );
            set(&mut it.command.report, Some(file.into()))
        },
    },
    ProgramFlag {
        name: "--time-report",
        argument: Argument::None,
        help: "Print the time that each pass takes, on standard error.",
        apply: |it, _| set(&mut it.command.time_report, true),
    },
    ProgramFlag {
        name: "--stats",
        argument: Argument::Optional("json"),
        help: "Print sizes before and after, and time by pass.\n\n\
               They go to standard output, or to standard error if the module goes there.",
        apply: |it, form| match form.to_str() {
            Some("") => set(&mut it.command.stats, Some(StatsFormat::Table)),
            Some("json") => set(&mut it.command.stats, Some(StatsFormat::Json)),
            _ => bail!("{form:?} is not json"),
        },
    },
    ProgramFlag {
        name: "--completions",
        argument: Argument::Required("bash|zsh|fish"),
        help: "Print a script that completes the flags in that shell.",
        apply: |it, shell| set(&mut it.answer, Some(completions::script(&shell)?)),
    },
    ProgramFlag {
        name: "--version",
        argument: Argument::None,
        help: "Print the version.",
        apply: |it, _| set(&mut it.answer, Some(help::version())),
    },
    ProgramFlag {
        name: "--help",
        argument: Argument::None,
        help: "Print every flag, with details.",
        apply: |it, _| set(&mut it.answer, Some(help::text(help::Detail::Full))),
    },
    ProgramFlag {
        name: "-h",
        argument: Argument::None,
        help: "Print every flag, with a summary.",
        apply: |it, _| set(&mut it.answer, Some(help::text(help::Detail::Summary))),
    },
];

fn set<T>(field: &mut T, value: T) -> Result<()> {
    *field = value;
    Ok(())
}

fn set_output(parser: &mut Parser, output: Output) -> Result<()> {
    ensure!(parser.command.output.is_none(), "give only one of -o, --out-dir and --in-place");
    set(&mut parser.command.output, Some(output))
}
