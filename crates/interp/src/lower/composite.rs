//! Building composites and taking them apart.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::program::Compute;
use crate::scalar::Cell;
use spirv_opt_core::{Id, Op};

impl Lowering<'_> {
    /// Lowers `op` if it is such an instruction, and returns whether it is.
    pub(super) fn composite(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered<bool> {
        match (op, operands) {
            (Op::CompositeConstruct | Op::CompositeConstructReplicateEXT | Op::SampledImage, _) => {
                self.construct(result, operands)?
            }
            (Op::Image, _) => {
                let [sampled_image] = self.values(operands)?;
                self.alias(result, sampled_image.lane(0)?)?;
            }
            (Op::CompositeExtract, [composite, path @ ..]) => {
                let composite = Id::new(*composite);
                match self.part(self.value(composite)?, composite, path) {
                    Some(part) => self.alias(result, part)?,
                    // Specialization can shorten an array.
                    None => {
                        let to = self.define(result)?;
                        self.fill(to, Cell::UNDEFINED);
                    }
                }
            }
            (Op::CompositeInsert, [_, _, path @ ..]) => {
                let (to, [object, composite]) = (self.define(result)?, self.values(operands)?);
                self.copy(to, composite)?;
                match self.part(to, result, path) {
                    Some(part) => self.copy(part, object)?,
                    None => self.fill(to, Cell::UNDEFINED),
                }
            }
            (Op::VectorShuffle, [_, _, components @ ..]) => {
                let (to, [first, second]) = (self.define(result)?, self.values(operands)?);
                for (lane, &component) in (0..).zip(components) {
                    match first.lane(component).or_else(|_| second.lane(component - first.cells)) {
                        Ok(from) => self.copy(to.lane(lane)?, from)?,
                        Err(_) => self.fill(to.lane(lane)?, Cell::UNDEFINED),
                    }
                }
            }
            (Op::VectorExtractDynamic, _) => {
                let (to, [vector, index]) =
                    (self.define(result)?.single()?, self.values(operands)?);
                self.compute(Compute::Extract {
                    to,
                    vector: vector.first,
                    index: index.single()?,
                    count: vector.cells,
                });
            }
            (Op::VectorInsertDynamic, _) => {
                let (to, [vector, component, index]) =
                    (self.define(result)?, self.values(operands)?);
                self.copy(to, vector)?;
                let (component, index) = (component.single()?, index.single()?);
                self.compute(Compute::Insert {
                    vector: to.first,
                    component,
                    index,
                    count: to.cells,
                });
            }
            (Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV, [ty]) => {
                let to = self.define(result)?;
                self.fill(to, Cell::new(self.layouts[self.layouts.of(Id::new(*ty))].cells.into()));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Joins `parts`. A single part is repeated as often as it fits.
    pub(super) fn construct(&mut self, result: Id, parts: &[u32]) -> Lowered {
        let to = self.define(result)?;
        if let [_] = parts {
            let [part] = self.values(parts)?;
            let mut starts = (0..to.cells).step_by(part.cells.max(1) as usize);
            return starts.try_for_each(|start| self.copy(to.slice(start, part.cells)?, part));
        }
        let mut start = 0;
        for part in parts {
            let part = self.value(Id::new(*part))?;
            self.copy(to.slice(start, part.cells)?, part)?;
            start += part.cells;
        }
        if start == to.cells { Ok(()) } else { Err(ILL_FORMED) }
    }

    /// The registers that `path` selects from `whole`, which is shaped like `id`.
    fn part(&self, whole: Value, id: Id, path: &[u32]) -> Option<Value> {
        let (mut layout, mut start) = (self.layout_of(id), 0u32);
        for index in path {
            let part = self.layouts.part(layout, *index)?;
            (layout, start) = (part.layout, start.checked_add(part.first_cell)?);
        }
        whole.slice(start, self.layouts[layout].cells).ok()
    }
}
