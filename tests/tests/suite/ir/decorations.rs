//! The decoration manager.

use super::*;
use spirv_opt_core::Decoration as Kind;
use spirv_opt_core::grammar::encode_string;

const EVERY_FORM: &str = r#"
    OpDecorate %1 Binding 3
    OpDecorateId %1 AlignmentId %8
    OpDecorateString %1 UserSemantic "s"
    OpMemberDecorate %1 0 Offset 4
    OpMemberDecorateString %1 1 UserSemantic "m"
    OpDecorate %1 LinkageAttributes "x" Export
    OpDecorate %5 Restrict
    %5 = OpDecorationGroup
    OpGroupDecorate %5 %1
    OpGroupMemberDecorate %5 %1 2"#;

/// A group with two decorations, and its `applications`.
fn group(applications: &str) -> String {
    format!("OpDecorate %5 Restrict OpDecorate %5 Coherent %5 = OpDecorationGroup {applications}")
}

fn listed(ctx: &IrContext, number: u32) -> Vec<(Kind, Option<u32>, Option<Id>)> {
    ctx.decorations(id(number)).map(|it| (it.kind, it.member, it.group)).collect()
}

#[test]
fn every_form_is_listed_with_or_without_linkage() {
    let ctx = load(EVERY_FORM);
    let expected = [
        (Kind::Binding, None, None),
        (Kind::AlignmentId, None, None),
        (Kind::UserSemantic, None, None),
        (Kind::Offset, Some(0), None),
        (Kind::UserSemantic, Some(1), None),
        (Kind::LinkageAttributes, None, None),
        (Kind::Restrict, None, Some(id(5))),
        (Kind::Restrict, Some(2), Some(id(5))),
    ];
    assert_eq!(listed(&ctx, 1), expected);
    let kinds: Vec<_> = ctx.decorations_without_linkage(id(1)).map(|it| it.kind).collect();
    assert!(kinds.len() == 7 && !kinds.contains(&Kind::LinkageAttributes));
    assert_eq!(listed(&ctx, 8), []);
}

#[test]
fn decorations_are_found_by_kind() {
    let ctx = load(EVERY_FORM);
    let members = ctx.decorations_of_kind(id(1), Kind::Restrict).map(|it| it.member);
    assert_eq!(members.collect::<Vec<_>>(), [None, Some(2)]);
    assert_eq!(ctx.decoration_value(id(1), Kind::Binding), Some(3));
    assert_eq!(ctx.member_decoration(id(1), 0, Kind::Offset), Some(&[4][..]));
    assert!(ctx.has_decoration(id(1), Kind::Restrict) && !ctx.has_decoration(id(1), Kind::Offset));
    assert!(ctx.is_exported(id(1)));
    assert!(!load(&EVERY_FORM.replace("Export", "Import")).is_exported(id(1)));
}

#[test]
fn adding_picks_the_opcode_and_skips_repeats() {
    let mut ctx = load("");
    for _ in 0..2 {
        ctx.decorate(id(1), Kind::Binding, &[3]);
        ctx.decorate(id(1), Kind::AlignmentId, &[8]);
        ctx.decorate(id(1), Kind::UserSemantic, &encode_string("s"));
        ctx.decorate_member(id(1), 0, Kind::Offset, &[4]);
        ctx.decorate_member(id(1), 1, Kind::UserSemantic, &encode_string("m"));
    }
    assert_module(&ctx, EVERY_FORM.split("OpDecorate %1 Linkage").next().unwrap());
}

#[test]
fn all_or_chosen_kinds_are_cloned() {
    let mut ctx = load(EVERY_FORM);
    ctx.clone_decorations(id(1), id(2), |_| true);
    assert!(ctx.have_same_decorations(id(1), id(2)) && ctx.is_exported(id(2)));

    let mut ctx = load(EVERY_FORM);
    ctx.clone_decorations(id(1), id(2), |it| matches!(it.kind, Kind::Restrict | Kind::AlignmentId));
    let added =
        "OpDecorateId %2 AlignmentId %8 OpDecorate %2 Restrict OpMemberDecorate %2 2 Restrict";
    assert_module(&ctx, &format!("{EVERY_FORM} {added}"));
}

#[test]
fn removal_follows_the_predicate() {
    let mut ctx = load(EVERY_FORM);
    ctx.remove_decorations(id(1), |_| false);
    assert_eq!(ctx.revision(), 0);
    ctx.remove_decorations(id(1), |it| it.kind != Kind::Offset);
    assert_module(&ctx, "OpMemberDecorate %1 0 Offset 4");
}

#[test]
fn losing_part_of_a_group_applies_the_rest_directly() {
    let mut ctx = load(&group("OpGroupDecorate %5 %1 %2"));
    ctx.remove_decorations(id(1), |it| it.kind == Kind::Restrict);
    assert_module(&ctx, &group("OpGroupDecorate %5 %2  OpDecorate %1 Coherent"));
}

#[test]
fn a_member_that_loses_part_of_a_group_leaves_the_others_theirs() {
    let mut ctx = load(&group("OpGroupMemberDecorate %5 %1 0 %2 1 %1 2"));
    ctx.remove_decorations(id(1), |it| it.kind == Kind::Restrict && it.member == Some(0));
    let rest = "OpGroupMemberDecorate %5 %2 1  OpMemberDecorate %1 0 Coherent
                OpMemberDecorate %1 2 Restrict  OpMemberDecorate %1 2 Coherent";
    assert_module(&ctx, &group(rest));
}

#[test]
fn a_group_goes_with_its_last_target() {
    let targets = "OpGroupDecorate %5 %1 OpGroupMemberDecorate %5 %2 0";
    let mut ctx = load(&format!("OpName %5 \"g\" {} %1 = OpUndef %2", group(targets)));
    ctx.kill_def(id(1));
    assert_module(&ctx, &format!("OpName %5 \"g\" {}", group("OpGroupMemberDecorate %5 %2 0")));
    ctx.remove_decorations(id(2), |_| true);
    assert_module(&ctx, "");
}

#[test]
fn a_group_goes_with_its_last_decoration() {
    let mut ctx = load(&group("OpGroupDecorate %5 %1 %2"));
    ctx.remove_decorations(id(5), |it| it.kind == Kind::Restrict);
    assert_eq!(listed(&ctx, 2), [(Kind::Coherent, None, Some(id(5)))]);
    ctx.remove_decorations(id(5), |_| true);
    assert_module(&ctx, "");
}

#[test]
fn sameness_is_symmetric_and_ignores_order_groups_and_linkage() {
    let ctx = load(&group(
        "OpGroupDecorate %5 %1
         OpDecorate %2 Coherent  OpDecorate %2 LinkageAttributes \"x\" Export  OpDecorate %2 Restrict
         OpDecorate %3 Coherent
         OpMemberDecorate %4 0 Coherent",
    ));
    // Whether the first has a subset of the second's decorations, and the other way round.
    for (first, second, expected) in [
        (1, 2, (true, true)),
        (3, 1, (true, false)),
        (3, 4, (false, false)),
        (9, 3, (true, false)),
        (9, 8, (true, true)),
    ] {
        let (a, b) = (id(first), id(second));
        assert_eq!(
            (ctx.has_subset_of_decorations(a, b), ctx.has_subset_of_decorations(b, a)),
            expected
        );
        let same = expected.0 && expected.1;
        assert_eq!(
            (ctx.have_same_decorations(a, b), ctx.have_same_decorations(b, a)),
            (same, same)
        );
    }
}

#[test]
fn two_decorations_compare_with_or_without_their_target() {
    let ctx = load(
        "OpDecorate %1 Location 1  OpDecorate %1 Location 1  OpDecorate %2 Location 1
         OpDecorate %1 Location 2  OpDecorate %1 Binding 1  OpMemberDecorate %1 0 Location 1",
    );
    let all: Vec<_> = ctx.instructions().map(|inst| ctx.as_decoration(inst).unwrap()).collect();
    let same: Vec<_> = all.iter().map(|it| it.same(&all[0])).collect();
    assert_eq!(same, [true, true, false, false, false, false]);
    let alike: Vec<_> = all.iter().map(|it| it.same_ignoring_target(&all[0])).collect();
    assert_eq!(alike, [true, true, true, false, false, false]);
}

#[test]
fn names_are_read_and_replaced() {
    let mut ctx = load("OpName %1 \"old\"  OpMemberName %1 1 \"field\"");
    ctx.set_name(id(1), "a longer name");
    assert_eq!(ctx.name(id(1)).as_deref(), Some("a longer name"));
    assert_eq!(
        (ctx.member_name(id(1), 0), ctx.member_name(id(1), 1)),
        (None, Some("field".into()))
    );
    assert!(!ctx.is_decorated(id(1)));
}
