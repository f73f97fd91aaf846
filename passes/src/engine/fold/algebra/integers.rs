//! Integer arithmetic and bit operations. All of it wraps.

pub(super) const RULES: &[super::Rule] = crate::rules! {
    add_zero:                 IAdd(x, 0) => x;
    add_to_sum:               IAdd(IAdd(x, A), B) => IAdd(x, IAdd(A, B));
    add_to_complement:        IAdd(ISub(A, x), B) => ISub(IAdd(A, B), x);
    add_to_difference:        IAdd(ISub(x, A), B) => IAdd(x, ISub(B, A));
    add_negation:             IAdd(x, SNegate(y)) => ISub(x, y);
    add_back:                 IAdd(ISub(x, y), y) => x;
    factor_sum:               IAdd(once(IMul(y, x)), once(IMul(z, x))) => IMul(IAdd(y, z), x);
    add_to_multiple:          IAdd(once(IMul(x, A)), x) => IMul(x, IAdd(A, 1));

    subtract_zero:            ISub(x, 0) => x;
    subtract_self:            ISub(x, x) => 0;
    subtract_from_sum:        ISub(IAdd(x, A), B) => IAdd(x, ISub(A, B));
    subtract_from_complement: ISub(ISub(A, x), B) => ISub(ISub(A, B), x);
    subtract_from_difference: ISub(ISub(x, A), B) => ISub(x, IAdd(A, B));
    subtract_from_zero:       ISub(0, x) => SNegate(x);
    subtract_sum:             ISub(B, IAdd(x, A)) => ISub(ISub(B, A), x);
    subtract_addend:          ISub(IAdd(x, y), y) => x;
    subtract_difference:      ISub(x, ISub(x, y)) => y;
    subtract_negation:        ISub(x, SNegate(y)) => IAdd(x, y);
    factor_difference:        ISub(once(IMul(y, x)), once(IMul(z, x))) => IMul(ISub(y, z), x);
    // Only unsigned, as Vulkan leaves a negative remainder undefined. Dividing by zero is undefined
    // too, but on every device the long form then gives `x`.
    remainder:                ISub(x, once(IMul(UDiv(x, y), y))) => UMod(x, y), if fixed_divisor(y);

    negate_twice:             SNegate(SNegate(x)) => x;
    negate_difference:        SNegate(once(ISub(x, y))) => ISub(y, x);

    times_zero:               IMul(x, 0) => 0;
    times_one:                IMul(x, 1) => x;
    times_minus_one:          IMul(x, -1) => SNegate(x);
    multiply_twice:           IMul(IMul(x, A), B) => IMul(x, IMul(A, B));

    udiv_by_one:              UDiv(x, 1) => x;
    udiv_by_self:             UDiv(x, x) => 1;
    udiv_twice:               UDiv(UDiv(x, A), B) => UDiv(x, IMul(A, B)), if ULessThanEqual(A, UDiv(-1, B));
    sdiv_by_one:              SDiv(x, 1) => x;
    sdiv_by_self:             SDiv(x, x) => 1;
    umod_by_one:              UMod(x, 1) => 0;
    smod_by_one:              SMod(x, 1) => 0;
    srem_by_one:              SRem(x, 1) => 0;

    not_twice:                Not(Not(x)) => x;
    and_self:                 And(x, x) => x;
    and_twice:                And(And(x, A), B) => And(x, And(A, B));
    or_self:                  Or(x, x) => x;
    or_zero:                  Or(x, 0) => x;
    or_ones:                  Or(x, -1) => (-1);
    or_twice:                 Or(Or(x, A), B) => Or(x, Or(A, B));
    xor_zero:                 Xor(x, 0) => x;
    xor_self:                 Xor(x, x) => 0;
    xor_twice:                Xor(Xor(x, A), B) => Xor(x, Xor(A, B));

    shl_by_zero:              Shl(x, 0) => x;
    shl_zero:                 Shl(0, x) => 0;
    shl_twice:                Shl(Shl(x, A), B) => Shl(x, IAdd(A, B)), if ULessThan(IAdd(A, B), width(x));
    ushr_by_zero:             UShr(x, 0) => x;
    ushr_zero:                UShr(0, x) => 0;
    ushr_twice:               UShr(UShr(x, A), B) => UShr(x, IAdd(A, B)), if ULessThan(IAdd(A, B), width(x));
    sshr_by_zero:             SShr(x, 0) => x;
    sshr_zero:                SShr(0, x) => 0;
    sshr_twice:               SShr(SShr(x, A), B) => SShr(x, IAdd(A, B)), if ULessThan(IAdd(A, B), width(x));

    umin_self:                UMin(x, x) => x;
    umax_self:                UMax(x, x) => x;
    smin_self:                SMin(x, x) => x;
    smax_self:                SMax(x, x) => x;
};
