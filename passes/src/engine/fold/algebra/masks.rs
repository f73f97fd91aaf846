//! Rules that depend on which bits of an integer can be set.

pub(super) const RULES: &[super::Rule] = crate::rules! {
    and_keeps_none:           And(x, A) => 0, if IEqual(And(A, bits(x)), 0);
    and_keeps_all:            And(x, A) => x, if IEqual(And(A, bits(x)), bits(x));
    and_drops_or:             And(Or(x, y), A) => And(x, A), if IEqual(And(A, bits(y)), 0);
    and_drops_xor:            And(Xor(x, y), A) => And(x, A), if IEqual(And(A, bits(y)), 0);
    and_drops_addend:         And(IAdd(x, y), A) => And(x, A), if ULessThan(A, And(bits(y), SNegate(bits(y))));
    or_covers_all:            Or(x, A) => A, if IEqual(Or(A, bits(x)), A);

    ushr_drops_all:           UShr(x, A) => 0, if IEqual(UShr(bits(x), A), 0);
    ushr_drops_or:            UShr(Or(x, y), A) => UShr(x, A), if IEqual(UShr(bits(y), A), 0);
    ushr_drops_mask:          UShr(And(x, A), B) => UShr(x, B), if IEqual(UShr(And(Not(A), bits(x)), B), 0);
    shl_drops_mask:           Shl(And(x, A), B) => Shl(x, B), if IEqual(Shl(And(Not(A), bits(x)), B), 0);
    ushr_undoes_shl:          UShr(Shl(x, A), A) => x, if IEqual(UShr(Shl(bits(x), A), A), bits(x));
    shl_undoes_ushr:          Shl(UShr(x, A), A) => x, if IEqual(Shl(UShr(bits(x), A), A), bits(x));

    udiv_of_smaller:          UDiv(x, A) => 0, if ULessThan(bits(x), A);
    umod_of_smaller:          UMod(x, A) => x, if ULessThan(bits(x), A);
    // A signed division takes a GPU several instructions, to round negative numbers up. An unsigned
    // one by a power of two is a shift to every driver, and stays.
    sdiv_to_shift:            SDiv(x, A) => SShr(x, FindILsb(A)), if power_of_two(A) && SGreaterThanEqual(bits(x), 0);
    sdiv_of_multiple:         SDiv(x, A) => SShr(x, FindILsb(A)), if power_of_two(A) && IEqual(And(bits(x), ISub(A, 1)), 0);
    srem_to_mask:             SRem(x, A) => And(x, ISub(A, 1)), if power_of_two(A) && SGreaterThanEqual(bits(x), 0);
    smod_to_mask:             SMod(x, A) => And(x, ISub(A, 1)), if power_of_two(A) && SGreaterThanEqual(bits(x), 0);
};
