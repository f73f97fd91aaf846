//! Conversions, and computing with long vectors, cooperative matrices and unusual numbers.

use super::contents::Contents;
use super::wants::{
    ANY, BOOL, BOOLS, FLOATS, Form, INT, INTS, Lanes, NUMBERS, NUMBERS_OR_BOOLS, RESULT, Signature,
    UINTS, Want, Width, agree,
};
use crate::grammar::{AddressingModel, Class};
use crate::validate::facts::Kind;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, ExtInst, GlslOp, Id, Op, StorageClass, Type};

/// The floats that are for storage, conversion and a few products only.
const NARROW: Contents = Contents::BFLOAT16.union(Contents::FLOAT8).union(Contents::MICROSCALING);

const ALL_FLOATS: Want = FLOATS.or_cooperative();
const ALL_INTS: Want = INTS.or_cooperative();
const ALL_UINTS: Want = UINTS.or_cooperative();
const LIKE: Want = ALL_INTS.like_result();
const VECTOR: Want = NUMBERS_OR_BOOLS.lanes(Lanes::Vector);

/// The essential rules check these for ordinary numbers.
fn exotic_signature(op: Op) -> Option<&'static Signature> {
    let is = |first: Op, last: Op| (first..=last).contains(&op);
    Some(match op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
            signature!(ALL_FLOATS; ALL_FLOATS.like_result(), ALL_FLOATS.like_result())
        }
        Op::FRem | Op::FMod | Op::FmaKHR => signature!(FLOATS; RESULT, RESULT, RESULT),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv => signature!(ALL_INTS; LIKE, LIKE),
        Op::UDiv => signature!(ALL_UINTS; ALL_UINTS.like_result(), ALL_UINTS.like_result()),
        Op::UMod => signature!(UINTS; RESULT, RESULT),
        Op::SRem | Op::SMod | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => {
            signature!(INTS; LIKE, LIKE)
        }
        Op::VectorTimesScalar => {
            signature!(FLOATS.lanes(Lanes::Vector); RESULT, Want::ComponentOf(None))
        }
        Op::MatrixTimesScalar => signature!(ANY; RESULT, Want::ComponentOf(None)),
        Op::Dot => {
            signature!(Want::ComponentOf(Some(0)); FLOATS.lanes(Lanes::Vector), Want::TypeOf(0))
        }
        _ if is(Op::ShiftRightLogical, Op::ShiftLeftLogical) => {
            signature!(INTS; LIKE, INTS.per_lane())
        }
        Op::BitFieldInsert => signature!(INTS; RESULT, RESULT, INT, INT),
        Op::BitFieldSExtract | Op::BitFieldUExtract | Op::BitReverse => {
            signature!(INTS; RESULT, INT, INT)
        }
        Op::BitCount => signature!(INTS; INTS.per_lane()),
        Op::Any | Op::All => signature!(BOOL; BOOLS.lanes(Lanes::Vector)),
        _ if is(Op::LogicalEqual, Op::LogicalNot) => signature!(BOOLS; RESULT, RESULT),
        Op::Select => signature!(ANY; Want::Either(&BOOL, &BOOLS.per_lane()), RESULT, RESULT),
        _ if is(Op::IEqual, Op::SLessThanEqual) => {
            signature!(BOOLS; INTS.per_lane(), INTS.per_lane().width(Width::OfOperand(0)))
        }
        _ if is(Op::IsNan, Op::FUnordGreaterThanEqual) => {
            signature!(BOOLS; FLOATS.per_lane(), Want::TypeOf(0))
        }
        Op::ConvertFToU => signature!(ALL_UINTS; ALL_FLOATS.per_lane()),
        Op::ConvertFToS => signature!(ALL_INTS; ALL_FLOATS.per_lane()),
        Op::ConvertSToF | Op::ConvertUToF => signature!(ALL_FLOATS; ALL_INTS.per_lane()),
        Op::UConvert => signature!(ALL_UINTS; ALL_INTS.per_lane()),
        Op::SConvert => signature!(ALL_INTS; ALL_INTS.per_lane()),
        Op::FConvert => signature!(ALL_FLOATS; ALL_FLOATS.per_lane()),
        Op::QuantizeToF16 => signature!(FLOATS.bits(32); RESULT),
        Op::VectorExtractDynamic => signature!(Want::ComponentOf(Some(0)); VECTOR, INT),
        Op::VectorInsertDynamic => signature!(VECTOR; RESULT, Want::ComponentOf(None), INT),
        Op::VectorShuffle => signature!(VECTOR; VECTOR, VECTOR),
        _ => return None,
    })
}

impl<'a> Sweep<'a> {
    /// An instruction with an operand or a result whose type the essential rules pass over.
    pub(crate) fn conform_exotic(&mut self, it: &Current<'a>) -> Check {
        self.narrow_floats(it)?;
        if let Some(signature) = exotic_signature(it.op) {
            self.expect_signature(it, it.operands, signature)?;
            if self.is_cooperative_matrix(it.ty) && it.op != Op::Select {
                self.elementwise_matrices(it)?;
            }
        }
        let [first] = it.ids();
        let scalar = |ty| self.numeric(ty).map(|it| (it.component, it.scalar.width));
        let (from, to) = (scalar(self.type_of(first)), scalar(it.ty));
        match it.op {
            Op::FMul | Op::IMul => require!(
                self.op_of(it.ty) != Op::TypeCooperativeMatrixNV,
                "these matrices have no product by element"
            ),
            Op::UConvert | Op::SConvert => {
                require!(
                    from.map(|it| it.1) != to.map(|it| it.1),
                    "the conversion must change the width"
                );
            }
            Op::FConvert => require!(from != to, "the conversion must change the component type"),
            Op::Dot if self.holds(it.ty, Contents::BFLOAT16) => {
                self.expect_capability(Capability::BFloat16DotProductKHR, "this product")?;
            }
            op if (Op::VectorTimesMatrix..=Op::OuterProduct).contains(&op) => {
                self.arithmetic(it)?
            }
            op if (Op::IAddCarry..=Op::SMulExtended).contains(&op) => {
                require!(
                    self.ctx.ty(it.ty) == Type::Struct { members: &[self.type_of(first).get(); 2] },
                    "the result must be a struct with two members of the operands' type"
                );
                self.expect_signature(it, it.operands, signature!(ANY; INTS, Want::TypeOf(0)))?;
            }
            Op::CompositeConstruct => self.exotic_construct(it)?,
            Op::VectorShuffle => self.exotic_shuffle(it)?,

            Op::Bitcast => self.exotic_bitcast(it, first)?,
            _ => {}
        }
        match it.op.class() {
            Class::Composite | Class::Arithmetic | Class::Relational if it.op <= Op::Phi => Ok(()),
            _ => self.conform_operation(it),
        }
    }

    fn narrow_floats(&self, it: &Current<'a>) -> Check {
        let is = |first: Op, last: Op| (first..=last).contains(&it.op);
        let forbidden = match it.op {
            Op::Dot => NARROW - Contents::BFLOAT16,
            Op::FmaKHR => NARROW,
            _ if is(Op::SNegate, Op::OuterProduct)
                || is(Op::IsNan, Op::Unordered)
                || is(Op::FOrdEqual, Op::FUnordGreaterThanEqual)
                || is(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
                || it.op.is_ext_inst()
                || matches!(it.op.class(), Class::Derivative | Class::Atomic | Class::Group) =>
            {
                NARROW
            }
            _ => return Ok(()),
        };
        let operand_types = self.ctx.id_operands(it.inst).map(|id| self.type_of(id));
        for ty in operand_types.chain([it.ty]) {
            require!(
                !self.holds(ty, forbidden),
                "{} cannot compute with the encoded floats of the type {ty}",
                it.op
            );
        }
        Ok(())
    }

    pub(crate) fn conform_exotic_glsl(&self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        self.narrow_floats(it)?;
        let signature = match GlslOp(extended.number) {
            GlslOp::SAbs
            | GlslOp::SSign
            | GlslOp::UMin
            | GlslOp::SMin
            | GlslOp::UMax
            | GlslOp::SMax
            | GlslOp::UClamp
            | GlslOp::SClamp
            | GlslOp::FindILsb
            | GlslOp::FindSMsb
            | GlslOp::FindUMsb => signature!(INTS; LIKE, LIKE, LIKE),
            GlslOp::Ldexp => signature!(FLOATS; RESULT, INTS.per_lane()),
            GlslOp::Length | GlslOp::Distance => {
                signature!(Want::ComponentOf(Some(0)); FLOATS, FLOATS)
            }
            GlslOp::Refract => signature!(FLOATS; RESULT, RESULT, FLOATS.scalar()),
            GlslOp::Modf | GlslOp::Frexp => signature!(FLOATS; RESULT, Want::Pointer(&[], &ANY)),
            GlslOp::ModfStruct | GlslOp::FrexpStruct => signature!(ANY; FLOATS),
            _ => signature!(FLOATS; RESULT, RESULT, RESULT),
        };
        self.expect_signature(it, extended.arguments, signature)
    }

    fn exotic_construct(&self, it: &Current<'a>) -> Check {
        let Some(result) = self.numeric(it.ty).filter(|it| it.form != Form::Scalar) else {
            self.expect_part_count(it)?;
            let mut parts = each_id(it.operands).zip(0..);
            return parts.try_for_each(|(part, index)| {
                self.expect_type(part, self.ctx.part_type(it.ty, index))
            });
        };
        let Form::Vector(count) = result.form else {
            require!(it.operands.len() == 1, "a cooperative matrix is made from one scalar");
            return self.expect_type(Id::new(it.operands[0]), result.component);
        };
        let mut given = Some(0u64);
        for part in each_id(it.operands) {
            let found =
                self.numeric(self.type_of(part)).filter(|it| it.component == result.component);
            let lanes = match found.map(|it| it.form) {
                Some(Form::Scalar) => Some(1),
                Some(Form::Vector(lanes)) => lanes,
                _ => reject!("{part} must be made of the component type {}", result.component),
            };
            given = given.zip(lanes).map(|(given, lanes)| given + u64::from(lanes));
        }
        require!(agree(given, count.map(u64::from)), "the operands must fill the vector exactly");
        Ok(())
    }

    fn length(&self, ty: Id) -> Option<u32> {
        match self.numeric(ty)?.form {
            Form::Scalar => Some(1),
            Form::Vector(count) => count,
            Form::Cooperative(_) => None,
        }
    }

    fn exotic_shuffle(&self, it: &Current<'a>) -> Check {
        let (sources, selected) = it.operands.split_at(2);
        require!(
            agree(self.length(it.ty), Some(selected.len() as u32)),
            "there must be one index for each component of the result"
        );
        let mut available = Some(0u64);
        for ty in each_id(sources).map(|source| self.type_of(source)) {
            require!(
                self.ctx.part_type(ty, 0) == self.ctx.part_type(it.ty, 0),
                "both vectors must have the result's component type"
            );
            let lanes = self.length(ty).filter(|_| self.op_of(ty) == Op::TypeVector);
            available = available.zip(lanes).map(|(sum, lanes)| sum + u64::from(lanes));
        }
        let highest = selected.iter().filter(|index| **index != u32::MAX).max();
        if let Some((highest, available)) = highest.zip(available) {
            require!(
                u64::from(*highest) < available,
                "the two vectors have only {available} components"
            );
        }
        Ok(())
    }

    fn exotic_bitcast(&self, it: &Current<'a>, value: Id) -> Check {
        let ty = self.type_of(value);
        let Some((from, to)) = self.numeric(ty).zip(self.numeric(it.ty)) else { return Ok(()) };
        require!(from.scalar.is_number() && to.scalar.is_number(), "only numbers have bits");
        if self.is_cooperative_matrix(ty) || self.is_cooperative_matrix(it.ty) {
            self.elementwise_matrices(it)?;
        }
        let bits = |ty, width: u8| self.length(ty).map(|lanes| u64::from(lanes) * u64::from(width));
        require!(
            agree(bits(ty, from.scalar.width), bits(it.ty, to.scalar.width)),
            "the bits of {value} cannot be taken as the type {}",
            it.ty
        );
        Ok(())
    }

    pub(crate) fn bit_field_width(&self, it: &Current<'a>) -> Check {
        if self.client.is_vulkan()
            && (Op::BitFieldInsert..=Op::BitCount).contains(&it.op)
            && !self.options.allow_vulkan_32_bit_bitwise
        {
            let [base] = it.ids();
            require!(
                self.value_fits(it, base, &const { INTS.bits(32) }),
                vuid = "VUID-RuntimeSpirv-None-10824",
                "in Vulkan without maintenance9, {base} must have 32-bit components"
            );
        }
        Ok(())
    }

    pub(crate) fn conform_conversion(&mut self, it: &Current<'a>) -> Check {
        const SPECIFIC: &[StorageClass] = &[
            StorageClass::Workgroup,
            StorageClass::CrossWorkgroup,
            StorageClass::Function,
            StorageClass::CodeSectionINTEL,
        ];
        let [value, second] = it.ids();
        let ty = self.type_of(value);
        match it.op {
            Op::ConvertFToU
            | Op::ConvertFToS
            | Op::ConvertSToF
            | Op::ConvertUToF
            | Op::FConvert => {
                if self.client.is_vulkan() {
                    self.microscaling_conversion(it, ty)
                } else {
                    Ok(())
                }
            }
            Op::ConvertPtrToU => self.address_conversion(it, ty, it.ty),
            Op::ConvertUToPtr => self.address_conversion(it, it.ty, ty),
            Op::PtrCastToGeneric => self.expect(it, value, &Want::Pointer(SPECIFIC, &ANY)),
            Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
                self.expect_result(it, &Want::Pointer(SPECIFIC, &ANY))?;
                require!(
                    it.op == Op::GenericCastToPtr
                        || self.pointer(it.result)?.class.0 == second.get(),
                    "the result must point into the given storage class"
                );
                Ok(())
            }
            Op::Bitcast => self.pointer_bitcast(it, ty),
            Op::BitcastExtractEXT => self.bit_extraction(it, ty),
            _ => self.conform_cooperative(it),
        }
    }

    fn microscaling_conversion(&self, it: &Current<'a>, from: Id) -> Check {
        let (takes, gives) =
            (self.holds(from, Contents::MICROSCALING), self.holds(it.ty, Contents::MICROSCALING));
        require!(
            it.op == Op::FConvert || !(takes || gives),
            vuid = "OpConvertFToU-12465",
            "in Vulkan, microscaling floats do not convert to or from integers"
        );
        require!(
            !gives,
            vuid = "OpFConvert-12466",
            "in Vulkan, nothing converts to a microscaling float"
        );
        Ok(())
    }

    fn bit_extraction(&self, it: &Current<'a>, base: Id) -> Check {
        self.expect_signature(it, it.operands, signature!(NUMBERS; NUMBERS.per_lane(), INT))?;
        let width = |ty| self.numeric(ty).map(|it| it.scalar.width);
        require!(width(base) > width(it.ty), "the base must be wider than the result");
        if self.client.is_vulkan() {
            require!(
                self.holds(it.ty, Contents::FLOAT4_OR_6),
                "in Vulkan, the result must be made of 4- or 6-bit floats"
            );
            require!(
                self.fits(it, base, &INTS),
                vuid = "Base-12469",
                "in Vulkan, the base must be integers"
            );
        }
        Ok(())
    }

    /// A conversion between the types `pointer` and `integer`, or between vectors of them.
    fn address_conversion(&self, it: &Current<'a>, pointer: Id, integer: Id) -> Check {
        let (pointer, integer) = (self.component(pointer), self.component(integer));
        let (Some(pointer), shape) = (self.pointer_type(pointer), self.shape(integer)) else {
            reject!("the conversion must be from or to a pointer");
        };
        require!(shape.kind == Kind::Int, "an address is an integer");
        require!(it.op == Op::ConvertUToPtr || !shape.signed, "the result must be unsigned");
        require!(
            self.features.addressing != AddressingModel::Logical,
            "a logical pointer has no address"
        );
        if self.features.addressing == AddressingModel::PhysicalStorageBuffer64 {
            require!(
                pointer.class == StorageClass::PhysicalStorageBuffer,
                "only a pointer into PhysicalStorageBuffer has an address"
            );
            require!(
                shape.width == 64 || !self.client.is_vulkan(),
                vuid = "PhysicalStorageBuffer64-04710",
                "in Vulkan, an address has 64 bits"
            );
        }
        Ok(())
    }

    fn pointer_bitcast(&self, it: &Current<'a>, from: Id) -> Check {
        let integer = match (self.pointer_type(from), self.pointer_type(it.ty)) {
            (Some(_), None) => it.ty,
            (None, Some(_)) => from,
            _ => return Ok(()),
        };
        let allows_vectors = self.features.since(5)
            || self.features.has_extension("SPV_KHR_physical_storage_buffer");
        require!(
            self.fits(it, integer, &INT)
                || (allows_vectors && self.fits(it, integer, &const { INTS.bits(32) })),
            "a pointer has the bits of an integer or, since SPIR-V 1.5, of a vector of 32-bit integers"
        );
        Ok(())
    }
}
