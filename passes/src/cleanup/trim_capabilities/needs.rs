//! Which capabilities and extensions the instructions of a module call for.

use super::narrow::needs_of_numbers;
use rustc_hash::FxHashSet;
use spirv_opt_core::grammar::{Category, Dim, Entry, GroupOperation, Operand, OperandKind, Scope};
use spirv_opt_core::operand::NAME;
use spirv_opt_core::{Capability, Id, ImageType, Inst, IrContext, Op, Section, Version};

/// What a module may need. Where any of several would do, all of them count.
pub(super) struct Needs {
    version: Version,
    capabilities: FxHashSet<Capability>,
    extensions: FxHashSet<&'static str>,
    /// An extension that brings an extended set has the name of that set.
    imports: FxHashSet<String>,
}

impl Needs {
    pub(super) fn of(ctx: &IrContext) -> Self {
        let imports = ctx.section(Section::Imports).map(|it| ctx.string_at(it, NAME)).collect();
        let (capabilities, extensions) = Default::default();
        let mut needs = Self { version: ctx.version(), capabilities, extensions, imports };
        let has_arithmetic = ctx.has_capability(Capability::GroupNonUniformArithmetic);
        for inst in ctx.instructions().filter(|inst| ctx.op(*inst) != Op::Capability) {
            needs.add_instruction(ctx, inst, has_arithmetic);
            needs.add_image_use(ctx, inst);
        }
        needs.capabilities.extend(needs_of_numbers(ctx));
        needs
    }

    pub(super) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub(super) fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name) || self.imports.contains(name)
    }

    /// Adds the extensions that enable `entry`, unless this version of SPIR-V has absorbed them.
    pub(super) fn add_extensions_of(&mut self, entry: &Entry) {
        // What was always in the core lists an extension because that opens it to more clients.
        let was_absorbed = |first| first > Version::new(1, 0) && first <= self.version;
        if !entry.first_version().is_some_and(was_absorbed) {
            self.extensions.extend(entry.extensions());
        }
    }

    fn add(&mut self, entry: &Entry) {
        self.capabilities.extend(entry.capabilities());
        self.add_extensions_of(entry);
    }

    fn add_instruction(&mut self, ctx: &IrContext, inst: Inst, has_arithmetic: bool) {
        /// `Reduce`, `InclusiveScan` and `ExclusiveScan` come before the clustered and partitioned.
        const LAST_PLAIN_OPERATION: u32 = GroupOperation::ExclusiveScan.0;
        let Some(info) = ctx.op(inst).info() else { return };
        // Three capabilities enable the same opcodes, each for its own group operations.
        if has_arithmetic && info.capabilities().contains(&Capability::GroupNonUniformArithmetic) {
            if let &[scope, ..=LAST_PLAIN_OPERATION, ..] = ctx.operands(inst) {
                self.capabilities.insert(Capability::GroupNonUniformArithmetic);
                return self.add_scope(ctx, Id::new(scope));
            }
        } else {
            self.add(info);
        }
        if let Some(info) = ctx.ext_inst(inst).and_then(|it| it.set.instruction(it.number)) {
            self.add(info);
        }
        // The context holds only instructions that decode.
        _ = ctx.decode_operands(inst, |operand| self.add_operand(ctx, inst, operand));
    }

    fn add_operand(&mut self, ctx: &IrContext, inst: Inst, operand: Operand) {
        let (kind, word) = (operand.kind, ctx.operands(inst)[operand.words.start]);
        match (kind, kind.category()) {
            (OperandKind::IdScope, _) => self.add_scope(ctx, Id::new(word)),
            (OperandKind::LiteralSpecConstantOpInteger, _) => {
                Op(word as u16).info().into_iter().for_each(|info| self.add(info));
            }
            (_, Category::ValueEnum) => {
                kind.enumerant(word).into_iter().for_each(|it| self.add(it))
            }
            (_, Category::BitEnum) => {
                let set_bits = kind.enumerants().iter().filter(|it| it.value() & word != 0);
                set_bits.for_each(|it| self.add(it));
            }
            _ => {}
        }
    }

    fn add_scope(&mut self, ctx: &IrContext, scope: Id) {
        let known = ctx.constant_u32(scope);
        let all = OperandKind::Scope.enumerants().iter();
        for possible in all.filter(|it| known.is_none_or(|value| value == it.value())) {
            self.add(possible);
            if possible.value() == Scope::Device.0 {
                self.capabilities.insert(Capability::VulkanMemoryModelDeviceScope);
            }
        }
    }

    fn add_image_use(&mut self, ctx: &IrContext, inst: Inst) {
        let lacks_format = || {
            let [image] = ctx.ids(inst);
            ImageType::new(ctx, ctx.type_of(image))
                .is_none_or(|image| !image.has_format && image.dim != Dim::SubpassData)
        };
        let mut add_if = |condition: bool, capability| {
            self.capabilities.extend(condition.then_some(capability));
        };
        match ctx.op(inst) {
            Op::ImageRead | Op::ImageSparseRead => {
                add_if(lacks_format(), Capability::StorageImageReadWithoutFormat);
            }
            Op::ImageWrite => add_if(lacks_format(), Capability::StorageImageWriteWithoutFormat),
            _ => {}
        }
        if let Some(image) = ImageType::new(ctx, ctx.result(inst)) {
            let is_cube_array = image.dim == Dim::Cube && image.arrayed;
            add_if(is_cube_array, Capability::SampledCubeArray);
            if image.may_be_storage {
                add_if(is_cube_array, Capability::ImageCubeArray);
                add_if(image.dim == Dim::Dim1D, Capability::Image1D);
                add_if(image.dim == Dim::Buffer, Capability::ImageBuffer);
                add_if(image.multisampled, Capability::StorageImageMultisample);
                add_if(image.multisampled && image.arrayed, Capability::ImageMSArray);
            }
        }
    }
}
