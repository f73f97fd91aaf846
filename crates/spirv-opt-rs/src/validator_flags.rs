//! The flags of `spirv-val`, as a [`Validator`] takes them.

use crate::{DescriptorLayout, Error, ErrorKind, Result, Validator, ValidatorOptions};

impl Validator {
    /// Applies `--target-env` and the flags of `spirv-val` that set [`ValidatorOptions`]. An
    /// argument follows its flag after `=`, or is the next item.
    ///
    /// ```
    /// use spirv_opt_rs::{ErrorKind, Validator};
    ///
    /// Validator::new().with_flags(["--target-env", "vulkan1.1", "--scalar-block-layout"])?;
    /// assert_eq!(Validator::new().with_flags(["-O"]).unwrap_err().kind(), ErrorKind::Usage);
    /// # Ok::<(), spirv_opt_rs::Error>(())
    /// ```
    pub fn with_flags(mut self, flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut words = flags.into_iter().map(|word| word.as_ref().to_owned());
        while let Some(word) = words.next() {
            if !self.apply_flag(&word, || words.next())? {
                return Err(misuse(format!("unknown flag {word}")));
            }
        }
        Ok(self)
    }

    /// Applies `word`, with the `next` one if it needs an argument. Returns whether it is a flag.
    #[doc(hidden)]
    pub fn apply_flag(
        &mut self,
        word: &str,
        next: impl FnOnce() -> Option<String>,
    ) -> Result<bool> {
        let (flag, joined) =
            word.split_once('=').map_or((word, None), |(flag, it)| (flag, Some(it)));
        let wrong = |expected: &str| misuse(format!("{flag} takes {expected}"));
        let argument =
            || joined.map(str::to_owned).or_else(next).ok_or_else(|| wrong("an argument"));
        match setting(flag, &mut self.options) {
            None if flag == "--target-env" => self.target_env = Some(argument()?.parse()?),
            None => return Ok(false),
            Some(Setting::Switch(_)) if joined.is_some() => return Err(wrong("no argument")),
            Some(Setting::Switch(switch)) => *switch = true,
            Some(Setting::Limit(limit)) => {
                *limit = argument()?.parse().map_err(|_| wrong("a number below 2^32"))?;
            }
            Some(Setting::Layout(layout)) => {
                let parsed = descriptor_layout(&argument()?);
                *layout = Some(parsed.ok_or_else(|| {
                    wrong("SIZE:ALIGNMENT, with an alignment that is a power of two")
                })?);
            }
        }
        Ok(true)
    }
}

fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Usage, message)
}

fn descriptor_layout(text: &str) -> Option<DescriptorLayout> {
    let (size, alignment) = text.split_once(':')?;
    let layout = DescriptorLayout { size: size.parse().ok()?, alignment: alignment.parse().ok()? };
    layout.alignment.is_power_of_two().then_some(layout)
}

/// The option that a flag sets.
enum Setting<'a> {
    Switch(&'a mut bool),
    Limit(&'a mut u32),
    Layout(&'a mut Option<DescriptorLayout>),
}

fn setting<'a>(flag: &str, options: &'a mut ValidatorOptions) -> Option<Setting<'a>> {
    use Setting::{Layout, Limit, Switch};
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
        "--buffer-descriptor-layout" => Layout(&mut options.buffer_descriptor_layout),
        "--image-descriptor-layout" => Layout(&mut options.image_descriptor_layout),
        "--sampler-descriptor-layout" => Layout(&mut options.sampler_descriptor_layout),
        "--tensor-descriptor-layout" => Layout(&mut options.tensor_descriptor_layout),
        "--max-struct-members" => Limit(&mut options.max_struct_members),
        "--max-struct-depth" => Limit(&mut options.max_struct_depth),
        "--max-local-variables" => Limit(&mut options.max_local_variables),
        "--max-global-variables" => Limit(&mut options.max_global_variables),
        "--max-switch-branches" => Limit(&mut options.max_switch_branches),
        "--max-function-args" => Limit(&mut options.max_function_args),
        "--max-control-flow-nesting-depth" => Limit(&mut options.max_control_flow_nesting_depth),
        "--max-access-chain-indexes" => Limit(&mut options.max_access_chain_indexes),
        "--max-id-bound" => Limit(&mut options.max_id_bound),
        _ => return None,
    })
}
