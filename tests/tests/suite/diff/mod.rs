//! The semantic diff.

mod matching;
mod output;
mod truthful;

use spirv_opt_core::IrContext;
use spirv_opt_diff::{Differ, Style};
use spirv_opt_text::Assembler;

/// Ids are numbered as they appear, so that two modules seldom agree on them.
fn parse(text: &str) -> IrContext {
    IrContext::from_words(Assembler::new().keep_numeric_ids(false).assemble(text).unwrap()).unwrap()
}

fn plain() -> Style {
    Style::new().header(false).indent(false)
}

/// The lines of the diff that are marked.
fn marked(differ: Differ, src: &str, dst: &str) -> Vec<String> {
    let text = differ.diff(&parse(src), &parse(dst)).render(&plain().friendly_names(true));
    text.lines().filter(|line| !line.starts_with(' ')).map(str::to_owned).collect()
}
