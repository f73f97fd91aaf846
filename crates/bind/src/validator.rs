//! Makes a [`Validator`] from the flags of spirv-val.

use crate::{Failure, Kind};
use spirv_opt_rs::{DescriptorLayout, Validator, ValidatorOptions};

/// The option that a flag sets.
enum Field<'a> {
    Switch(&'a mut bool),
    Limit(&'a mut u32),
    Layout(&'a mut Option<DescriptorLayout>),
}

/// An argument follows its flag after `=`, or is the next item.
pub(crate) fn from_flags(flags: &[&str]) -> Result<Validator, Failure> {
    let (mut validator, mut options) = (Validator::new(), ValidatorOptions::default());
    let mut items = flags.iter().copied();
    while let Some(item) = items.next() {
        let (name, joined) = item.split_once('=').map_or((item, None), |(a, b)| (a, Some(b)));
        let misused = |cause: &str| Failure::new(Kind::Usage, format!("{name}: {cause}"));
        let mut argument = || joined.or_else(|| items.next()).unwrap_or_default();
        match field(&mut options, name) {
            Some(Field::Switch(_)) if joined.is_some() => {
                return Err(misused("it takes no argument"));
            }
            Some(Field::Switch(switch)) => *switch = true,
            Some(Field::Limit(limit)) => {
                *limit = argument().parse().map_err(|_| misused("it needs a whole number"))?;
            }
            Some(Field::Layout(place)) => {
                *place =
                    Some(layout(argument()).ok_or_else(|| misused("it needs SIZE:ALIGNMENT"))?);
            }
            None if name == "--target-env" => {
                validator = validator.with_target_env(argument().parse()?);
            }
            None => return Err(Failure::new(Kind::Usage, format!("unknown flag {name:?}"))),
        }
    }
    Ok(validator.with_options(|defaults| *defaults = options))
}

fn layout(text: &str) -> Option<DescriptorLayout> {
    let (size, alignment) = text.split_once(':')?;
    Some(DescriptorLayout { size: size.parse().ok()?, alignment: alignment.parse().ok()? })
}

fn field<'a>(options: &'a mut ValidatorOptions, flag: &str) -> Option<Field<'a>> {
    use Field::{Layout, Limit, Switch};
    Some(match flag {
        "--before-hlsl-legalization" => Switch(&mut options.before_hlsl_legalization),
        "--relax-logical-pointer" => Switch(&mut options.relax_logical_pointer),
        "--relax-struct-store" => Switch(&mut options.relax_struct_store),
        "--relax-block-layout" => Switch(&mut options.relax_block_layout),
        "--uniform-buffer-standard-layout" => Switch(&mut options.uniform_buffer_standard_layout),
        "--scalar-block-layout" => Switch(&mut options.scalar_block_layout),
        "--workgroup-scalar-block-layout" => Switch(&mut options.workgroup_scalar_block_layout),
        "--skip-block-layout" => Switch(&mut options.skip_block_layout),
        "--allow-localsizeid" => Switch(&mut options.allow_local_size_id),
        "--allow-offset-texture-operand" => Switch(&mut options.allow_offset_texture_operand),
        "--allow-vulkan-32-bit-bitwise" => Switch(&mut options.allow_vulkan_32_bit_bitwise),
        "--max-struct-members" => Limit(&mut options.max_struct_members),
        "--max-struct-depth" => Limit(&mut options.max_struct_depth),
        "--max-local-variables" => Limit(&mut options.max_local_variables),
        "--max-global-variables" => Limit(&mut options.max_global_variables),
        "--max-switch-branches" => Limit(&mut options.max_switch_branches),
        "--max-function-args" => Limit(&mut options.max_function_args),
        "--max-control-flow-nesting-depth" => Limit(&mut options.max_control_flow_nesting_depth),
        "--max-access-chain-indexes" => Limit(&mut options.max_access_chain_indexes),
        "--max-id-bound" => Limit(&mut options.max_id_bound),
        "--buffer-descriptor-layout" => Layout(&mut options.buffer_descriptor_layout),
        "--image-descriptor-layout" => Layout(&mut options.image_descriptor_layout),
        "--sampler-descriptor-layout" => Layout(&mut options.sampler_descriptor_layout),
        "--tensor-descriptor-layout" => Layout(&mut options.tensor_descriptor_layout),
        _ => return None,
    })
}
