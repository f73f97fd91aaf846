//! What the validator lets pass, and its limits.

use crate::Options;

/// The settings of a `Validator`. Each is the flag of `spirv-val` with the
/// same name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValidatorOptions {
    /// Accept what HLSL front ends emit before legalization. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Accept variables and functions that hold or return pointers under logical addressing.
    pub relax_logical_pointer: bool,
    /// Accept a store of a struct to a different struct type with the same members.
    pub relax_struct_store: bool,
    /// Align a vector in a block like its components, as Vulkan 1.1 and later always do.
    pub relax_block_layout: bool,
    /// Lay out uniform buffers like storage buffers.
    pub uniform_buffer_standard_layout: bool,
    /// Align everything in a block like its largest scalar, except in `Workgroup` memory.
    pub scalar_block_layout: bool,
    /// The same for blocks in `Workgroup` memory.
    pub workgroup_scalar_block_layout: bool,
    /// Accept any offsets and strides.
    pub skip_block_layout: bool,
    /// Accept `LocalSizeId` before Vulkan 1.3.
    pub allow_local_size_id: bool,
    /// In Vulkan, accept the image operand `Offset` on more than gathers.
    pub allow_offset_texture_operand: bool,
    /// In Vulkan, accept bit-field instructions on integers of any width.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// The most members of a struct.
    pub max_struct_members: u32,
    /// How deep structs may nest.
    pub max_struct_depth: u32,
    /// The most variables in functions.
    pub max_local_variables: u32,
    /// The most variables at module scope.
    pub max_global_variables: u32,
    /// The most cases of a switch.
    pub max_switch_branches: u32,
    /// The most parameters of a function.
    pub max_function_args: u32,
    /// How deep control-flow constructs may nest.
    pub max_control_flow_nesting_depth: u32,
    /// The most indices of an access chain.
    pub max_access_chain_indexes: u32,
    /// The highest id bound.
    pub max_id_bound: u32,
    /// The room that a buffer or an acceleration structure takes in a descriptor heap.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The room that an image takes in a descriptor heap.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The room that a sampler takes in a descriptor heap.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The room that a tensor takes in a descriptor heap.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

/// The size and alignment of a kind of descriptor on some device, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    /// Its size.
    pub size: u32,
    /// Its alignment.
    pub alignment: u32,
}

impl Default for ValidatorOptions {
    /// Nothing is relaxed, and the limits are the universal ones of the specification.
    fn default() -> Self {
        Self {
            before_hlsl_legalization: false,
            relax_logical_pointer: false,
            relax_struct_store: false,
            relax_block_layout: false,
            uniform_buffer_standard_layout: false,
            scalar_block_layout: false,
            workgroup_scalar_block_layout: false,
            skip_block_layout: false,
            allow_local_size_id: false,
            allow_offset_texture_operand: false,
            allow_vulkan_32_bit_bitwise: false,
            max_struct_members: 16383,
            max_struct_depth: 255,
            max_local_variables: 524_287,
            max_global_variables: 65535,
            max_switch_branches: 16383,
            max_function_args: 255,
            max_control_flow_nesting_depth: 1023,
            max_access_chain_indexes: 255,
            max_id_bound: Options::default().max_id_bound,
            buffer_descriptor_layout: None,
            image_descriptor_layout: None,
            sampler_descriptor_layout: None,
            tensor_descriptor_layout: None,
        }
    }
}

impl ValidatorOptions {
    /// Also accepts what the options of a run accept.
    #[doc(hidden)]
    pub fn follow(&mut self, run: &Options) {
        self.before_hlsl_legalization |= run.before_hlsl_legalization;
        self.relax_logical_pointer |= run.relax_logical_pointer;
        self.relax_struct_store |= run.relax_struct_store;
        if self.max_id_bound == Self::default().max_id_bound {
            self.max_id_bound = run.max_id_bound;
        }
    }

    /// Makes the options of a run accept what these do.
    #[doc(hidden)]
    pub fn relax(&self, run: &mut Options) {
        run.before_hlsl_legalization |= self.before_hlsl_legalization;
        run.relax_logical_pointer |= self.relax_logical_pointer;
        run.relax_struct_store |= self.relax_struct_store;
        run.max_id_bound = run.max_id_bound.max(self.max_id_bound);
    }
}
