//! Execution modes: which stages have them, and which go together.

use super::decorations::fast_math;
use super::wants::{BOOL, FLOATS, INT32, Want, alternatives};
use crate::grammar::FPFastMathMode;
use crate::validate::Client;
use crate::validate::stages::{Entry, INTERLOCK_MODES, Stages, stages};
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, ExecutionMode as Mode, Id, Op, Section};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// The stages that have `mode`.
fn stages_of(mode: Mode) -> Stages {
    let is = |first: Mode, last: Mode| (first..=last).contains(&mode);
    match mode {
        Mode::Invocations
        | Mode::InputPoints
        | Mode::InputLines
        | Mode::InputLinesAdjacency
        | Mode::InputTrianglesAdjacency
        | Mode::OutputLineStrip
        | Mode::OutputTriangleStrip => Stages::GEOMETRY,
        Mode::PointMode | Mode::Quads | Mode::Isolines => Stages::TESSELLATION,
        _ if is(Mode::SpacingEqual, Mode::VertexOrderCcw) => Stages::TESSELLATION,
        Mode::Triangles => stages!(TESSELLATION | GEOMETRY),
        Mode::OutputVertices => stages!(TESSELLATION | GEOMETRY | MESH),
        Mode::OutputPoints => stages!(GEOMETRY | MESH),
        Mode::OutputLinesEXT | Mode::OutputTrianglesEXT | Mode::OutputPrimitivesEXT => Stages::MESH,
        Mode::LocalSize | Mode::LocalSizeId => stages!(WITH_WORKGROUPS | KERNEL),
        Mode::LocalSizeHint | Mode::LocalSizeHintId | Mode::VecTypeHint | Mode::ContractionOff => {
            Stages::KERNEL
        }
        Mode::QuadDerivativesKHR => stages!(FRAGMENT | COMPUTE),
        Mode::PostDepthCoverage
        | Mode::EarlyAndLateFragmentTestsAMD
        | Mode::StencilRefReplacingEXT
        | Mode::RequireFullQuadsKHR => Stages::FRAGMENT,
        _ if is(Mode::PixelCenterInteger, Mode::EarlyFragmentTests)
            || is(Mode::DepthReplacing, Mode::DepthUnchanged)
            || is(
                Mode::NonCoherentColorAttachmentReadEXT,
                Mode::NonCoherentStencilAttachmentReadEXT,
            )
            || is(Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefLessBackAMD)
            || INTERLOCK_MODES.contains(&mode) =>
        {
            Stages::FRAGMENT
        }
        _ => Stages::MODELS,
    }
}

/// For some stages, how many modes of a group an entry point has.
#[rustfmt::skip]
const GROUPS: &[(Stages, RangeInclusive<usize>, &[Mode])] = &[
    (Stages::FRAGMENT, 0..=1, &[Mode::DepthGreater, Mode::DepthLess, Mode::DepthUnchanged]),
    (Stages::FRAGMENT, 0..=1, INTERLOCK_MODES),
    (Stages::FRAGMENT, 0..=1, &[Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefLessFrontAMD, Mode::StencilRefGreaterFrontAMD]),
    (Stages::FRAGMENT, 0..=1, &[Mode::StencilRefUnchangedBackAMD, Mode::StencilRefLessBackAMD, Mode::StencilRefGreaterBackAMD]),
    (Stages::TESSELLATION, 0..=1, &[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd]),
    (Stages::TESSELLATION, 0..=1, &[Mode::Triangles, Mode::Quads, Mode::Isolines]),
    (Stages::TESSELLATION, 0..=1, &[Mode::VertexOrderCw, Mode::VertexOrderCcw]),
    (Stages::GEOMETRY, 1..=1, &[Mode::InputPoints, Mode::InputLines, Mode::InputLinesAdjacency, Mode::Triangles, Mode::InputTrianglesAdjacency]),
    (Stages::GEOMETRY, 1..=1, &[Mode::OutputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip]),
    (Stages::MESH_EXT, 1..=1, &[Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT]),
    (Stages::MESH_EXT, 1..=1, &[Mode::OutputVertices]),
    (Stages::MESH_EXT, 1..=1, &[Mode::OutputPrimitivesEXT]),
    (Stages::WITH_FAST_MATH_DEFAULT, 1..=1, &[Mode::FPFastMathDefault, Mode::ContractionOff, Mode::SignedZeroInfNanPreserve]),
];

/// Whether `mode` is declared once for each width or type.
fn is_per_type(mode: Mode) -> bool {
    (Mode::DenormPreserve..=Mode::RoundingModeRTZ).contains(&mode)
        || (Mode::RoundingModeRTPINTEL..=Mode::FloatingPointModeIEEEINTEL).contains(&mode)
        || mode == Mode::FPFastMathDefault
}

impl<'a> Sweep<'a> {
    /// The first parameter of an execution mode of `function`.
    pub(crate) fn mode_value(&self, function: Id, mode: Mode) -> Option<u32> {
        self.ctx.operands(self.entries.mode(function, mode)?).get(2).copied()
    }

    pub(crate) fn conform_modes(&mut self) {
        let mut seen = FxHashSet::default();
        for inst in self.ctx.section(Section::ExecutionModes) {
            self.note_rule(inst, ViolationKind::EntryPoint, |this| {
                let it = this.current(inst);
                let [function, mode, parameter] = it.ids();
                let mode = Mode(mode.get());
                let is_new = match is_per_type(mode) {
                    true => seen.insert((function, mode, parameter)),
                    false => this.entries.mode(function, mode).is_none_or(|first| first == inst),
                };
                require!(is_new, "the entry point already has {mode}");
                this.conform_mode(&it, function, mode)
            });
        }
        for index in 0..self.entries.all.len() {
            let entry = self.entries.all[index];
            self.note(entry.inst, self.mode_groups(entry));
            if self.client.is_vulkan() {
                self.note(entry.inst, self.vulkan_entry_point(entry));
            }
        }
        let present = self.entries.stages();
        let one_family = || {
            require!(
                !(present.intersects(stages!(MESH_NV | TASK_NV))
                    && present.intersects(stages!(MESH_EXT | TASK_EXT))),
                vuid = "MeshEXT-07102",
                "a module cannot mix the mesh stages of NV and EXT"
            );
            Ok(())
        };
        self.note_for_module(one_family());
        if self.client.is_vulkan()
            && let Some(call) = self.usage.callees_first().1
        {
            self.note_rule(call, ViolationKind::Function, |_| {
                reject!(vuid = "None-04634", "Vulkan does not allow this recursion")
            });
        }
    }

    fn mode_groups(&self, entry: Entry) -> Check {
        let modes = self.entries.modes(entry.function);
        for (_, allowed, group) in GROUPS.iter().filter(|it| it.0.intersects(entry.stages)) {
            require!(
                allowed.contains(&modes.iter().filter(|it| group.contains(&it.0)).count()),
                "this entry point must have {} one of {}",
                if allowed.contains(&0) { "at most" } else { "exactly" },
                alternatives(*group)
            );
        }
        Ok(())
    }

    fn conform_mode(&self, it: &Current<'a>, function: Id, mode: Mode) -> Check {
        let [_, _, first, second, third] = it.ids();
        let models = self.entries.models(function).unwrap_or_default();
        if let Some(model) = (models - stages_of(mode)).first_model() {
            reject!("{mode} does not apply to a {model} entry point");
        }
        match mode {
            Mode::LocalSize => {
                self.local_size(function, [first, second, third].map(|it| Some(it.get().into())))?
            }
            Mode::LocalSizeId => {
                require!(
                    !matches!(self.client, Client::Vulkan(..3)) || self.options.allow_local_size_id,
                    "before Vulkan 1.3, LocalSizeId needs maintenance4"
                );
                self.local_size(function, [first, second, third].map(|it| self.integer(it)))?;
            }
            Mode::SubgroupsPerWorkgroupId => {
                require!(self.is_any_constant(first), "{first} must be a constant")
            }
            Mode::OpacityMicromapIdKHR => self.expect(it, first, &Want::Constant(&BOOL))?,
            Mode::FPFastMathDefault => self.fast_math_default(it, first, second)?,
            _ => {}
        }
        if self.client.is_vulkan() {
            self.vulkan_mode(mode, models, [first.get(), second.get()])
        } else {
            Ok(())
        }
    }

    fn fast_math_default(&self, it: &Current<'a>, ty: Id, flags: Id) -> Check {
        const KNOWN: FPFastMathMode = FPFastMathMode::NotNaN
            .with(FPFastMathMode::NotInf)
            .with(FPFastMathMode::NSZ)
            .with(FPFastMathMode::AllowRecip)
            .with(FPFastMathMode::AllowContract)
            .with(FPFastMathMode::AllowReassoc)
            .with(FPFastMathMode::AllowTransform);
        require!(
            self.fits(it, ty, &const { FLOATS.scalar() }),
            "{ty} must be a floating-point type"
        );
        let value = self.ctx.constant_u32(flags).filter(|_| self.value_fits(it, flags, &INT32));
        let Some(mode) = value.map(FPFastMathMode) else {
            reject!("{flags} must be a 32-bit integer constant that is not specialized");
        };
        require!(mode.within(KNOWN) == mode, "the default has Fast or an unknown bit");
        fast_math(mode)
    }

    /// Checks the constant that is the built-in `WorkgroupSize`.
    pub(crate) fn conform_workgroup_size(&self, constant: Id) -> Check {
        if self.op_of(constant) != Op::ConstantComposite {
            return Ok(());
        }
        let size = self.operands_of(constant).map(|it| self.integer(it));
        require!(!size.contains(&Some(0)), "a workgroup cannot be empty");
        self.entries.all.iter().try_for_each(|entry| self.local_size(entry.function, size))
    }

    fn local_size(&self, function: Id, size: [Option<u64>; 3]) -> Check {
        let has = |mode| self.entries.mode(function, mode).is_some();
        let [Some(x), Some(y), Some(z)] = size else { return Ok(()) };
        require!(x != 0 && y != 0 && z != 0, "a workgroup cannot be empty");
        require!(
            !has(Mode::DerivativeGroupQuadsKHR) || (x % 2 == 0 && y % 2 == 0),
            vuid = "DerivativeGroupQuadsKHR-10151",
            "quads need an even width and height"
        );
        require!(
            !has(Mode::DerivativeGroupLinearKHR) || x.wrapping_mul(y).wrapping_mul(z) % 4 == 0,
            vuid = "DerivativeGroupLinearKHR-10152",
            "linear groups need a multiple of 4 invocations"
        );
        Ok(())
    }

    fn vulkan_mode(&self, mode: Mode, models: Stages, [x, y]: [u32; 2]) -> Check {
        let is_empty_mesh = x == 0 && models.contains(Stages::MESH_EXT);
        let (is_kept, vuid, fault) = match mode {
            Mode::OriginLowerLeft => (false, "OriginLowerLeft-04653", "does not exist"),
            Mode::PixelCenterInteger => (false, "PixelCenterInteger-04654", "does not exist"),
            Mode::OutputVertices => (!is_empty_mesh, "MeshEXT-07330", "is at least 1"),
            Mode::OutputPrimitivesEXT => (!is_empty_mesh, "MeshEXT-07331", "is at least 1"),
            Mode::NonCoherentTileAttachmentReadQCOM => {
                (models == Stages::FRAGMENT, "", "is for fragment shaders")
            }
            Mode::TileShadingRateQCOM => (
                models == Stages::COMPUTE && x.is_power_of_two() && y.is_power_of_two(),
                "",
                "is for compute shaders, and takes powers of two",
            ),
            _ => return Ok(()),
        };
        require!(is_kept, vuid = vuid, "in Vulkan, {mode} {fault}");
        Ok(())
    }

    fn vulkan_entry_point(&self, entry: Entry) -> Check {
        let has = |mode| self.entries.mode(entry.function, mode).is_some();
        let has_size = has(Mode::LocalSize) || has(Mode::LocalSizeId);
        if has(Mode::TileShadingRateQCOM) {
            require!(
                !has_size,
                vuid = "TileShadingRateQCOM-10692",
                "a tile shading rate excludes a local size"
            );
        } else if entry.stages.intersects(Stages::WITH_WORKGROUPS) {
            require!(
                has_size || self.notes.marks.has_workgroup_size,
                vuid = "None-10685",
                "in Vulkan, this stage needs LocalSize, LocalSizeId or the built-in WorkgroupSize"
            );
        }
        require!(
            !self.features.has(Capability::TileShadingQCOM)
                || entry.stages.intersects(stages!(COMPUTE | FRAGMENT)),
            vuid = "TileShadingQCOM-10686",
            "tile shading is for compute and fragment shaders"
        );
        Ok(())
    }
}
