//! The capabilities, extensions and version that each opcode and enumerant needs.

use crate::grammar::{AddressingModel, Category, Entry, OperandKind};
use crate::validate::report::About;
use crate::validate::{Check, Current, Sweep, ValidatorOptions, ViolationKind};
use crate::{
    BuiltIn, Capability, Decoration, Id, IdSet, IrContext, Op, Section, StorageClass, Version,
};
use rustc_hash::FxHashSet;

/// What the module declares that it uses.
pub(crate) struct Features {
    pub(crate) version: Version,
    pub(crate) addressing: AddressingModel,
    /// Whether logical addressing restricts pointers, and no option lifts that.
    pub(crate) restricts_pointers: bool,
    pub(crate) has_maximal_reconvergence: bool,
    /// The declared and implied capabilities, by number.
    capabilities: IdSet,
    extensions: FxHashSet<String>,
    /// For each opcode that was found to be enabled, whether it can have enumerants.
    opcodes: Vec<Option<bool>>,
    /// The enumerants that were found to be enabled, by number.
    storage_classes: IdSet,
    decorations: IdSet,
}

impl Features {
    pub(crate) fn new(ctx: &IrContext, options: &ValidatorOptions) -> Self {
        let mut capabilities = IdSet::new();
        let mut pending: Vec<Capability> = ctx.capabilities().collect();
        while let Some(capability) = pending.pop() {
            if let Some(info) = capability.info()
                && capabilities.insert(Id::new(capability.0))
            {
                pending.extend(info.capabilities());
            }
        }
        let extensions = ctx.section(Section::Extensions).filter(|it| ctx.op(*it) == Op::Extension);
        let extensions: FxHashSet<String> = extensions.map(|it| ctx.string_at(it, 0)).collect();
        let addressing = ctx.addressing_model();
        Self {
            version: ctx.version(),
            addressing,
            restricts_pointers: is_logical(addressing)
                && !options.relax_logical_pointer
                && !options.before_hlsl_legalization,
            has_maximal_reconvergence: extensions.contains("SPV_KHR_maximal_reconvergence"),
            capabilities,
            extensions,
            opcodes: vec![None; usize::from(Op::PtrDiff.0) + 1],
            storage_classes: IdSet::new(),
            decorations: IdSet::new(),
        }
    }

    #[inline]
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(Id::new(capability.0))
    }

    pub(crate) fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|it| self.has(*it))
    }

    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    /// Whether the module is SPIR-V 1.`minor` or later.
    #[inline]
    pub(crate) fn since(&self, minor: u8) -> bool {
        self.version >= Version::new(1, minor)
    }

    /// Whether any pointer can come from a phi or the like, however the options relax the rules.
    pub(crate) fn has_variable_pointers(&self) -> bool {
        self.addressing != AddressingModel::Logical
            || self.has(Capability::VariablePointersStorageBuffer)
    }

    /// Whether a pointer into `class` may be selected, returned, stored or compared.
    pub(crate) fn allows_variable_pointer(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::StorageBuffer => self.has(Capability::VariablePointersStorageBuffer),
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            _ => false,
        }
    }

    fn check_capabilities(&self, entry: &Entry) -> Check {
        let needed = entry.capabilities();
        require!(
            needed.is_empty() || self.has_any(needed),
            "{} needs one of the capabilities {needed:?}",
            entry.name()
        );
        Ok(())
    }

    fn check_not_removed(&self, entry: &Entry) -> Check {
        if let Some(last) = entry.last_version() {
            require!(self.version <= last, "{} was removed after SPIR-V {last}", entry.name());
        }
        Ok(())
    }

    fn check_introduced(&self, entry: &Entry) -> Check {
        let first = entry.first_version();
        if first.is_some_and(|first| first <= self.version)
            || entry.extensions().any(|name| self.has_extension(name))
        {
            return Ok(());
        }
        match (entry.extensions().next(), first) {
            (Some(extension), _) => reject!("{} needs the extension {extension}", entry.name()),
            (None, Some(first)) => reject!("{} needs SPIR-V {first}", entry.name()),
            (None, None) => Ok(()),
        }
    }

    /// Checks the first use of `op`, and returns whether it can have enumerants.
    #[cold]
    fn enable(&mut self, op: Op) -> Check<bool> {
        let Some(info) = op.info() else { reject!("unknown opcode {}", op.0) };
        let is_amd_group_op =
            (Op::GroupIAddNonUniformAMD..=Op::GroupSMaxNonUniformAMD).contains(&op);
        if !(is_amd_group_op && self.has_extension(AMD_BALLOT)) {
            self.check_capabilities(info)?;
        }
        self.check_not_removed(info)?;
        // Otherwise the capability was checked against the version, which is enough.
        if info.capabilities().is_empty() || op == Op::TerminateInvocation {
            self.check_introduced(info)?;
        }
        let has_enumerants = info.operands().iter().any(|it| is_enumeration(it.kind));
        self.opcodes.resize(self.opcodes.len().max(usize::from(op.0) + 1), None);
        self.opcodes[usize::from(op.0)] = Some(has_enumerants);
        Ok(has_enumerants)
    }

    fn check_enumerant(&self, kind: OperandKind, value: u32) -> Check {
        let Some(entry) = kind.enumerant(value) else { reject!("unknown {kind:?} {value}") };
        let is_exempt = match kind {
            // Front ends declare these in a block whether the shader uses them or not.
            OperandKind::BuiltIn => matches!(
                BuiltIn(value),
                BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
            ),
            OperandKind::GroupOperation => self.has_extension(AMD_BALLOT),
            _ => false,
        };
        if is_exempt {
            return Ok(());
        }
        if kind != OperandKind::Capability {
            self.check_capabilities(entry)?;
        }
        self.check_not_removed(entry)?;
        self.check_introduced(entry)
    }
}

const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";

fn is_logical(addressing: AddressingModel) -> bool {
    !matches!(addressing, AddressingModel::Physical32 | AddressingModel::Physical64)
}

fn is_enumeration(kind: OperandKind) -> bool {
    matches!(kind.category(), Category::ValueEnum | Category::BitEnum)
}

impl Sweep<'_> {
    /// Checks that the module enables the opcode of `it` and each enumerant in it.
    #[inline(always)]
    pub(crate) fn enabled(&mut self, it: &Current<'_>) -> Check {
        let has_enumerants = match self.features.opcodes.get(usize::from(it.op.0)) {
            Some(Some(known)) => *known,
            _ => self.features.enable(it.op).about(ViolationKind::Feature)?,
        };
        if has_enumerants { self.enumerants(it) } else { Ok(()) }
    }

    #[inline]
    fn enumerants(&mut self, it: &Current<'_>) -> Check {
        // Decoding is slow, so the frequent forms are not decoded, or only once for each enumerant.
        let is_new = match (it.op, it.operands) {
            // A variable's storage class is checked in its type.
            (Op::Load, [_]) | (Op::Store, [_, _]) | (Op::Variable | Op::SelectionMerge, _) => false,
            (Op::Function, [0, _]) | (Op::LoopMerge, [_, _, 0]) => false,
            (Op::TypePointer, &[class, _]) => self.features.storage_classes.insert(Id::new(class)),
            (Op::Decorate, &[_, kind, ..]) | (Op::MemberDecorate, &[_, _, kind, ..]) => {
                Decoration(kind) == Decoration::BuiltIn
                    || self.features.decorations.insert(Id::new(kind))
            }
            _ => true,
        };
        if is_new { self.decode_enumerants(it).about(ViolationKind::Feature) } else { Ok(()) }
    }

    fn decode_enumerants(&self, it: &Current<'_>) -> Check {
        let mut outcome = Ok(());
        let decoded = self.ctx.decode_operands(it.inst, |operand| {
            let (kind, value) = (operand.kind, it.operands[operand.words.start]);
            let checked = match kind.category() {
                Category::ValueEnum => self.features.check_enumerant(kind, value),
                Category::BitEnum if value != 0 => (0..u32::BITS)
                    .map(|bit| value & 1 << bit)
                    .filter(|bit| *bit != 0)
                    .try_for_each(|bit| self.features.check_enumerant(kind, bit)),
                _ => return,
            };
            if outcome.is_ok() {
                outcome = checked;
            }
        });
        match decoded {
            Ok(()) => outcome,
            Err(error) => reject!("{error}"),
        }
    }
}
