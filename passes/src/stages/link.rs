//! Optimizes the stages of a graphics pipeline together.
//!
//! Constant outputs move forward, from the first stage to the last. Unread outputs then go, from
//! the last stage to the first, since each that goes may leave inputs of its own stage unread.

use super::interface::Interface;
use super::{ORDER, constants, dead_outputs};
use spirv_opt_core::{Error, ExecutionModel, IrContext, Result, StorageClass};

/// How often one stage is optimized to see whether it stops reading outputs of its own.
const MAX_ROUNDS: usize = 4;

/// The stages of one pipeline.
#[derive(Debug)]
pub struct Pipeline {
    /// The index and the kind of each stage, in the order in which they run.
    stages: Vec<(usize, ExecutionModel)>,
}

impl Pipeline {
    /// Orders `stages`. Fails unless each has one entry point and together they form a pipeline.
    pub fn new(stages: &[IrContext]) -> Result<Self> {
        let mut ordered = Vec::new();
        for (index, ctx) in stages.iter().enumerate() {
            let refuse = |cause| Error::refused(format!("module {} {cause}", index + 1));
            match ctx.entry_points()[..] {
                [ref only] if ORDER.contains(&only.model) => ordered.push((index, only.model)),
                [ref only] => {
                    return Err(refuse(format!(
                        "is a {} stage, which cannot be linked",
                        only.model
                    )));
                }
                ref all => {
                    return Err(refuse(format!(
                        "has {} entry points, but a stage needs one",
                        all.len()
                    )));
                }
            }
        }
        ordered.sort_by_key(|(_, model)| ORDER.iter().position(|it| it == model));
        let pipeline = Self { stages: ordered };
        if stages.len() < 2 {
            return Err(Error::refused("linking needs at least two stages"));
        }
        for [(_, first), (_, second)] in pipeline.pairs() {
            if first == second {
                return Err(Error::refused(format!("there are two {first} stages")));
            }
            if (first == ExecutionModel::TessellationControl)
                != (second == ExecutionModel::TessellationEvaluation)
            {
                return Err(Error::refused(format!(
                    "a tessellation stage is missing between the {first} and {second} stages"
                )));
            }
        }
        Ok(pipeline)
    }

    fn pairs(&self) -> impl DoubleEndedIterator<Item = [(usize, ExecutionModel); 2]> {
        self.stages.windows(2).map(|pair| [pair[0], pair[1]])
    }

    /// Links `stages`, which are those given to [`Pipeline::new`], optimized. `optimize` is called
    /// with each stage that was edited, and its index, to remove the code that is now dead.
    pub fn link(
        &self,
        stages: &mut [IrContext],
        mut optimize: impl FnMut(usize, &mut IrContext) -> Result<()>,
    ) -> Result<()> {
        for [(writer, from), (reader, to)] in self.pairs() {
            let outputs = Interface::new(&stages[writer], from, StorageClass::Output)?;
            let inputs = Interface::new(&stages[reader], to, StorageClass::Input)?;
            inputs.check_against(&outputs)?;
            let constants = constants::constant_outputs(&stages[writer], &outputs);
            if constants::replace_inputs(&mut stages[reader], &inputs, &constants) {
                optimize(reader, &mut stages[reader])?;
            }
        }
        for [(writer, from), (reader, to)] in self.pairs().rev() {
            let inputs = Interface::new(&stages[reader], to, StorageClass::Input)?;
            if dead_outputs::remove_unread_inputs(&mut stages[reader], &inputs) {
                optimize(reader, &mut stages[reader])?;
            }
            for _ in 0..MAX_ROUNDS {
                let outputs = Interface::new(&stages[writer], from, StorageClass::Output)?;
                if !dead_outputs::remove_unread_outputs(&mut stages[writer], &outputs, &inputs) {
                    break;
                }
                optimize(writer, &mut stages[writer])?;
            }
        }
        Ok(())
    }
}
