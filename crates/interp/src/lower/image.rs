//! Images as memory: reads, fetches and writes of texels at whole coordinates.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::address::{Address, COMPONENT_STRIDE};
use crate::formula::Formula::{self, Exact, Partial, Unsigned};
use crate::layout::LayoutId;
use crate::names::{bits_of, name_of};
use crate::program::Access;
use crate::scalar::{Cell, Scalar, mix};
use spirv_opt_core::grammar::{Dim, OperandKind};
use spirv_opt_core::{Id, Inst, Op};

const LONG: Scalar = Scalar::Int(64);

/// What an image type says about its texels.
#[derive(Clone, Copy)]
struct Texels {
    /// How many coordinates name one.
    coordinates: u32,
    channels: u32,
    /// The bits of the first and of the fourth channel, or 0 if the format is unknown.
    bits: [u32; 2],
    encoding: &'static str,
}

impl Texels {
    fn of(type_operands: &[u32]) -> Lowered<Self> {
        let &[_, dim, _depth, arrayed, _multisampled, _sampled, format, ..] = type_operands else {
            return Err(ILL_FORMED);
        };
        let coordinates = match Dim(dim) {
            Dim::Dim1D | Dim::Buffer => 1 + arrayed.min(1),
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2 + arrayed.min(1),
        };
        // A format is spelled as channels and widths and then an encoding, as in `Rgb10a2ui`.
        let name = name_of(OperandKind::ImageFormat, format);
        let (layout, encoding) = name.split_at(name.trim_end_matches(char::is_alphabetic).len());
        let channels = layout.chars().filter(|letter| "RGBArgba".contains(*letter)).count() as u32;
        let widths = || layout.split(char::is_alphabetic).filter_map(|width| width.parse().ok());
        let bits = [widths().next(), widths().next_back()].map(Option::unwrap_or_default);
        Ok(Self { coordinates, channels: if channels == 0 { 4 } else { channels }, bits, encoding })
    }
}

/// The operands that choose a texel, besides its coordinate.
#[derive(Clone, Copy, Default)]
struct Choice {
    offset: Option<Value>,
    level: Option<Value>,
    sample: Option<Value>,
}

impl Lowering<'_> {
    /// Lowers `inst` if it reads, writes or points to a texel, and returns whether it does.
    pub(super) fn image(&mut self, inst: Inst) -> Lowered<bool> {
        let ctx = self.ctx;
        let (op, result, operands) = (ctx.op(inst), ctx.result(inst), ctx.operands(inst));
        let (ty, [image, coordinate], rest) = match (op, operands) {
            (Op::ImageRead | Op::ImageFetch, [image, _, rest @ ..])
            | (Op::ImageWrite, [image, _, _, rest @ ..]) => {
                (ctx.type_of(Id::new(*image)), self.values(operands)?, rest)
            }
            (Op::ImageTexelPointer, [pointer, _, rest @ ..]) => {
                (ctx.pointee_of(Id::new(*pointer)), self.values(operands)?, rest)
            }
            (Op::UntypedImageTexelPointerEXT, [ty, _, _, rest @ ..]) => {
                (Id::new(*ty), self.values(&operands[1..])?, rest)
            }
            _ => return Ok(false),
        };
        if coordinate.scalar.is_float() || ctx.def_op(ty) != Op::TypeImage {
            return Ok(false);
        }
        let texels = Texels::of(ctx.def_operands(ty))?;
        if op == Op::ImageTexelPointer || op == Op::UntypedImageTexelPointerEXT {
            let mut handle = self.temporary(Scalar::Handle, 1)?;
            let layout = self.layouts.scalar(Scalar::Handle);
            self.load(handle, image, layout, Access::Plain)?;
            let [sample] = self.values(rest)?;
            let choice = Choice { sample: Some(sample), ..Choice::default() };
            handle = self.texel_pointer(handle, texels, coordinate, choice)?;
            return self.alias(result, handle).map(|()| true);
        }
        let pointer = self.texel_pointer(image, texels, coordinate, self.choice(rest)?)?;
        let mask = rest.first().copied().unwrap_or(0);
        let access = Self::access_by(OperandKind::ImageOperands, mask, op == Op::ImageWrite);
        if op == Op::ImageWrite {
            let [_, _, texel] = self.values(operands)?;
            let layout = self.channels(texel, texels);
            self.store(pointer, layout, texel, access)?;
        } else {
            let to = self.define(result)?;
            let layout = self.channels(to, texels);
            self.load(to, pointer, layout, access)?;
            (0..to.cells)
                .try_for_each(|channel| self.decode(to.lane(channel)?, channel, texels))?;
        }
        Ok(true)
    }

    /// Reads a mask of image operands and the ids after it.
    fn choice(&self, operands: &[u32]) -> Lowered<Choice> {
        let mut choice = Choice::default();
        let Some((mask, mut ids)) = operands.split_first() else { return Ok(choice) };
        for bit in bits_of(*mask) {
            let operand = OperandKind::ImageOperands.enumerant(bit).ok_or(ILL_FORMED)?;
            let first = self.values(ids).ok().map(|[first]| first);
            match operand.name() {
                "Lod" => choice.level = first,
                "Offset" | "ConstOffset" => choice.offset = first,
                "Sample" => choice.sample = first,
                _ => {}
            }
            ids = ids.get(operand.operands().len()..).ok_or(ILL_FORMED)?;
        }
        Ok(choice)
    }

    fn texel_pointer(
        &mut self,
        image: Value,
        texels: Texels,
        coordinate: Value,
        choice: Choice,
    ) -> Lowered<Value> {
        let mut axes = [self.immediate(LONG, 0)?; 3];
        for (axis, value) in (0..texels.coordinates.min(coordinate.cells)).zip(&mut axes) {
            *value = coordinate.lane(axis)?;
            if let Some(offset) = choice.offset.and_then(|offset| offset.lane(axis).ok()) {
                *value = self.mapped(Formula::Signed(i64::wrapping_add), [*value, offset])?;
            }
            *value = self.mapped_to(LONG, Formula::SIGN_EXTEND, [*value])?;
        }
        let [x, y, mut layer] = axes;
        // Level 0 and sample 0 are the same as none.
        let further: [fn(u64, u64) -> u64; 2] = [
            |layer, level| layer.wrapping_add(level.wrapping_mul(mix(0, 0))),
            |layer, sample| layer.wrapping_add(sample.wrapping_mul(mix(0, 1))),
        ];
        for (index, formula) in [choice.level, choice.sample].into_iter().zip(further) {
            if let Some(index) = index {
                layer = self.mapped(Unsigned(formula), [layer, index])?;
            }
        }
        let texel =
            Partial(|it| Some(Address(it.bits[0]).texel(it.bits[1], it.bits[2], it.bits[3]).0));
        self.mapped_to(Scalar::Pointer, texel, [image.lane(0)?, x, y, layer])
    }

    /// How those components of `texel` lie in memory that the format has.
    fn channels(&mut self, texel: Value, texels: Texels) -> LayoutId {
        let component = self.layouts.scalar(texel.scalar);
        let count = texel.cells.min(texels.channels);
        self.layouts.sequence(component, Some(count), Some(COMPONENT_STRIDE))
    }

    /// Memory keeps what was written, so it is a read that loses what the format cannot hold.
    fn decode(&mut self, value: Value, channel: u32, texels: Texels) -> Lowered {
        let (scalar, bits) = (value.scalar, texels.bits[usize::from(channel == 3)]);
        if channel >= texels.channels {
            let one = if scalar.is_float() { scalar.round(1.0) } else { 1 };
            self.fill(value, Cell::new(if channel == 3 { one } else { 0 }));
            return Ok(());
        }
        if bits == 0 || bits >= scalar.width() {
            return Ok(());
        }
        let levels = |bits: u32| scalar.round(f64::from((1u32 << bits.min(16)) - 1));
        let (formula, parameter) = match (texels.encoding, scalar.is_float()) {
            ("f", true) => (Exact(|real, _, _| Scalar::Half.real(Scalar::Half.round(real))), 0),
            ("Snorm", true) => (
                Exact(|real, levels, _| libm::rint(real.clamp(-1.0, 1.0) * levels) / levels),
                levels(bits - 1),
            ),
            (_, true) => (
                Exact(|real, levels, _| libm::rint(real.clamp(0.0, 1.0) * levels) / levels),
                levels(bits),
            ),
            ("i", false) => {
                (Formula::Signed(|value, bits| value << (64 - bits) >> (64 - bits)), bits.into())
            }
            (_, false) => (Formula::AND, (1 << bits) - 1),
        };
        let parameter = self.immediate(scalar, parameter)?;
        self.map(formula, value, &[value, parameter])
    }
}
