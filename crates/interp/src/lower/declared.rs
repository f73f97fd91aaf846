//! What a pipeline or a linker sees of an entry point without any instruction.

use super::Lowering;
use crate::entry::linkage_type;
use crate::interface::{Channel, Port};
use spirv_opt_core::grammar::LinkageType;
use spirv_opt_core::{BuiltIn, ExecutionMode, ExecutionModel, Id, Section, Version};

impl Lowering<'_> {
    pub(super) fn declare_modes(&mut self) {
        let ctx = self.ctx;
        for inst in ctx.section(Section::ExecutionModes) {
            let [function, mode, operands @ ..] = ctx.operands(inst) else { continue };
            let mode = ExecutionMode(*mode);
            // The workgroup size can also be given in other ways, and is compared as a result.
            let is_size = matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
            if *function != self.entry.function.get() || is_size {
                continue;
            }
            let number = |(word, is_id): (&u32, &bool)| {
                let id = Id::new(*word);
                let width = || self.layouts[self.layouts.of(id)].scalar.width().into();
                format!(
                    " {}",
                    if *is_id { self.known(id).unwrap_or_else(width) } else { (*word).into() }
                )
            };
            let operands: String =
                operands.iter().zip(&ctx.id_mask(inst)[2..]).map(number).collect();
            self.program.declared.insert(format!("has the execution mode {mode}{operands}"));
        }
    }

    /// Takes note of a scalar of an input that the entry point lists.
    pub(super) fn declare_input(&mut self, port: &Port) {
        let built_in = match port.slot.channel {
            Channel::BuiltIn(built_in) => Some(built_in),
            Channel::Location { .. } => None,
        };
        let is_per_sample = port.qualifiers.is_per_sample
            || matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition));
        if is_per_sample && self.entry.model == Some(ExecutionModel::Fragment) {
            self.program.declared.insert("turns on sample shading".into());
        }
        if port.qualifiers.is_passed_through {
            self.program.declared.insert(format!("passes through {}", port.slot));
        }
        if built_in == Some(BuiltIn::HelperInvocation) && self.ctx.version() >= Version::new(1, 6) {
            self.program.helper_flag = Some(*port);
        }
    }

    /// An import may use any exported variable, so those that are listed have to stay so.
    pub(super) fn declare_listed_exports(&mut self) {
        let listed = self.linked.iter().filter(|(_, variable)| {
            self.listed.contains(**variable)
                && linkage_type(self.ctx, **variable) != Some(LinkageType::Import)
        });
        let clauses = listed.map(|(name, _)| format!("lists the exported variable {name:?}"));
        self.program.declared_to_imports.get_or_insert_with(|| clauses.collect());
    }
}
