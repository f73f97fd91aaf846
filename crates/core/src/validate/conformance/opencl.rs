//! The types of the instructions of `OpenCL.std`.

use super::wants::{
    ANY, FLOATS, INT, INT32, INTS, NUMBERS, RESULT, SIZE, Signature, VOID, Want, Width,
};
use crate::grammar::OpenClOp as Cl;
use crate::validate::{Check, Current, Sweep, ids_of};
use crate::{ExtInst, StorageClass};

const SIZES: &[u32] = &[1, 2, 3, 4, 8, 16];
const VECTOR_SIZES: &[u32] = &[2, 3, 4, 8, 16];
const SHUFFLED: Want = NUMBERS.count(&[2, 4, 8, 16]);
const REALS: Want = FLOATS.count(SIZES);
const INTEGERS: Want = INTS.count(SIZES);
const POINT: Want = FLOATS.count(&[1, 2, 3, 4]);
const EXPONENTS: Want = INT32.per_lane();
const HALF: Want = FLOATS.scalar().bits(16);
const WIDE: Want = FLOATS.bits(32 | 64);

const WRITABLE: &[StorageClass] = &[
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];
const READABLE: &[StorageClass] = &[
    StorageClass::UniformConstant,
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];

fn signature(op: Cl) -> &'static Signature {
    use Want::{Array, ComponentOf, Either, Pointer, TypeOf};
    match op {
        Cl::fract | Cl::modf | Cl::sincos => signature!(REALS; RESULT, Pointer(WRITABLE, &RESULT)),
        Cl::frexp | Cl::lgamma_r => signature!(REALS; RESULT, Pointer(WRITABLE, &EXPONENTS)),
        Cl::remquo => signature!(REALS; RESULT, RESULT, Pointer(WRITABLE, &EXPONENTS)),
        Cl::ilogb => signature!(INTEGERS.bits(32); FLOATS.per_lane()),
        Cl::ldexp | Cl::pown | Cl::rootn => signature!(REALS; RESULT, EXPONENTS),
        Cl::nan => signature!(REALS; INTS.like_result()),
        Cl::cross => signature!(FLOATS.count(&[3, 4]); RESULT, RESULT),
        Cl::distance | Cl::fast_distance | Cl::length | Cl::fast_length => {
            signature!(ComponentOf(Some(0)); POINT, TypeOf(0))
        }
        Cl::normalize | Cl::fast_normalize => signature!(POINT; RESULT),
        Cl::u_upsample | Cl::s_upsample => {
            signature!(INTEGERS.bits(16 | 32 | 64); INTS.per_lane().width(Width::HalfOfResult), TypeOf(0))
        }
        Cl::s_mad24 | Cl::u_mad24 | Cl::s_mul24 | Cl::u_mul24 => {
            signature!(INTEGERS.bits(32); RESULT, RESULT, RESULT)
        }
        Cl::vloadn => {
            signature!(NUMBERS.count(VECTOR_SIZES); SIZE, Pointer(READABLE, &ComponentOf(None)))
        }
        Cl::vstoren => {
            signature!(VOID; NUMBERS.count(VECTOR_SIZES), SIZE, Pointer(WRITABLE, &ComponentOf(Some(0))))
        }
        Cl::vload_half => signature!(FLOATS.scalar(); SIZE, Pointer(READABLE, &HALF)),
        Cl::vload_halfn | Cl::vloada_halfn => {
            signature!(FLOATS.count(VECTOR_SIZES); SIZE, Pointer(READABLE, &HALF))
        }
        Cl::vstore_half | Cl::vstore_half_r => {
            signature!(VOID; WIDE.scalar(), SIZE, Pointer(WRITABLE, &HALF))
        }
        Cl::vstore_halfn | Cl::vstore_halfn_r | Cl::vstorea_halfn | Cl::vstorea_halfn_r => {
            signature!(VOID; WIDE.count(VECTOR_SIZES), SIZE, Pointer(WRITABLE, &HALF))
        }
        Cl::shuffle => signature!(SHUFFLED; SHUFFLED, INTS.like_result()),
        Cl::shuffle2 => signature!(SHUFFLED; SHUFFLED, TypeOf(0), INTS.like_result()),
        Cl::printf => {
            signature!(INT32; Pointer(READABLE, &Either(&INT.bits(8), &Array(&INT.bits(8), None))))
        }
        Cl::prefetch => {
            signature!(VOID; Pointer(&[StorageClass::CrossWorkgroup], &NUMBERS.count(SIZES)), SIZE)
        }
        Cl::bitselect => signature!(NUMBERS.count(SIZES); RESULT, RESULT, RESULT),
        Cl::select => signature!(NUMBERS.count(SIZES); RESULT, RESULT, INTS.like_result()),
        _ if op < Cl::s_abs => signature!(REALS; RESULT, RESULT, RESULT),
        _ => signature!(INTEGERS; RESULT, RESULT, RESULT),
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_opencl(&self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let (op, [first, _, count]) = (Cl(extended.number), ids_of(extended.arguments));
        self.expect_signature(it, extended.arguments, signature(op))?;
        match op {
            Cl::vloadn | Cl::vload_halfn | Cl::vloada_halfn => {
                let lanes = self.ctx.lanes(it.ty).1;
                require!(count.get() == lanes, "the count must be {lanes}, as in the result");
            }
            Cl::shuffle | Cl::shuffle2 => require!(
                self.component(self.type_of(first)) == self.component(it.ty),
                "{first} must have the result's component type"
            ),
            Cl::printf
                if !self.features.has_extension("SPV_EXT_relaxed_printf_string_address_space") =>
            {
                self.expect(it, first, &Want::Pointer(&[StorageClass::UniformConstant], &ANY))?;
            }
            _ => {}
        }
        Ok(())
    }
}
