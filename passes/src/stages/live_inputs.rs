//! Finds the inputs that a stage reads, for removing the other outputs of the stage before it.

use super::interface::{Interface, Variable, built_ins, is_observed, only_stage};
use spirv_opt_core::{BuiltIn, Error, ErrorKind, ExecutionModel, IrContext, Result, StorageClass};
use std::collections::BTreeSet;
use std::{fmt, str::FromStr};

/// The built-in outputs that a stage need not write. Any other always counts as read.
pub(super) const OPTIONAL: [BuiltIn; 3] =
    [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// The inputs that a stage reads. As text, it is the argument of `--eliminate-dead-output-stores`.
#[derive(Clone, Debug, Default)]
pub struct LiveInputs {
    /// The locations of which it reads any component.
    pub locations: BTreeSet<u32>,
    /// The numbers of those that it reads among `PointSize`, `ClipDistance` and `CullDistance`.
    pub built_ins: BTreeSet<u32>,
}

impl LiveInputs {
    /// Those of a valid module whose one entry point follows another stage.
    pub fn of(ctx: &IrContext) -> Result<Self> {
        let model = only_stage(ctx, &super::ORDER[1..])?;
        let inputs = Interface::new(ctx, model, StorageClass::Input)?;
        let slots = inputs.variables.iter().flat_map(Variable::read_slots);
        let read: Vec<BuiltIn> = match model {
            // The rasterizer comes first, and reads them all.
            ExecutionModel::Fragment => OPTIONAL.into(),
            _ => built_ins(ctx, model, StorageClass::Input)
                .into_iter()
                .filter(|it| it.pointers != Some(Vec::new()) || is_observed(ctx, it.variable))
                .map(|it| it.kind)
                .collect(),
        };
        Ok(Self {
            locations: slots.map(|slot| slot.location).collect(),
            built_ins: read.into_iter().filter(|it| OPTIONAL.contains(it)).map(|it| it.0).collect(),
        })
    }
}

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let live = LiveInputs::of(ctx)?;
    ctx.warn(format!("the live inputs are \"{live}\""));
    Ok(())
}

impl fmt::Display for LiveInputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let locations = self.locations.iter().map(u32::to_string);
        let built_ins = self.built_ins.iter().map(|number| BuiltIn(*number).to_string());
        f.write_str(&locations.chain(built_ins).collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for LiveInputs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut live = Self::default();
        for item in text.split_whitespace() {
            if let Ok(location) = item.parse() {
                live.locations.insert(location);
            } else if let Some(built_in) = OPTIONAL.iter().find(|it| it.to_string() == item) {
                live.built_ins.insert(built_in.0);
            } else {
                let cause = "is not a location, PointSize, ClipDistance or CullDistance";
                return Err(Error::new(ErrorKind::Usage, format!("{item:?} {cause}")));
            }
        }
        Ok(live)
    }
}
