//! The forms of the output.

use super::*;
use spirv_opt_diff::diff;

fn module(middle: &str) -> IrContext {
    parse(&format!(
        "OpName %main \"main\" %void = OpTypeVoid %main = OpFunction %void None %void
         %entry = OpLabel OpNop {middle} OpEmitVertex OpReturn OpFunctionEnd"
    ))
}

#[test]
fn the_default_is_the_whole_source_with_its_header() {
    let (src, dst) =
        (parse("%a = OpTypeBool"), parse("; Version: 1.3\n%b = OpTypeVoid %a = OpTypeBool"));
    let expected = " ; SPIR-V\n-; Version: 1.6\n+; Version: 1.3\n ; Generator: 0; 0
-; Bound: 2\n+; Bound: 3\n ; Schema: 0\n+          %2 = OpTypeVoid\n           %1 = OpTypeBool\n";
    assert_eq!(diff(&src, &dst).render(&Style::new()), expected);
    assert_eq!(diff(&src, &dst).id_map(), " Src ->  Dst\n   1 ->    2 [TypeBool]\n");
}

#[test]
fn hunks_are_headed_by_their_function() {
    let (src, dst) = (module("OpEndPrimitive"), module(""));
    let expected = "@@ function %1 main @@\n OpNop\n-OpEndPrimitive\n OpEmitVertex\n";
    assert_eq!(diff(&src, &dst).render(&plain().context(1)), expected);
    assert_eq!(diff(&src, &dst).render(&plain().context(usize::MAX)).lines().count(), 8);
    assert_eq!(diff(&src, &src).render(&Style::new().context(3)), "");
}

#[test]
fn color_ends_with_each_line() {
    let text =
        diff(&module("OpEndPrimitive"), &module("OpKill")).render(&plain().context(0).color(true));
    let expected = "\x1b[36m@@ function %1 main @@\x1b[0m\n\x1b[31m-OpEndPrimitive\x1b[0m\n\x1b[32m+OpKill\x1b[0m\n";
    assert_eq!(text, expected);
}

#[test]
fn statistics_list_what_changed() {
    let stat = diff(&module("OpEndPrimitive"), &module("OpKill OpKill")).stat();
    assert_eq!(stat, "      -1       +2  function %1 main\n      -1       +2  total\n");
}

#[test]
fn a_new_version_alone_is_a_difference() {
    let (src, dst) = (parse("OpNop"), parse("; Version: 1.0\nOpNop"));
    assert!(diff(&src, &src).is_empty() && !diff(&src, &dst).is_empty());
}

#[test]
fn a_string_cannot_pass_for_lines_of_the_diff() {
    let (src, dst) =
        (parse("%1 = OpString \"a\n+b\r-c\""), parse("%1 = OpString \"a\n+b\r-c\" OpNop"));
    assert_eq!(diff(&src, &dst).render(&plain()), " %1 = OpString \"a\n +b\\r-c\"\n+OpNop\n");
}
