//! The small modules in `validation/*.cases`, each of which keeps or breaks one rule.
//!
//! A paragraph is `# a topic`, the lines of a valid module, and then variants of that module. A
//! variant starts with `error: PART OF OUR MESSAGE` or `valid: WHY`. `;` also ends a line.
//!
//! | Line | Meaning |
//! |---|---|
//! | `env: vulkan1.3`, `flags: --relax-struct-store` | For both validators. The default is `spv1.6`. |
//! | `unconfirmed: WHY` | The case is not put to spirv-val. |
//! | `stage: Fragment` | The stage of `%main`, if not `GLCompute`. |
//! | `uses: Int64 SPV_KHR_abort` | Capabilities, with the extensions that they need, and extensions. |
//! | `lists: %a %b` | The interface, if not every variable that may be listed. |
//! | `without: TEXT` | Drops the earlier lines that have this text. |
//! | `> ...`, `< ...` | Instructions in the body of `%main`, and after it. |
//! | Anything else | An instruction at module scope, or a whole function. |
//!
//! A variant's line that starts like an earlier one, with `%id =` or `OpMemoryModel`, replaces it.
//! Common types and constants are supplied to the modules that name them.

mod module;
mod supplied;

use crate::files;
use anyhow::{Context, Result};
use spirv_opt_rs::IrContext;

/// One module and the verdict on it.
pub struct Case {
    /// What it shows.
    pub title: String,
    /// The module.
    pub module: IrContext,
    /// The target environment and any other flags, as both validators spell them.
    pub flags: Vec<String>,
    /// Part of our error message, unless the module is valid.
    pub error: Option<String>,
    /// Whether spirv-val can judge it.
    pub is_confirmable: bool,
}

/// Every case of every file.
pub fn cases() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in files::with_extension(&files::folder("validation"), "cases")? {
        let text = std::fs::read_to_string(path)?;
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
        for paragraph in lines.split(|line| line.is_empty()) {
            let lines: Vec<&str> =
                paragraph.iter().flat_map(|line| line.split(';')).map(str::trim).collect();
            let mut parts = lines.chunk_by(|_, next| !starts_variant(next));
            let Some(shared) = parts.next() else { continue };
            cases.push(case(shared, &[])?);
            for variant in parts {
                cases.push(case(shared, variant)?);
            }
        }
    }
    Ok(cases)
}

fn starts_variant(line: &str) -> bool {
    line.starts_with("error: ") || line.starts_with("valid: ")
}

fn case(shared: &[&str], variant: &[&str]) -> Result<Case> {
    let title = format!("{}: {}", shared[0], variant.first().unwrap_or(&"as it is"));
    let setting = |key| setting(&[shared, variant].concat(), key);
    let env = setting("env:").unwrap_or("spv1.6");
    let flags =
        ["--target-env", env].into_iter().chain(setting("flags:").unwrap_or("").split_whitespace());
    Ok(Case {
        module: module::build(shared, variant, env.parse()?).with_context(|| title.clone())?,
        flags: flags.map(str::to_owned).collect(),
        error: setting("error:").map(str::to_owned),
        is_confirmable: setting("unconfirmed:").is_none(),
        title,
    })
}

/// The value of the last line that starts with `key`.
fn setting<'a>(lines: &[&'a str], key: &str) -> Option<&'a str> {
    lines.iter().rev().find_map(|line| line.strip_prefix(key)).map(str::trim)
}
