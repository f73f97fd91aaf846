//! Comparisons, boolean operations and selects.

pub(super) const RULES: &[super::Rule] = crate::rules! {
    eq_self:                  IEqual(x, x) => true;
    ne_self:                  INotEqual(x, x) => false;
    ult_self:                 ULessThan(x, x) => false;
    ule_self:                 ULessThanEqual(x, x) => true;
    ugt_self:                 UGreaterThan(x, x) => false;
    uge_self:                 UGreaterThanEqual(x, x) => true;
    slt_self:                 SLessThan(x, x) => false;
    sle_self:                 SLessThanEqual(x, x) => true;
    sgt_self:                 SGreaterThan(x, x) => false;
    sge_self:                 SGreaterThanEqual(x, x) => true;
    below_zero:               ULessThan(x, 0) => false;
    at_least_zero:            UGreaterThanEqual(x, 0) => true;
    zero_above:               UGreaterThan(0, x) => false;
    zero_at_most:             ULessThanEqual(0, x) => true;
    eq_of_sum:                IEqual(once(IAdd(x, A)), B) => IEqual(x, ISub(B, A));
    ne_of_sum:                INotEqual(once(IAdd(x, A)), B) => INotEqual(x, ISub(B, A));
    eq_of_difference:         IEqual(once(ISub(x, y)), 0) => IEqual(x, y);
    ne_of_difference:         INotEqual(once(ISub(x, y)), 0) => INotEqual(x, y);

    eq_of_choice:             IEqual(Select(c, A, B), C) => Select(c, IEqual(A, C), IEqual(B, C));
    ne_of_choice:             INotEqual(Select(c, A, B), C) => Select(c, INotEqual(A, C), INotEqual(B, C));
    ult_of_choice:            ULessThan(Select(c, A, B), C) => Select(c, ULessThan(A, C), ULessThan(B, C));
    ule_of_choice:            ULessThanEqual(Select(c, A, B), C) => Select(c, ULessThanEqual(A, C), ULessThanEqual(B, C));
    ugt_of_choice:            UGreaterThan(Select(c, A, B), C) => Select(c, UGreaterThan(A, C), UGreaterThan(B, C));
    uge_of_choice:            UGreaterThanEqual(Select(c, A, B), C) => Select(c, UGreaterThanEqual(A, C), UGreaterThanEqual(B, C));
    slt_of_choice:            SLessThan(Select(c, A, B), C) => Select(c, SLessThan(A, C), SLessThan(B, C));
    sle_of_choice:            SLessThanEqual(Select(c, A, B), C) => Select(c, SLessThanEqual(A, C), SLessThanEqual(B, C));
    sgt_of_choice:            SGreaterThan(Select(c, A, B), C) => Select(c, SGreaterThan(A, C), SGreaterThan(B, C));
    sge_of_choice:            SGreaterThanEqual(Select(c, A, B), C) => Select(c, SGreaterThanEqual(A, C), SGreaterThanEqual(B, C));
    feq_of_choice:            FOrdEqual(Select(c, A, B), C) => Select(c, FOrdEqual(A, C), FOrdEqual(B, C));
    fne_of_choice:            FOrdNotEqual(Select(c, A, B), C) => Select(c, FOrdNotEqual(A, C), FOrdNotEqual(B, C));
    fune_of_choice:           FUnordNotEqual(Select(c, A, B), C) => Select(c, FUnordNotEqual(A, C), FUnordNotEqual(B, C));
    flt_of_choice:            FOrdLessThan(Select(c, A, B), C) => Select(c, FOrdLessThan(A, C), FOrdLessThan(B, C));
    fgt_of_choice:            FOrdGreaterThan(Select(c, A, B), C) => Select(c, FOrdGreaterThan(A, C), FOrdGreaterThan(B, C));

    // No comparison of floats is inverted: naga reads an unordered one as ordered.
    not_eq:                   LogicalNot(once(IEqual(x, y))) => INotEqual(x, y);
    not_ne:                   LogicalNot(once(INotEqual(x, y))) => IEqual(x, y);
    not_ult:                  LogicalNot(once(ULessThan(x, y))) => UGreaterThanEqual(x, y);
    not_ule:                  LogicalNot(once(ULessThanEqual(x, y))) => UGreaterThan(x, y);
    not_ugt:                  LogicalNot(once(UGreaterThan(x, y))) => ULessThanEqual(x, y);
    not_uge:                  LogicalNot(once(UGreaterThanEqual(x, y))) => ULessThan(x, y);
    not_slt:                  LogicalNot(once(SLessThan(x, y))) => SGreaterThanEqual(x, y);
    not_sle:                  LogicalNot(once(SLessThanEqual(x, y))) => SGreaterThan(x, y);
    not_sgt:                  LogicalNot(once(SGreaterThan(x, y))) => SLessThanEqual(x, y);
    not_sge:                  LogicalNot(once(SGreaterThanEqual(x, y))) => SLessThan(x, y);
    not_same:                 LogicalNot(once(LogicalEqual(x, y))) => LogicalNotEqual(x, y);
    not_different:            LogicalNot(once(LogicalNotEqual(x, y))) => LogicalEqual(x, y);
    not_not:                  LogicalNot(LogicalNot(x)) => x;

    both_self:                LogicalAnd(x, x) => x;
    both_true:                LogicalAnd(x, true) => x;
    both_false:               LogicalAnd(x, false) => false;
    both_negated:             LogicalAnd(once(LogicalNot(x)), once(LogicalNot(y))) => LogicalNot(LogicalOr(x, y));
    either_self:              LogicalOr(x, x) => x;
    either_true:              LogicalOr(x, true) => true;
    either_false:             LogicalOr(x, false) => x;
    either_negated:           LogicalOr(once(LogicalNot(x)), once(LogicalNot(y))) => LogicalNot(LogicalAnd(x, y));
    same_self:                LogicalEqual(x, x) => true;
    same_as_true:             LogicalEqual(x, true) => x;
    same_as_false:            LogicalEqual(x, false) => LogicalNot(x);
    different_self:           LogicalNotEqual(x, x) => false;
    different_from_true:      LogicalNotEqual(x, true) => LogicalNot(x);
    different_from_false:     LogicalNotEqual(x, false) => x;

    choose_same:              Select(c, x, x) => x;
    choose_first:             Select(true, x, y) => x;
    choose_second:            Select(false, x, y) => y;
    choose_by_negation:       Select(LogicalNot(c), x, y) => Select(c, y, x);
    choose_again_first:       Select(c, Select(c, x, y), z) => Select(c, x, z);
    choose_again_second:      Select(c, x, Select(c, y, z)) => Select(c, x, z);
    choose_condition:         Select(c, true, false) => c;
    choose_negation:          Select(c, false, true) => LogicalNot(c);
    // A select stops the poison of the operand that it does not choose.
    choose_over_undef:        Select(c, x, undef) => x, if fills_undef(x) && defined(x);
    choose_under_undef:       Select(c, undef, x) => x, if fills_undef(x) && defined(x);
    choose_true_or:           Select(c, true, x) => LogicalOr(c, x), if defined(x);
    choose_itself_or:         Select(c, c, x) => LogicalOr(c, x), if defined(x);
    choose_or_false:          Select(c, x, false) => LogicalAnd(c, x), if defined(x);
    choose_or_itself:         Select(c, x, c) => LogicalAnd(c, x), if defined(x);
};
