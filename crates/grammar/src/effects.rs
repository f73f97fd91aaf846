//! The one table of what each instruction may do besides computing its result.
//!
//! An instruction that is not listed may do everything, so a new opcode is optimized around.

use crate::{Class, ExtSet, GlslOp, Op, OpenClOp};

bitflags::bitflags! {
    /// What an instruction may do. With no flag set, its result depends on its operands alone and
    /// it can run anywhere.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Effects: u32 {
        /// Its result depends on memory or other state that can change.
        const READS = 1 << 0;
        /// It changes memory or other state, orders accesses, or transfers control.
        const WRITES = 1 << 1;
        /// Its result depends on which other invocations run it together with this one.
        const CONVERGENT = 1 << 2;
        /// Some operands make it undefined behavior, so it must not run where it did not.
        const PARTIAL = 1 << 3;
    }
}

impl Effects {
    /// Whether the instruction can be deleted when its result is unused.
    #[inline]
    pub fn is_removable(self) -> bool {
        !self.contains(Self::WRITES)
    }

    /// Whether equal operands give an equal result, wherever it runs.
    #[inline]
    pub fn is_pure(self) -> bool {
        Self::PARTIAL.contains(self)
    }

    /// Whether it may also run on paths where it did not.
    #[inline]
    pub fn is_speculatable(self) -> bool {
        self.is_empty()
    }
}

const PURE: Effects = Effects::empty();
const LOADS: Effects = Effects::READS.union(Effects::PARTIAL);

impl Op {
    /// What it may do, whatever its operands. For `OpExtInst` see [`ExtSet::effects`].
    #[inline]
    pub fn effects(self) -> Effects {
        static CORE: [Effects; 512] = {
            let mut table = [PURE; 512];
            let mut opcode = 0;
            while opcode < table.len() {
                table[opcode] = Op(opcode as u16).listed_effects();
                opcode += 1;
            }
            table
        };
        CORE.get(usize::from(self.0)).copied().unwrap_or_else(|| self.listed_effects())
    }

    const fn listed_effects(self) -> Effects {
        match self {
            Op::Load | Op::ImageRead | Op::ImageSparseRead => LOADS,
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => {
                LOADS.union(Effects::CONVERGENT)
            }
            Op::CooperativeVectorLoadNV | Op::IsHelperInvocationEXT => LOADS,
            Op::Store | Op::ImageWrite => Effects::WRITES.union(Effects::PARTIAL),
            Op::CopyMemory | Op::CopyMemorySized => Effects::WRITES.union(LOADS),

            Op::Nop | Op::Undef | Op::Phi | Op::Variable | Op::UntypedVariableKHR => PURE,
            Op::SizeOf => PURE,
            // These use a descriptor, which need not be bound on a path that does not.
            Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::BufferPointerEXT => Effects::PARTIAL,
            Op::PtrEqual | Op::PtrNotEqual | Op::CooperativeMatrixLengthKHR => PURE,
            Op::SampledImage | Op::Image | Op::ImageSparseTexelsResident => PURE,
            Op::ConvertUToAccelerationStructureKHR => PURE,

            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
            | Op::ImageTexelPointer
            | Op::UntypedImageTexelPointerEXT
            | Op::PtrDiff
            | Op::ConvertFToU
            | Op::ConvertFToS
            | Op::UDiv
            | Op::SDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic => Effects::PARTIAL,

            // Sampled images cannot be written, so these do not depend on stores.
            Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod
            | Op::ImageFetch
            | Op::ImageSparseFetch
            | Op::ImageQueryFormat
            | Op::ImageQueryOrder
            | Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => Effects::PARTIAL,
            // A gather can take a bias, which brings in derivatives.
            Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather
            | Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleDrefImplicitLod
            | Op::ImageQueryLod
            | Op::CooperativeMatrixMulAddKHR
            | Op::CooperativeMatrixMulAddNV
            | Op::SubgroupBallotKHR
            | Op::SubgroupFirstInvocationKHR
            | Op::SubgroupAllKHR
            | Op::SubgroupAnyKHR
            | Op::SubgroupAllEqualKHR
            | Op::SubgroupReadInvocationKHR
            | Op::GroupNonUniformRotateKHR => Effects::CONVERGENT.union(Effects::PARTIAL),

            Op::FmaKHR
            | Op::SDot
            | Op::UDot
            | Op::SUDot
            | Op::SDotAccSat
            | Op::UDotAccSat
            | Op::SUDotAccSat
            | Op::CompositeConstructReplicateEXT => PURE,

            _ => match self.class() {
                Class::Type | Class::Constant | Class::SpecConstant => PURE,
                Class::Derivative | Class::NonUniform => {
                    Effects::CONVERGENT.union(Effects::PARTIAL)
                }
                // Extensions add instructions to these classes that their class does not describe.
                _ if self.0 >= FIRST_EXTENSION_OPCODE => Effects::all(),
                Class::Arithmetic
                | Class::Bit
                | Class::Composite
                | Class::Conversion
                | Class::Relational => PURE,
                _ => Effects::all(),
            },
        }
    }
}

const FIRST_EXTENSION_OPCODE: u16 = 4096;

impl ExtSet {
    /// What its instruction `number` may do.
    pub fn effects(self, number: u32) -> Effects {
        match self {
            ExtSet::Glsl => match GlslOp(number) {
                GlslOp::Modf | GlslOp::Frexp => Effects::WRITES | Effects::PARTIAL,
                GlslOp::InterpolateAtCentroid
                | GlslOp::InterpolateAtSample
                | GlslOp::InterpolateAtOffset => Effects::CONVERGENT | Effects::PARTIAL,
                _ => PURE,
            },
            ExtSet::OpenCl => opencl_effects(OpenClOp(number)),
            ExtSet::AmdTrinaryMinMax => PURE,
            _ => Effects::all(),
        }
    }
}

fn opencl_effects(op: OpenClOp) -> Effects {
    match op {
        OpenClOp::vloadn
        | OpenClOp::vload_half
        | OpenClOp::vload_halfn
        | OpenClOp::vloada_halfn => LOADS,
        OpenClOp::fract
        | OpenClOp::frexp
        | OpenClOp::lgamma_r
        | OpenClOp::modf
        | OpenClOp::remquo
        | OpenClOp::sincos
        | OpenClOp::vstoren
        | OpenClOp::vstore_half
        | OpenClOp::vstore_half_r
        | OpenClOp::vstore_halfn
        | OpenClOp::vstore_halfn_r
        | OpenClOp::vstorea_halfn
        | OpenClOp::vstorea_halfn_r => Effects::WRITES | Effects::PARTIAL,
        OpenClOp::printf | OpenClOp::prefetch => Effects::all(),
        _ => PURE,
    }
}
