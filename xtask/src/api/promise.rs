//! Whether what a released line promises still holds.

use std::collections::BTreeSet;

/// Whether `released` is among the `offered` lines, or has only grown in a way that breaks nobody.
pub fn is_kept(released: &str, offered: &BTreeSet<String>) -> bool {
    offered.contains(released) || offered.iter().any(|line| extends(released, line).is_some())
}

fn extends(old: &str, new: &str) -> Option<()> {
    if old.starts_with('-') {
        // A flag may gain an optional argument.
        return new.strip_prefix(old)?.starts_with("[=").then_some(());
    }
    let ((head, old), (new_head, new)) = (old.split_once(" { ")?, new.split_once(" { ")?);
    let keeps_all = |old: &str, new: &str| members(old).is_subset(&members(new));
    let is_compatible = if head != new_head {
        false
    } else if head.contains("pub trait ") {
        let [old, new] = [old, new].map(|it| it.split_once("// Provided ").unwrap_or((it, "")));
        let methods = |list: &str| -> BTreeSet<String> {
            let each = list.split("fn ").skip(1);
            each.map(|method| method.trim_end_matches([' ', '}']).to_owned()).collect()
        };
        methods(old.0) == methods(new.0) && methods(old.1).is_subset(&methods(new.1))
    } else {
        // A program may match on `Other`, so nothing may leave it for a new variant.
        head.contains("#[non_exhaustive]") && !members(old).contains("Other") && keeps_all(old, new)
    };
    is_compatible.then_some(())
}

/// The fields or variants in `body`.
fn members(body: &str) -> BTreeSet<&str> {
    let mut depth = 0;
    let ends_member = move |character: char| {
        depth += i32::from("({<".contains(character)) - i32::from(")}>".contains(character));
        character == ',' && depth == 0
    };
    body.split(ends_member).map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeps(old: &str, new: &str) -> bool {
        is_kept(old, &BTreeSet::from([new.to_owned()]))
    }

    #[test]
    fn a_changed_signature_is_lost() {
        assert!(keeps("A: pub fn f() -> Id", "A: pub fn f() -> Id"));
        assert!(!keeps("A: pub fn f() -> Id", "A: pub fn f() -> Inst"));
    }

    #[test]
    fn a_flag_may_gain_only_an_optional_argument() {
        assert!(keeps("--freeze", "--freeze[=ID]"));
        assert!(!keeps("--freeze", "--freeze=ID"));
    }

    #[test]
    fn only_open_types_may_grow() {
        let open = |body: &str| format!("E: #[non_exhaustive]pub enum E {{ {body} }}");
        assert!(keeps(&open("A { x: u8, },"), &open("B, A { x: u8, },")));
        assert!(!keeps(&open("A { x: u8, },"), &open("A { x: u8, y: u8, },")));
        assert!(!keeps(&open("A, B,"), &open("A, C,")));
        assert!(!keeps(&open("A, Other,"), &open("A, B, Other,")));
        assert!(!keeps("E: pub enum E { A, }", "E: pub enum E { A, B, }"));
    }

    #[test]
    fn a_trait_may_gain_only_provided_methods() {
        let with = |required: &str, provided: &str| {
            format!(
                "T: pub trait T {{ // Required methods {required} // Provided methods {provided} }}"
            )
        };
        let old = with("fn a();", "fn b() { ... }");
        assert!(keeps(&old, &with("fn a();", "fn b() { ... } fn c() { ... }")));
        assert!(!keeps(&old, &with("fn a(); fn c();", "fn b() { ... }")));
        assert!(!keeps(&old, &with("fn a();", "fn c() { ... }")));
    }
}
