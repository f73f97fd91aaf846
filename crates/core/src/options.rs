//! Settings that apply to every pass of a run.

/// Settings that apply to every pass of a run, kept in [`IrContext`](crate::IrContext).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Rebuild and compare every valid analysis after each pass. On by default in debug builds.
    pub check_context: bool,
    /// Validate the module after each pass.
    pub validate_after_all: bool,
    /// Accept what HLSL front ends emit before legalization. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Accept variables and functions that hold or return pointers under logical addressing.
    pub relax_logical_pointer: bool,
    /// Accept a store of a struct to a different struct type with the same members.
    pub relax_struct_store: bool,
    /// The highest id bound to accept or produce. [`MAX_ID_BOUND`](crate::MAX_ID_BOUND) holds too.
    pub max_id_bound: u32,
    /// Keep unused variables that have a descriptor set or binding.
    pub preserve_bindings: bool,
    /// Keep unused variables in the interfaces of entry points.
    pub preserve_interface: bool,
    /// Keep unused specialization constants.
    pub preserve_spec_constants: bool,
    /// Keep all that reflection reads: what the other `preserve_` options keep, unused struct
    /// members and push constants, and their names.
    pub preserve_reflection: bool,
    /// Make no floating-point rewrite that could change a bit of a result.
    pub strict_float: bool,
    /// The most instructions that peeling may add for one loop.
    pub loop_peeling_threshold: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            check_context: cfg!(debug_assertions),
            validate_after_all: false,
            before_hlsl_legalization: false,
            relax_logical_pointer: false,
            relax_struct_store: false,
            // The least that the specification lets an implementation support.
            max_id_bound: 0x3F_FFFF,
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            preserve_reflection: false,
            strict_float: false,
            loop_peeling_threshold: 1000,
        }
    }
}
