//! Extended instructions, and the types of those in `GLSL.std.450`.

use crate::validate::facts::{Kind, Site, Traits};
use crate::validate::report::About;
use crate::validate::stages::Limit;
use crate::validate::{Check, Current, Sweep, ViolationKind, each_id, ids_of};
use crate::{ExtSet, GlslOp, Id, Op, StorageClass, Type};

impl<'a> Sweep<'a> {
    /// An extended instruction, wherever it stands.
    pub(crate) fn extended(&mut self, it: &Current<'a>) -> Check {
        let [import] = it.ids();
        let Some(extended) = self.ctx.ext_inst(it.inst) else {
            reject!("{import} is not an imported set")
        };
        let (set, mut traits) = (extended.set, Traits::empty());
        for (id, is_id) in each_id(it.operands).zip(self.ctx.id_mask(it.inst)).skip(2) {
            if *is_id {
                traits |= self.operand(it, id)?;
            }
        }
        self.define(it)?;
        if set.is_non_semantic() {
            self.mark(it.result, Traits::NON_SEMANTIC);
        } else {
            require!(it.op == Op::ExtInst, "only non-semantic instructions can refer forward");
        }
        if set.is_debug_info() {
            return self.debug_info(it, extended).about(ViolationKind::DebugInfo);
        }
        require!(
            self.ctx.block_of(it.inst).is_some()
                || (set.is_non_semantic() && self.site == Site::MODULE),
            "this instruction must be in a block of a function"
        );
        if matches!(set, ExtSet::Glsl | ExtSet::OpenCl) {
            require!(!traits.contains(Traits::NOT_A_VALUE), "an operand is not a value");
        }
        if set == ExtSet::Glsl && !(traits | self.fact(it.ty).traits).contains(Traits::EXOTIC) {
            return self.glsl(it, GlslOp(extended.number), extended.arguments);
        }
        Ok(())
    }

    fn glsl(&mut self, it: &Current<'a>, op: GlslOp, arguments: &[u32]) -> Check {
        let [x, y, z] = ids_of(arguments);
        match op {
            GlslOp::SAbs
            | GlslOp::SSign
            | GlslOp::UMin
            | GlslOp::SMin
            | GlslOp::UMax
            | GlslOp::SMax
            | GlslOp::UClamp
            | GlslOp::SClamp
            | GlslOp::FindILsb => self.expect_like_integers(it, arguments),
            GlslOp::FindSMsb | GlslOp::FindUMsb => {
                self.expect_shape(it.ty, Kind::Int, 32, it.shape.lanes)?;
                self.expect_like_integers(it, arguments)
            }
            GlslOp::Determinant | GlslOp::MatrixInverse => {
                let ty = self.type_of(x);
                let matrix = self.matrix(ty)?;
                require!(matrix.rows == matrix.columns, "{x} must be a square matrix");
                it.expect_result_type(if op == GlslOp::Determinant { matrix.component } else { ty })
            }
            GlslOp::ModfStruct | GlslOp::FrexpStruct => {
                let Type::Struct { members: &[first, second] } = self.ctx.ty(it.ty) else {
                    reject!("the result must be a struct with two members");
                };
                self.expect_type(x, Id::new(first))?;
                self.second_part(op == GlslOp::ModfStruct, x, Id::new(second))
            }
            GlslOp::Modf | GlslOp::Frexp => {
                self.expect_type(x, it.ty)?;
                let pointee = self.pointer(y)?.pointee.some();
                pointee.map_or(Ok(()), |part| self.second_part(op == GlslOp::Modf, x, part))
            }
            GlslOp::PackSnorm4x8 | GlslOp::PackUnorm4x8 => self.packing(it.ty, x, 4),
            GlslOp::PackSnorm2x16 | GlslOp::PackUnorm2x16 | GlslOp::PackHalf2x16 => {
                self.packing(it.ty, x, 2)
            }
            GlslOp::UnpackSnorm4x8 | GlslOp::UnpackUnorm4x8 => self.packing(x, it.ty, 4),
            GlslOp::UnpackSnorm2x16 | GlslOp::UnpackUnorm2x16 | GlslOp::UnpackHalf2x16 => {
                self.packing(x, it.ty, 2)
            }
            GlslOp::PackDouble2x32 | GlslOp::UnpackDouble2x32 => {
                let (double, halves) =
                    if op == GlslOp::PackDouble2x32 { (it.ty, x) } else { (x, it.ty) };
                self.expect_shape(double, Kind::Float, 64, 1)?;
                self.expect_shape(halves, Kind::Int, 32, 2)
            }
            GlslOp::IMix => reject!("IMix is reserved"),
            _ => {
                it.expect_result(Kind::Float)?;
                self.glsl_float(it, op, arguments, [x, y, z])
            }
        }
    }

    fn glsl_float(
        &mut self,
        it: &Current<'a>,
        op: GlslOp,
        arguments: &[u32],
        [x, y, z]: [Id; 3],
    ) -> Check {
        match op {
            GlslOp::Ldexp => {
                self.expect_type(x, it.ty)?;
                self.expect_lanes(it, y, Kind::Int)
            }
            GlslOp::Length | GlslOp::Distance => {
                it.expect_result_type(self.component(self.type_of(x)))?;
                each_id(arguments).try_for_each(|id| self.expect_type(id, self.type_of(x)))
            }
            GlslOp::Refract => {
                self.expect_result_typed(it, &arguments[..2])?;
                self.expect_scalar(z, Kind::Float)
            }
            GlslOp::InterpolateAtCentroid
            | GlslOp::InterpolateAtSample
            | GlslOp::InterpolateAtOffset => {
                self.usage.limit(Limit::FRAGMENT, it.inst);
                if !self.options.before_hlsl_legalization {
                    let pointer = self.pointer(x)?;
                    require!(pointer.class == StorageClass::Input, "{x} must point to an input");
                    it.expect_result_type(pointer.pointee)?;
                }
                match op {
                    GlslOp::InterpolateAtSample => self.expect_shape(y, Kind::Int, 32, 1),
                    GlslOp::InterpolateAtOffset => {
                        self.expect_shape(y, Kind::Float, self.shape(y).width, 2)
                    }
                    _ => Ok(()),
                }
            }
            _ => {
                require!(
                    op != GlslOp::Cross || it.shape.lanes == 3,
                    "the result must have 3 components"
                );
                require!(
                    it.shape.width <= 32 || !(GlslOp::Radians..=GlslOp::Log2).contains(&op),
                    "{op} takes 16- or 32-bit numbers only"
                );
                self.expect_result_typed(it, arguments)
            }
        }
    }

    /// Checks the type of the whole part, or else of the exponent, that is split from `x`.
    fn second_part(&self, is_whole_part: bool, x: Id, part: Id) -> Check {
        let shape = self.shape(x);
        require!(shape.kind == Kind::Float, "{x} must be of floating-point type");
        if is_whole_part {
            return self.expect_type(x, part);
        }
        self.expect_shape(part, Kind::Int, self.shape(part).width, shape.lanes)
    }

    fn packing(&self, packed: Id, unpacked: Id, lanes: u8) -> Check {
        self.expect_shape(packed, Kind::Int, 32, 1)?;
        self.expect_shape(unpacked, Kind::Float, 32, lanes)
    }
}
