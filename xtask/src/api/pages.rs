//! Reads the API from rustdoc's pages, which show it as users get it, re-exports included.

use crate::shell;
use anyhow::{Context, Result, ensure};
use spirv_opt_tests::files;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

pub fn library() -> Result<BTreeSet<String>> {
    shell::run(&mut shell::cargo("doc --quiet --no-deps --lib -p spirv-opt-rs -p spirv-opt-core"))?;
    let root = shell::target_dir()?.join("doc/spirv_opt_rs");
    let (mut lines, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for path in files::with_extension(&root, "html")? {
        let page = fs::read_to_string(&path)?;
        // Indexes and redirections declare nothing.
        let Some(declaration) = between(&page, "<pre class=\"rust item-decl\">", "</pre>").next()
        else {
            continue;
        };
        let (item, declaration) = (item_path(path.strip_prefix(&root)?), plain(declaration));
        lines.insert(format!("{item}: {declaration}"));
        // An item that is exported twice has its members listed once.
        if seen.insert(declaration) {
            for member in members(&page) {
                if lacks_item_type(&member) {
                    let original =
                        root.with_file_name("spirv_opt_core").join(path.strip_prefix(&root)?);
                    lines.insert(format!("{item}: {}", as_written(&original, &member)?));
                }
                lines.insert(format!("{item}: {member}"));
            }
        }
    }
    ensure!(
        lines.iter().any(|line| line.contains("fn with_flags")),
        "rustdoc's pages have changed"
    );
    Ok(lines)
}

/// In a re-export, rustdoc drops the `Item` of every kind of iterator but `Iterator` itself.
fn lacks_item_type(member: &str) -> bool {
    let returned = member.split_once("-> impl ").map_or("", |(_, returned)| returned);
    returned.contains("Iterator") && !returned.contains("Item = ")
}

/// The signature of `method` on the page of the crate that defines it.
fn as_written(page: &Path, method: &str) -> Result<String> {
    let name = |signature: &str| signature.split('(').next().map(str::to_owned);
    let html = fs::read_to_string(page).with_context(|| page.display().to_string())?;
    let found = members(&html).find(|other| name(other) == name(method) && !lacks_item_type(other));
    found.with_context(|| format!("no item type is known for `{method}`"))
}

/// `verify::Report`, for `verify/struct.Report.html`.
fn item_path(page: &Path) -> String {
    let name = |part: &OsStr| {
        let part = part.to_string_lossy();
        part.split('.').nth(1).unwrap_or(&part).to_owned()
    };
    page.iter().map(name).collect::<Vec<_>>().join("::")
}

/// An item's own methods and constants, and the traits that it implements. What depends on the
/// version of Rust is left out: the traits' methods, blanket impls and the newer auto traits.
fn members(page: &str) -> impl Iterator<Item = String> {
    let page = page.split("id=\"blanket-implementations\"").next().unwrap_or(page);
    let (written, automatic) =
        page.split_once("id=\"synthetic-implementations\"").unwrap_or((page, ""));
    let impls = |html| between(html, "<h3 class=\"code-header\">", "</h3>").map(plain);
    let inherent = between(written, "<h4 class=\"code-header\">", "</h4>").map(plain);
    let is_thread_safety = |line: &String| line.contains("Send for") || line.contains("Sync for");
    inherent
        .filter(|line| line.starts_with("pub "))
        .chain(impls(written).filter(|line| line.contains(" for ") && !line.contains("Structural")))
        .chain(impls(automatic).filter(is_thread_safety))
}

fn between<'a>(html: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    html.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

/// The text of some HTML, on one line.
fn plain(html: &str) -> String {
    // A long declaration is folded behind a label that counts its members.
    let label = between(html, "<summary", "</summary>").next();
    let html = label.map_or(html.to_owned(), |it| html.replace(it, ">")).replace("<div", " <div");
    let pieces = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let text = html_escape::decode_html_entities(&pieces.collect::<String>()).replace('ⓘ', "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
