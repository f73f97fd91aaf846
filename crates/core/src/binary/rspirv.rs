//! Conversion from and to `rspirv`'s data representation.
//!
//! Its parser and loader are not used: they reject or reorder parts of valid modules.

use super::HEADER_WORDS;
use crate::grammar::{MAGIC, OperandKind};
use crate::{Error, ErrorKind, Id, Inst, IrContext, Op, Result, Section, Version};
use rspirv::binary::Assemble;
use rspirv::{dr, spirv};
use rustc_hash::FxHashMap;

impl IrContext {
    /// The same module as `module`. One without a header gets the latest version, and a bound that
    /// is too low for its ids is raised.
    pub fn from_rspirv(module: &dr::Module) -> Result<Self> {
        let mut words = match &module.header {
            Some(header) => header.assemble(),
            None => vec![MAGIC, Version::LATEST.word(), 0, 0, 0],
        };
        for inst in module.all_inst_iter() {
            let start = words.len();
            inst.assemble_into(&mut words);
            if u16::try_from(words.len() - start).is_err() {
                let message = format!("Op{} is over 65,535 words long", inst.class.opname);
                return Err(Error::new(ErrorKind::Limit, message).at_word(start));
            }
        }
        let mut ctx = Self::from_words(words)?;
        ctx.module.header[3] = ctx.id_bound().max(ctx.id_limit());
        Ok(ctx)
    }

    /// The same module as `rspirv` holds it.
    ///
    /// An `OpLine` or `OpNoLine` between functions or blocks moves to the start of the next block.
    /// Fails with [`ErrorKind::Refused`] if `rspirv` has no place for any other instruction, or does
    /// not know an opcode or enumerant.
    pub fn to_rspirv(&self) -> Result<dr::Module> {
        let ctx = &*self.with_location_markers();
        let [magic_number, version, generator, bound, reserved_word] = ctx.header();
        let header = dr::ModuleHeader { magic_number, version, generator, bound, reserved_word };
        let classes = rspirv::grammar::INSTRUCTION_TABLE.iter();
        let mut builder = Builder {
            ctx,
            classes: classes.map(|class| (class.opcode.into(), class)).collect(),
            module: dr::Module { header: Some(header), ..dr::Module::new() },
            stray_lines: Vec::new(),
        };
        let mut offset = HEADER_WORDS;
        for &section in Section::ALL {
            for inst in ctx.module.descendants(Some(Inst::root(section))) {
                builder.add(section, inst).map_err(|cause| {
                    let message = format!("rspirv cannot hold this {}: {cause}", ctx.op(inst));
                    Error::refused(message).at_word(offset)
                })?;
                offset += ctx.word_count(inst);
            }
        }
        Ok(builder.module)
    }
}

struct Builder<'a> {
    ctx: &'a IrContext,
    /// `rspirv`'s own look-up scans its whole table.
    classes: FxHashMap<Op, &'static rspirv::grammar::Instruction<'static>>,
    module: dr::Module,
    /// Lines that wait for a block to start.
    stray_lines: Vec<dr::Instruction>,
}

const NO_PLACE: &str = "it has no place for one at this point of a module";

impl Builder<'_> {
    fn add(&mut self, section: Section, inst: Inst) -> Result<(), String> {
        let converted = self.convert(inst)?;
        let module = &mut self.module;
        let list = match section {
            Section::Capabilities => &mut module.capabilities,
            Section::Extensions => &mut module.extensions,
            Section::Imports => &mut module.ext_inst_imports,
            Section::MemoryModel if module.memory_model.is_none() => {
                module.memory_model = Some(converted);
                return Ok(());
            }
            Section::MemoryModel | Section::EntryPoints => &mut module.entry_points,
            Section::ExecutionModes => &mut module.execution_modes,
            Section::Sources => &mut module.debug_string_source,
            Section::Names => &mut module.debug_names,
            Section::ModuleProcessed => &mut module.debug_module_processed,
            Section::Annotations => &mut module.annotations,
            Section::Globals => &mut module.types_global_values,
            Section::Functions => return self.add_code(inst, converted).ok_or(NO_PLACE.into()),
        };
        list.push(converted);
        Ok(())
    }

    fn add_code(&mut self, inst: Inst, converted: dr::Instruction) -> Option<()> {
        let functions = &mut self.module.functions;
        let function = functions.last_mut().filter(|function| function.end.is_none());
        match self.ctx.op(inst) {
            Op::Function => {
                functions.push(dr::Function { def: Some(converted), ..dr::Function::new() });
            }
            Op::FunctionEnd => function?.end = Some(converted),
            Op::Label => {
                let instructions = std::mem::take(&mut self.stray_lines);
                function?.blocks.push(dr::Block { label: Some(converted), instructions });
            }
            _ if self.ctx.block_of(inst).is_some() => {
                function?.blocks.last_mut()?.instructions.push(converted);
            }
            Op::FunctionParameter => {
                function.filter(|it| it.blocks.is_empty())?.parameters.push(converted);
            }
            Op::Line | Op::NoLine => self.stray_lines.push(converted),
            _ => return None,
        }
        Some(())
    }

    fn convert(&self, inst: Inst) -> Result<dr::Instruction, String> {
        let ctx = self.ctx;
        let class = self.classes.get(&ctx.op(inst)).ok_or("it does not know the opcode")?;
        let mut decoded = Vec::new();
        ctx.decode_operands(inst, |operand| decoded.push(operand)).map_err(|it| it.to_string())?;

        let mut operands = Vec::with_capacity(decoded.len());
        for operand in decoded {
            let (kind, words) = (operand.kind, &ctx.operands(inst)[operand.words]);
            operands.push(convert_operand(kind, words).ok_or_else(
                || match kind.enumerant(words[0]) {
                    Some(enumerant) => format!("it does not know {kind:?} {}", enumerant.name()),
                    None => format!("it cannot represent the {kind:?} operand"),
                },
            )?);
        }
        let [result_type, result_id] =
            [ctx.result_type(inst), ctx.result(inst)].map(|id| id.some().map(Id::get));
        Ok(dr::Instruction { class, result_type, result_id, operands })
    }
}

fn convert_operand(kind: OperandKind, words: &[u32]) -> Option<dr::Operand> {
    use OperandKind as Kind;
    use dr::Operand;
    Some(match (kind, words) {
        (Kind::IdRef, &[id]) => Operand::IdRef(id),
        (Kind::IdScope, &[id]) => Operand::IdScope(id),
        (Kind::IdMemorySemantics, &[id]) => Operand::IdMemorySemantics(id),
        (Kind::LiteralExtInstInteger, &[number]) => Operand::LiteralExtInstInteger(number),
        (Kind::LiteralSpecConstantOpInteger, &[opcode]) => {
            Operand::LiteralSpecConstantOpInteger(spirv::Op::from_u32(opcode)?)
        }
        (Kind::LiteralString, _) => {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|it| *it != 0);
            Operand::LiteralString(String::from_utf8(bytes.collect()).ok()?)
        }
        (_, &[low, high]) => Operand::LiteralBit64(u64::from(high) << 32 | u64::from(low)),
        (_, &[word]) => convert_word(kind, word)?,
        _ => return None,
    })
}

/// An enumerant or mask as `rspirv`'s type of the same name. Any kind that it has no type for, such
/// as those of extended sets, is a plain number.
fn convert_word(kind: OperandKind, word: u32) -> Option<dr::Operand> {
    macro_rules! convert {
        ($($constructor:ident: $($kind:ident)*;)*) => {
            match kind {
                $($(OperandKind::$kind => spirv::$kind::$constructor(word).map(dr::Operand::$kind),)*)*
                _ => Some(dr::Operand::LiteralBit32(word)),
            }
        };
    }
    convert! {
        from_bits: CooperativeMatrixOperands CooperativeMatrixReduce FPFastMathMode
            FragmentShadingRate FunctionControl ImageOperands KernelProfilingInfo LoopControl
            MatrixMultiplyAccumulateOperands MemoryAccess MemorySemantics RawAccessChainOperands
            RayFlags SelectionControl TensorAddressingOperands TensorOperands;
        from_u32: AccessQualifier AddressingModel BuiltIn Capability ComponentType
            CooperativeMatrixLayout CooperativeMatrixUse CooperativeVectorMatrixLayout Decoration Dim
            ExecutionMode ExecutionModel FPDenormMode FPEncoding FPOperationMode FPRoundingMode
            FunctionParameterAttribute GroupOperation HostAccessQualifier ImageChannelDataType
            ImageChannelOrder ImageFormat InitializationModeQualifier KernelEnqueueFlags LinkageType
            LoadCacheControl MemoryModel NamedMaximumNumberOfRegisters OverflowModes
            PackedVectorFormat QuantizationModes RayQueryCandidateIntersectionType
            RayQueryCommittedIntersectionType RayQueryIntersection SamplerAddressingMode
            SamplerFilterMode Scope SourceLanguage StorageClass StoreCacheControl TensorClampMode;
    }
}
