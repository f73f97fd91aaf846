//! A temporary folder to run the program in, and modules to run it on.

use spirv_opt_rs::{Optimizer, assemble};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const SHADER: &[u8] = include_bytes!("../../../../tests/shaders/pbr.frag.spv");
pub const OTHER_SHADER: &[u8] = include_bytes!("../../../../tests/shaders/cull.comp.spv");

/// A valid module whose one constant is dead only once its variable is gone.
pub const ASSEMBLY: &str = "\
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%uint = OpTypeInt 32 0
%pointer = OpTypePointer Private %uint
%seed = OpConstant %uint 7
%state = OpVariable %pointer Private %seed
";

pub fn binary(assembly: &str) -> Vec<u8> {
    assemble(assembly).unwrap().into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn words(module: &[u8]) -> Vec<u32> {
    module.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// What the library makes of `module` under `--strip-debug`, which is less than it was.
pub fn stripped(module: &[u8]) -> Vec<u8> {
    let optimizer = Optimizer::new().with_flags(["--strip-debug"]).unwrap();
    let output = optimizer.optimize_bytes(module).unwrap().output;
    assert!(output.len() < module.len());
    output
}

/// `SHADER`, and then an instruction with an opcode that SPIR-V does not have.
pub fn with_unknown_opcode() -> Vec<u8> {
    [SHADER, &(1 << 16 | 0xFFF0_u32).to_le_bytes()].concat()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    /// A folder that holds `SHADER` as `in.spv`.
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("in.spv", SHADER);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The relative path of every file under `folder`.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries = WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        let relative = files.map(|file| file.path().strip_prefix(&root).unwrap().to_owned());
        relative.map(|path| path.to_str().unwrap().replace('\\', "/")).collect()
    }

    /// The program, with `arguments` split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-opt-rs"));
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap());
        command.env_remove("RUST_LOG").stdin(Stdio::null());
        command
    }

    /// The same, under the `limits` that `ulimit` takes.
    #[cfg(target_os = "linux")]
    pub fn limited(&self, limits: &str, arguments: &str) -> Command {
        let script = format!("ulimit -c 0; ulimit {limits}; exec \"$0\" {arguments}");
        let mut command = Command::new("sh");
        command.current_dir(&self.0).args(["-c", &script, env!("CARGO_BIN_EXE_spirv-opt-rs")]);
        command
    }

    /// Runs the program, which must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::expecting(0, &mut self.command(arguments))
    }

    /// Runs the program, which must fail with `message` in its standard error.
    #[track_caller]
    pub fn refuse(&self, arguments: &str, message: &str) -> Ran {
        let ran = Ran::expecting(1, &mut self.command(arguments));
        assert!(ran.stderr.contains(message), "{arguments}: no {message:?} in {:?}", ran.stderr);
        ran
    }
}

pub struct Ran {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expecting(code: i32, command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(code), "{command:?}: {stderr}");
        Self { stdout, stderr }
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.stdout).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        self.text().parse().unwrap()
    }
}
