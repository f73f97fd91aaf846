//! Tests that the prover refutes wrong rules, and that every real rule has types.

use super::{Verdict, prove};
use spirv_opt_passes::algebra::{self, Rule};
use spirv_opt_passes::rules;
use std::collections::BTreeSet;

const WRONG: &[Rule] = rules! {
    wrong_value:          ISub(x, ISub(y, x)) => y;
    wrong_when_wrapping:  UDiv(IMul(x, 2), 2) => x;
    wrong_only_when_wide: UShr(UShr(x, 20), 20) => 0;
    adds_poison:          Select(c, x, false) => LogicalAnd(c, x);
    poisons_undef:        Select(c, x, undef) => x;
    shifts_too_far:       Shl(Shl(x, A), B) => Shl(x, IAdd(A, B));
    divides_by_zero:      IMul(x, 0) => IMul(UDiv(1, x), 0);
    rounds_down:          SDiv(x, A) => SShr(x, FindILsb(A)), if power_of_two(A);
    trusts_other_bits:    And(Or(x, y), A) => And(x, A), if IEqual(And(A, bits(x)), 0);
    loses_sign_of_zero:   FAdd(x, 0.0) => x;
    lacks_a_licence:      FMul(x, 0.0) => 0.0, needs NO_INF | NO_SIGNED_ZERO;
    forgets_nan:          LogicalNot(FOrdLessThan(x, y)) => FOrdGreaterThanEqual(x, y);
    rounds_differently:   FSub(FAdd(x, y), y) => x, needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    wrong_for_reals:      FDiv(FDiv(x, A), B) => FDiv(x, FDiv(A, B)), needs REASSOCIATE;
};

#[test]
#[ignore = "needs z3"]
fn wrong_rules_get_a_counterexample() {
    for rule in WRONG {
        let verdict = prove(rule).unwrap();
        let has_values = matches!(&verdict, Verdict::Refuted(it) if it.contains("(x "));
        assert!(has_values, "{}: {verdict:?}", rule.name);
    }
}

#[test]
#[ignore = "needs z3"]
fn a_rule_that_cannot_apply_is_not_proved() {
    const RULES: &[Rule] = rules! { never: IAdd(x, A) => x, if ULessThan(A, 0); };
    assert_eq!(prove(&RULES[0]).unwrap_err().to_string(), "it can never apply");
}

#[test]
fn rules_have_types_and_names_of_their_own() {
    let mut names = BTreeSet::new();
    for rule in algebra::all() {
        assert!(names.insert(rule.name), "two rules are called {}", rule.name);
        assert!(super::Typed::new(rule).is_ok(), "{}", rule.name);
    }
}
