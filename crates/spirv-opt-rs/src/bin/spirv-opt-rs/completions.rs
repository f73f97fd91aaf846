//! Scripts that complete the flags in a shell.

use crate::entries::{Entry, entries, names};
use anyhow::{Result, bail};
use spirv_opt_rs::{Argument, TargetEnv};
use std::ffi::OsStr;

pub fn script(shell: &OsStr) -> Result<String> {
    Ok(match shell.to_str() {
        Some("bash") => bash(),
        Some("zsh") => zsh(),
        Some("fish") => entries().map(|entry| fish_line(&entry)).collect(),
        _ => bail!("{shell:?} is not bash, zsh or fish"),
    })
}

/// The values of a flag's argument, separated by spaces, if they can be listed.
fn choices(entry: &Entry) -> Option<String> {
    let (Argument::Required(placeholder) | Argument::Optional(placeholder)) = entry.argument else {
        return None;
    };
    if entry.name == "--target-env" {
        return Some(TargetEnv::all().map(|env| env.to_string()).collect::<Vec<_>>().join(" "));
    }
    // Placeholders are upper case, so one in lower case spells the values out.
    let is_literal = placeholder.chars().all(|it| it.is_ascii_lowercase() || it == '|');
    is_literal.then(|| placeholder.replace('|', " "))
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn bash() -> String {
    let names = names().collect::<Vec<_>>().join(" ");
    let cases: String = entries()
        .filter_map(|entry| {
            Some(format!("        {}) words='{}' ;;\n", entry.name, choices(&entry)?))
        })
        .collect();
    format!(
        r#"_spirv_opt_rs() {{
    local flag=$3 words=
    [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD - 2]}}
    case $flag in
{cases}    esac
    [[ $2 == -* ]] && words='{names}'
    COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _spirv_opt_rs spirv-opt-rs
"#
    )
}

fn zsh() -> String {
    let specification = |entry: Entry| {
        let summary = entry.summary().replace('[', r"\[").replace(']', r"\]");
        let values = choices(&entry).map_or("_files".to_owned(), |values| format!("({values})"));
        let (joiner, argument) = match entry.argument {
            Argument::Required(_) => ("=", format!(":value:{values}")),
            Argument::Optional(_) => ("=-", format!("::value:{values}")),
            _ => ("", String::new()),
        };
        let joiner = if entry.is_short() { "" } else { joiner };
        let quoted = single_quoted(&format!("*{}{joiner}[{summary}]{argument}", entry.name));
        format!("    {quoted} \\\n")
    };
    let flags: String = entries().map(specification).collect();
    format!("#compdef spirv-opt-rs\n_arguments \\\n{flags}    '*:module:_files'\n")
}

fn fish_line(entry: &Entry) -> String {
    let style = if entry.name.starts_with("--") { "-l" } else { "-o" };
    let name = entry.name.trim_start_matches('-');
    let required = if matches!(entry.argument, Argument::Required(_)) { " -r" } else { "" };
    let values = choices(entry).map(|values| format!(" -f -a '{values}'")).unwrap_or_default();
    let summary = single_quoted(entry.summary());
    format!("complete -c spirv-opt-rs {style} {name}{required}{values} -d {summary}\n")
}
