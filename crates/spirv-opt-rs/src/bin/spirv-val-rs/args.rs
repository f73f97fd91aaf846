//! Turns the arguments into a request.

use crate::common::misuse;
use anyhow::{Result, ensure};
use spirv_opt_rs::Validator;
use std::ffi::OsString;
use std::path::PathBuf;

const HELP: &str = "\
Checks SPIR-V modules against the rules of the specification and of a client API.

Usage: spirv-val-rs [FLAGS] [PATH...]

Each PATH is a binary, assembly, or a folder that is searched for .spv files. With no PATH, or with
-, the module is read from standard input. The exit code is 0 if every module is valid, else 1.

  --target-env ENV                    Also check the rules of ENV, such as vulkan1.3 or opencl2.0.
  --format FORMAT                     Print text on standard error, or json on standard output.
  --before-hlsl-legalization          Accept what HLSL compilers emit before legalization.
  --relax-logical-pointer             Accept variables and functions that hold or return pointers.
  --relax-struct-store                Accept a store of a struct to another with the same members.
  --relax-block-layout                Align vectors like their components, as Vulkan 1.1 does.
  --uniform-buffer-standard-layout    Lay out uniform buffers like storage buffers.
  --scalar-block-layout               Align all in a buffer like its largest scalar.
  --workgroup-scalar-block-layout     The same for Workgroup blocks.
  --skip-block-layout                 Accept any offsets and strides.
  --allow-localsizeid                 Accept LocalSizeId before Vulkan 1.3.
  --allow-offset-texture-operand      Accept a texel offset that is not constant.
  --allow-vulkan-32-bit-bitwise       Accept bit-field instructions on integers of any width.
  --buffer-descriptor-layout S:A      The size and alignment of a buffer in a descriptor heap.
  --image-descriptor-layout S:A       The same for an image.
  --sampler-descriptor-layout S:A     The same for a sampler.
  --tensor-descriptor-layout S:A      The same for a tensor.
  --max-struct-members N              Allow N members in a struct, rather than 16383.
  --max-struct-depth N                Allow structs to nest N deep, rather than 255.
  --max-local-variables N             Allow N variables in functions, rather than 524287.
  --max-global-variables N            Allow N variables at module scope, rather than 65535.
  --max-switch-branches N             Allow N cases in a switch, rather than 16383.
  --max-function-args N               Allow N parameters, rather than 255.
  --max-control-flow-nesting-depth N  Allow constructs to nest N deep, rather than 1023.
  --max-access-chain-indexes N        Allow N indices in an access chain, rather than 255.
  --max-id-bound N                    Allow an id bound of N, rather than 4194303.
  --version                           Print the version.
  -h, --help                          Print this.
";

/// What the user asked for.
pub enum Request {
    /// Text for standard output, such as the help.
    Print(String),
    Validate {
        validator: Box<Validator>,
        as_json: bool,
        paths: Vec<PathBuf>,
    },
}

pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Request> {
    let (mut validator, mut as_json, mut paths) = (Box::new(Validator::new()), false, Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let mut next = || words.next().map(|it| it.to_string_lossy().into_owned());
        match text.split_once('=').map_or((&*text, None), |(flag, it)| (flag, Some(it))) {
            ("--", None) => paths.extend(words.by_ref().map(PathBuf::from)),
            _ if !text.starts_with('-') || text == "-" => paths.push(PathBuf::from(&word)),
            ("-h" | "--help", None) => return Ok(Request::Print(HELP.to_owned())),
            ("--version", None) => {
                let version = concat!("spirv-val-rs ", env!("CARGO_PKG_VERSION"), "\n");
                return Ok(Request::Print(version.to_owned()));
            }
            ("--format", joined) => {
                let format = joined.map(str::to_owned).or_else(next).unwrap_or_default();
                ensure!(matches!(&*format, "text" | "json"), "--format takes text or json");
                as_json = format == "json";
            }
            _ if validator.apply_flag(&text, &mut next)? => {}
            (flag, _) => return Err(misuse::unknown_flag(flag, flag_names())),
        }
    }
    if paths.is_empty() {
        paths.push("-".into());
    }
    let from_stdin = paths.iter().filter(|path| path.as_os_str() == "-");
    ensure!(from_stdin.count() <= 1, "only one module can be -");
    Ok(Request::Validate { validator, as_json, paths })
}

fn flag_names() -> impl Iterator<Item = &'static str> {
    HELP.split([' ', ',', '.']).filter(|word| word.starts_with('-') && word.len() > 1)
}
