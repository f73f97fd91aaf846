//! The order of the sweep, and which instructions belong in which section.

use crate::grammar::{Class, MemoryModel};
use crate::validate::facts::Traits;
use crate::validate::report::About;
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, ExtSet, Op, Section};

impl<'a> Sweep<'a> {
    pub(crate) fn module(&mut self) -> Check {
        let ctx = self.ctx;
        for &section in Section::ALL.iter().filter(|it| **it < Section::Globals) {
            for inst in ctx.section(section) {
                self.check(inst, |this, it| {
                    this.preamble(section, it)?;
                    if section < Section::Names && this.is_thorough() {
                        this.conform_preamble(it);
                    }
                    Ok(())
                })?;
            }
        }
        let models = ctx.section(Section::MemoryModel).filter(|it| ctx.op(*it) == Op::MemoryModel);
        require!(models.count() == 1, "a module must have exactly one OpMemoryModel");
        if self.is_thorough() {
            self.gather_marks();
        }
        for inst in ctx.section(Section::Globals) {
            match ctx.op(inst).class() {
                Class::Type => self.check(inst, Self::global)?,
                _ => self.check_and_go_on(inst, Self::global)?,
            }
        }
        self.functions()?;
        self.forward_references()?;
        self.annotations()?;
        self.entry_points()?;
        if self.is_thorough() {
            self.conform_module();
        }
        Ok(())
    }

    /// An instruction before the types. Most refer forward, so their operands are checked later.
    #[inline]
    fn preamble(&mut self, section: Section, it: &Current<'a>) -> Check {
        expect_section(it.op, section).about(ViolationKind::ModuleLayout)?;
        self.enabled(it)?;
        self.define(it)?;
        match (it.op, it.operands) {
            (Op::MemoryModel, &[_, memory]) => self.memory_model(MemoryModel(memory)),
            (Op::ExtInstImport, _) => {
                require!(
                    self.features.since(6)
                        || !self.ctx.imported_set(it.result).is_some_and(ExtSet::is_non_semantic)
                        || self.features.has_extension("SPV_KHR_non_semantic_info"),
                    "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
                );
                Ok(())
            }
            (Op::Source, _) => self.defined_operands(it).map(drop),
            _ => Ok(()),
        }
    }

    fn memory_model(&self, memory: MemoryModel) -> Check {
        require!(
            memory == MemoryModel::Vulkan || !self.features.has(Capability::VulkanMemoryModel),
            "the VulkanMemoryModel capability needs the Vulkan memory model"
        );
        Ok(())
    }

    fn global(&mut self, it: &Current<'a>) -> Check {
        self.declaration(it)?;
        if self.is_thorough() {
            self.conform_global(it);
        }
        Ok(())
    }

    #[inline]
    fn declaration(&mut self, it: &Current<'a>) -> Check {
        expect_section(it.op, Section::Globals).about(ViolationKind::ModuleLayout)?;
        self.enabled(it)?;
        match (it.op, it.op.class()) {
            (Op::TypeForwardPointer, _) => return self.forward_pointer(it),
            (_, Class::Type) => return self.type_declaration(it),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => return self.extended(it),
            _ => {}
        }
        let traits = self.defined_operands(it)?;
        self.define(it)?;
        match (it.op, it.op.class()) {
            (_, Class::Constant | Class::SpecConstant) => self.constant(it)?,
            (Op::Variable | Op::UntypedVariableKHR, _) => self.variable(it)?,
            (Op::Undef, _) => self.undef(it)?,
            (Op::Line | Op::NoLine, _) => self.line(it)?,
            (op, _) => require!(is_from_extension(op), "{op} must be in a block of a function"),
        }
        if (traits | self.fact(it.ty).traits).contains(Traits::LOGICAL_POINTER) {
            self.logical_pointers(it)?;
        }
        Ok(())
    }

    pub(crate) fn line(&self, it: &Current<'a>) -> Check {
        let [file] = it.ids();
        require!(
            it.op == Op::NoLine || self.op_of(file) == Op::String,
            "{file} is not an OpString"
        );
        Ok(())
    }
}

#[inline(always)]
fn expect_section(op: Op, section: Section) -> Check {
    require!(Section::of(op) == section, "{op} is out of order in the module");
    Ok(())
}

/// Whether `op` comes from an extension. Only the rules that hold for any instruction apply to one
/// that no rule names.
#[inline]
pub(crate) fn is_from_extension(op: Op) -> bool {
    op > Op::PtrDiff
}
