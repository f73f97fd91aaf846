//! Integer and boolean operations on one lane.

use super::Operation;
use spirv_opt_core::{GlslOp, Op};

/// The low `width` bits as a signed number.
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// `width` is that of the first argument. The caller cuts the result to its own width.
pub(crate) fn lane(operation: Operation, width: u32, [a, b, c, d]: [u64; 4]) -> Option<u64> {
    let [sa, sb, sc] = [a, b, c].map(|bits| sign_extend(bits, width));
    let divides = sb != 0 && !(sb == -1 && sa == sign_extend(1 << (width - 1), width));
    let fits = |offset: u64, count: u64| count > 0 && offset.saturating_add(count) <= width.into();
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match operation {
        Operation::Core(op) => match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::SNegate => a.wrapping_neg(),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv if divides => (sa / sb) as u64,
            Op::SRem if divides => (sa % sb) as u64,
            Op::SMod if divides => {
                (if sa % sb != 0 && (sa < 0) != (sb < 0) { sa % sb + sb } else { sa % sb }) as u64
            }
            Op::ShiftLeftLogical if b < width.into() => a << b,
            Op::ShiftRightLogical if b < width.into() => a >> b,
            Op::ShiftRightArithmetic if b < width.into() => (sa >> b) as u64,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::Not | Op::LogicalNot => !a,
            Op::BitCount => a.count_ones().into(),
            Op::BitReverse => a.reverse_bits() >> (64 - width),
            Op::BitFieldUExtract if fits(b, c) => a >> b & u64::MAX >> (64 - c),
            Op::BitFieldSExtract if fits(b, c) => sign_extend(a >> b, c as u32) as u64,
            Op::BitFieldInsert if fits(c, d) => {
                let field = u64::MAX >> (64 - d) << c;
                a & !field | b << c & field
            }
            Op::UConvert => a,
            Op::SConvert => sa as u64,
            Op::IEqual | Op::LogicalEqual => (a == b).into(),
            Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
            Op::ULessThan => (a < b).into(),
            Op::ULessThanEqual => (a <= b).into(),
            Op::UGreaterThan => (a > b).into(),
            Op::UGreaterThanEqual => (a >= b).into(),
            Op::SLessThan => (sa < sb).into(),
            Op::SLessThanEqual => (sa <= sb).into(),
            Op::SGreaterThan => (sa > sb).into(),
            Op::SGreaterThanEqual => (sa >= sb).into(),
            _ => return None,
        },
        Operation::Glsl(op) => match op {
            GlslOp::UMin => a.min(b),
            GlslOp::UMax => a.max(b),
            GlslOp::SMin => sa.min(sb) as u64,
            GlslOp::SMax => sa.max(sb) as u64,
            GlslOp::UClamp if b <= c => a.clamp(b, c),
            GlslOp::SClamp if sb <= sc => sa.clamp(sb, sc) as u64,
            GlslOp::SAbs => sa.unsigned_abs(),
            GlslOp::SSign => sa.signum() as u64,
            GlslOp::FindILsb => {
                if a == 0 {
                    u64::MAX
                } else {
                    a.trailing_zeros().into()
                }
            }
            GlslOp::FindUMsb => highest_bit(a),
            GlslOp::FindSMsb => highest_bit((if sa < 0 { !sa } else { sa }) as u64),
            _ => return None,
        },
    })
}
