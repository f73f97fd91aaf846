//! The instructions of extended sets.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::formula::Formula::{self, Comparison, Exact, Partial, Rounded};
use crate::formula::{Operands, amd_trinary_formula, glsl_formula, opencl_formula};
use crate::program::Access;
use crate::scalar::Scalar;
use spirv_opt_core::grammar::OpenClOp;
use spirv_opt_core::{ExtInst, ExtSet, GlslOp, Id, Inst};

impl Lowering<'_> {
    /// Lowers `inst` if it is an extended instruction that is modelled, and returns whether it is.
    pub(super) fn extended(&mut self, inst: Inst) -> Lowered<bool> {
        let Some(ExtInst { set, number, arguments, .. }) = self.ctx.ext_inst(inst) else {
            return Ok(false);
        };
        let result = self.ctx.result(inst);
        if set == ExtSet::OpenCl {
            return self.opencl(OpenClOp(number), result, arguments);
        }
        // These sets leave the result undefined outside a function's domain, under any float rules.
        self.licence.assumes_finite = true;
        match set {
            ExtSet::Glsl => self.glsl(GlslOp(number), result, arguments),
            ExtSet::AmdTrinaryMinMax => amd_trinary_formula(number)
                .map_or(Ok(false), |it| self.apply(it, result, arguments)),
            _ => Ok(false),
        }
    }

    fn opencl(&mut self, op: OpenClOp, result: Id, arguments: &[u32]) -> Lowered<bool> {
        match (op, arguments) {
            (OpenClOp::vloadn, &[index, pointer, _]) => {
                let to = self.define(result)?;
                self.access_vector(to, false, Id::new(pointer), Id::new(index))?;
            }
            (OpenClOp::vstoren, &[data, index, pointer]) => {
                self.access_vector(
                    self.value(Id::new(data))?,
                    true,
                    Id::new(pointer),
                    Id::new(index),
                )?;
            }
            (OpenClOp::length | OpenClOp::fast_length, _) => {
                return self.glsl(GlslOp::Length, result, arguments);
            }
            (OpenClOp::distance | OpenClOp::fast_distance, _) => {
                return self.glsl(GlslOp::Distance, result, arguments);
            }
            _ => {
                return opencl_formula(op)
                    .map_or(Ok(false), |formula| self.apply(formula, result, arguments));
            }
        }
        Ok(true)
    }

    fn glsl(&mut self, op: GlslOp, result: Id, arguments: &[u32]) -> Lowered<bool> {
        if let Some(formula) = glsl_formula(op) {
            return self.apply(formula, result, arguments);
        }
        let [x] = self.values(arguments)?;
        let value = match op {
            GlslOp::Length => self.length(x)?,
            GlslOp::Distance => {
                let difference =
                    self.mapped::<2>(Formula::FLOAT_SUBTRACT, self.values(arguments)?)?;
                self.length(difference)?
            }
            GlslOp::Normalize => {
                let length = self.length(x)?;
                self.mapped(Formula::FLOAT_DIVIDE, [x, length])?
            }
            GlslOp::Cross => self.cross(self.values(arguments)?)?,
            GlslOp::FaceForward => self.face_forward(self.values(arguments)?)?,
            GlslOp::Reflect => {
                let [incident, normal] = self.values(arguments)?;
                let cosine = self.dot(normal, incident)?;
                self.mapped(
                    Rounded(|i, n, cosine| i - 2.0 * cosine * n),
                    [incident, normal, cosine],
                )?
            }
            GlslOp::Refract => self.refract(self.values(arguments)?)?,
            GlslOp::Determinant => self.determinant(arguments[0])?,
            GlslOp::MatrixInverse => self.inverse(arguments[0])?,
            GlslOp::Modf | GlslOp::ModfStruct | GlslOp::Frexp | GlslOp::FrexpStruct => {
                return self.split(op, result, arguments).map(|()| true);
            }
            GlslOp::InterpolateAtCentroid
            | GlslOp::InterpolateAtSample
            | GlslOp::InterpolateAtOffset => {
                return self.interpolate(op, result, arguments).map(|()| true);
            }

            GlslOp::PackSnorm4x8 => self.pack(x, Scalar::Int(8), Partial(|x| quantize(x, -1.0)))?,
            GlslOp::PackUnorm4x8 => self.pack(x, Scalar::Int(8), Partial(|x| quantize(x, 0.0)))?,
            GlslOp::PackSnorm2x16 => {
                self.pack(x, Scalar::Int(16), Partial(|x| quantize(x, -1.0)))?
            }
            GlslOp::PackUnorm2x16 => {
                self.pack(x, Scalar::Int(16), Partial(|x| quantize(x, 0.0)))?
            }
            GlslOp::PackHalf2x16 => self.pack(x, Scalar::Half, Formula::FLOAT_CONVERT)?,
            GlslOp::PackDouble2x32 => self.repacked(Scalar::Double, x)?,
            GlslOp::UnpackSnorm4x8 => self.unpack(x, Scalar::Int(8), SIGNED_FRACTION)?,
            GlslOp::UnpackUnorm4x8 => self.unpack(x, Scalar::Int(8), UNSIGNED_FRACTION)?,
            GlslOp::UnpackSnorm2x16 => self.unpack(x, Scalar::Int(16), SIGNED_FRACTION)?,
            GlslOp::UnpackUnorm2x16 => self.unpack(x, Scalar::Int(16), UNSIGNED_FRACTION)?,
            GlslOp::UnpackHalf2x16 => self.unpack(x, Scalar::Half, Formula::FLOAT_CONVERT)?,
            GlslOp::UnpackDouble2x32 => self.repacked(Scalar::WORD, x)?,
            _ => return Ok(false),
        };
        self.alias(result, value)?;
        Ok(true)
    }

    fn length(&mut self, vector: Value) -> Lowered<Value> {
        let square = self.dot(vector, vector)?;
        self.mapped(Formula::SQRT, [square])
    }

    fn cross(&mut self, [a, b]: [Value; 2]) -> Lowered<Value> {
        let to = self.temporary(a.scalar, 3)?;
        for (lane, next, last) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let plus = self.mapped(Formula::FLOAT_MULTIPLY, [a.lane(next)?, b.lane(last)?])?;
            let minus = self.mapped(Formula::FLOAT_MULTIPLY, [b.lane(next)?, a.lane(last)?])?;
            self.map(Formula::FLOAT_SUBTRACT, to.lane(lane)?, &[plus, minus])?;
        }
        Ok(to)
    }

    fn face_forward(&mut self, [normal, incident, reference]: [Value; 3]) -> Lowered<Value> {
        let cosine = self.dot(reference, incident)?;
        self.mapped(Exact(|n, cosine, _| if cosine < 0.0 { n } else { -n }), [normal, cosine])
    }

    fn refract(&mut self, [incident, normal, eta]: [Value; 3]) -> Lowered<Value> {
        let cosine = self.dot(normal, incident)?;
        let k = self.mapped(
            Rounded(|cosine, eta, _| 1.0 - eta * eta * (1.0 - cosine * cosine)),
            [cosine, eta],
        )?;
        let along =
            self.mapped(Rounded(|k, eta, cosine| eta * cosine + libm::sqrt(k)), [k, eta, cosine])?;
        let bend = self.mapped(Formula::FLOAT_MULTIPLY, [normal, along])?;
        let refracted =
            self.mapped(Rounded(|i, eta, bend| eta * i - bend), [incident, eta, bend])?;
        let is_reflected = self.mapped_to(Scalar::Bool, Comparison(|k, _| k < 0.0), [k])?;
        let zero = self.immediate(incident.scalar, 0)?;
        self.select(refracted, [is_reflected, zero, refracted])?;
        Ok(refracted)
    }

    /// `Modf` and `Frexp`, which give their second result through a pointer or in a struct.
    fn split(&mut self, op: GlslOp, result: Id, arguments: &[u32]) -> Lowered {
        let (first, second) = match op {
            GlslOp::Modf | GlslOp::ModfStruct => {
                (Exact(|a, _, _| libm::modf(a).0), Exact(|a, _, _| libm::trunc(a)))
            }
            _ => (
                Exact(|a, _, _| if a.is_finite() { libm::frexp(a).0 } else { f64::NAN }),
                Partial(|x| x.real(0).is_finite().then(|| libm::frexp(x.real(0)).1 as u64)),
            ),
        };
        let (to, [x]) = (self.define(result)?, self.values(arguments)?);
        self.map(first, to.slice(0, x.cells)?, &[x])?;
        if let &[_, pointer] = arguments {
            let pointee = self.pointee(Id::new(pointer));
            let other = self.allocate(pointee)?;
            self.map(second, other, &[x])?;
            self.store(self.value(Id::new(pointer))?, pointee, other, Access::Plain)
        } else {
            let member = self.layouts.part(self.layout_of(result), 1).ok_or(ILL_FORMED)?;
            self.map(
                second,
                Value { scalar: self.layouts[member.layout].scalar, ..to.slice(x.cells, x.cells)? },
                &[x],
            )
        }
    }

    fn pack(&mut self, vector: Value, field: Scalar, formula: Formula) -> Lowered<Value> {
        let fields = self.mapped_to(field, formula, [vector])?;
        self.repacked(Scalar::WORD, fields)
    }

    fn unpack(&mut self, word: Value, field: Scalar, formula: Formula) -> Lowered<Value> {
        let fields = self.repacked(field, word)?;
        self.mapped_to(Scalar::Single, formula, [fields])
    }
}

const UNSIGNED_FRACTION: Formula =
    Partial(|x| Some(x.result.round(x.unsigned(0) as f64 / x.types[0].mask() as f64)));
const SIGNED_FRACTION: Formula = Partial(|x| {
    Some(x.result.round((x.signed(0) as f64 / (x.types[0].mask() >> 1) as f64).max(-1.0)))
});

/// The normalized integer for a float from `least` to 1. Which way a half goes is left open.
fn quantize(x: &Operands, least: f64) -> Option<u64> {
    let greatest = x.result.mask() >> u32::from(least < 0.0);
    let scaled = f64::from((x.real(0).clamp(least, 1.0) * greatest as f64) as f32);
    (!scaled.is_nan() && scaled - libm::floor(scaled) != 0.5)
        .then(|| libm::round(scaled) as i64 as u64)
}
