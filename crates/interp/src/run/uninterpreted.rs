//! Stand-ins for the operations that are not modelled exactly.
//!
//! One without side effects is an arbitrary function of its operands, so it can be dropped, merged
//! or moved. It is continuous in floats, so rounding before it stays rounding after it. One with
//! side effects is an event in the trace, and its results depend on its position there.

use super::Stop;
use super::invocation::{Invocation, World};
use crate::address::{Address, Space};
use crate::inputs::{Floats, Inputs};
use crate::program::Uninterpreted;
use crate::scalar::{Cell, Scalar, fraction, mix};
use smallvec::SmallVec;
use spirv_opt_core::Op;

type Scalars = SmallVec<[(Scalar, Cell); 16]>;

impl Invocation {
    pub(super) fn uninterpreted(
        &mut self,
        world: &mut World<'_>,
        call: &Uninterpreted,
    ) -> Result<(), Stop> {
        let operands = self.gather(world, call);
        let digest = if call.is_event {
            let place = mix(self.position.index.into(), self.trace.count.into());
            self.trace.list(&mut world.observed, call.signature, operands.iter().copied());
            Some(Digest { hash: mix(call.signature, place), phase: 0.0 })
        } else {
            let is_aliased = |(scalar, cell): &(Scalar, Cell)| {
                let overlap = world.inputs.overlap.as_ref().filter(|_| *scalar == Scalar::Handle);
                overlap.is_some_and(|overlap| overlap.includes(Address(cell.bits).texel(0, 0, 0)))
            };
            let sees_writes = call.op == Op::ImageSparseRead || operands.iter().any(is_aliased);
            let writes = if sees_writes { self.trace.texel_writes } else { 0 };
            Digest::of(mix(call.signature, writes), &operands)
        };
        let mut count = 0;
        let mut next = |inputs: &Inputs, scalar| {
            count += 1;
            Cell::from(digest.map(|digest| digest.result(inputs, call.op, count, scalar)))
        };
        for pointee in call.pointees.iter().filter(|pointee| pointee.is_written) {
            let pointer = self.registers[pointee.pointer as usize];
            for leaf in pointee.leaves.iter() {
                // A call may be handed a pointer that it must not follow, such as one past the end.
                _ = self.store_scalar(world, pointer, leaf, next(world.inputs, leaf.scalar));
            }
            if let Some(address) = pointer.get().map(Address)
                && address.space() != Space::Private
            {
                // No two invocations write the same.
                self.log(world, address, &pointee.leaves, |_| Some(self.position.index.into()));
            }
        }
        for (register, scalar) in call.result.scalars() {
            self.registers[register] = next(world.inputs, scalar);
        }
        Ok(())
    }

    /// The operands, without the addresses of local variables but with what pointers point to.
    fn gather(&self, world: &World<'_>, call: &Uninterpreted) -> Scalars {
        let values = call.operands.iter().flat_map(|operand| operand.scalars());
        let mut scalars: Scalars = values
            .map(|(register, scalar)| (scalar, self.registers[register]))
            .filter(|(scalar, cell)| *scalar != Scalar::Pointer || !Address(cell.bits).is_local())
            .collect();
        for pointee in &call.pointees {
            let pointer = self.registers[pointee.pointer as usize];
            let load = |leaf| self.load_scalar(world, pointer, leaf).unwrap_or(Cell::UNDEFINED);
            scalars.extend(pointee.leaves.iter().map(|leaf| (leaf.scalar, load(leaf))));
        }
        scalars
    }
}

/// Operands boiled down: a weighted sum of the floats, and a hash of all else.
#[derive(Clone, Copy)]
struct Digest {
    hash: u64,
    phase: f64,
}

impl Digest {
    fn of(signature: u64, operands: &Scalars) -> Option<Self> {
        let mut digest = Self { hash: signature, phase: 0.0 };
        for (position, (scalar, cell)) in (0..).zip(operands) {
            let bits = cell.get()?;
            if scalar.is_float() && scalar.real(bits).is_finite() {
                // Large operands count by their order of magnitude, which keeps the slope gentle.
                digest.phase +=
                    libm::asinh(scalar.real(bits)) * (0.25 + fraction(mix(position, 0)) / 2.0);
            } else if bits != 0 {
                // Zeros count for nothing, so a texel offset of zero is the same as none.
                digest.hash = mix(digest.hash, mix(position, bits));
            }
        }
        Some(digest)
    }

    fn result(self, inputs: &Inputs, op: Op, position: u64, scalar: Scalar) -> u64 {
        let key = mix(self.hash, position);
        let random = mix(inputs.data.seed, key);
        let stepped = mix(key, libm::floor(self.phase * 16.0 + fraction(random)) as i64 as u64);
        let is_query = matches!(
            op,
            Op::ImageQuerySize
                | Op::ImageQuerySizeLod
                | Op::ImageQueryLevels
                | Op::ImageQuerySamples
        );
        match scalar {
            _ if scalar.is_float() => {
                let turn = self.phase + fraction(random);
                let wave = 2.0 * (turn - libm::round(turn)).abs();
                scalar.round(match inputs.data.floats {
                    Floats::Between(low, high) => f64::from(low) + wave * f64::from(high - low),
                    Floats::Switches => (wave * 2.0 - 0.5).clamp(0.0, 1.0),
                    Floats::Wide | Floats::Edges { .. } => wave * 4.0 - 1.0,
                })
            }
            Scalar::Int(_) if is_query => (1 + random % 64) & scalar.mask(),
            _ => inputs.datum(stepped, scalar),
        }
    }
}
