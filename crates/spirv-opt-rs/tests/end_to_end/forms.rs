//! The forms that a module may be read and written in.

use crate::sandbox::{ASSEMBLY, Ran, SHADER, Sandbox, binary, words};
use std::fs::File;

fn shader_words() -> impl Iterator<Item = u32> {
    words(SHADER).into_iter()
}

#[test]
fn assembly_is_read_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let windows = format!("\u{feff}\r\n{}", ASSEMBLY.replace('\n', "  \r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [ASSEMBLY.as_bytes(), windows.as_bytes(), &utf16] {
        sandbox.write("a.spvasm", text);
        assert_eq!(sandbox.run("a.spvasm -o -").stdout, binary(ASSEMBLY));
        let piped = File::open(sandbox.path("a.spvasm")).unwrap();
        assert_eq!(Ran::expecting(0, sandbox.command("").stdin(piped)).stdout, binary(ASSEMBLY));
    }
}

#[test]
fn text_output_assembles_to_the_same_module() {
    let sandbox = Sandbox::new();
    sandbox.run("--emit=text in.spv");
    let again = sandbox.run("--compact-ids in.opt.spvasm -o -").stdout;
    let original = sandbox.run("--compact-ids in.spv -o -").stdout;
    // Only the generator's number, the third word, is lost.
    assert_eq!((&again[..8], &again[12..]), (&original[..8], &original[12..]));
}

#[test]
fn hexadecimal_words_and_bytes_are_read() {
    let words = |spell: fn(u32) -> String| shader_words().map(spell).collect::<String>();
    let bytes = |spell: fn(&u8) -> String| SHADER.iter().map(spell).collect::<String>();
    let sandbox = Sandbox::new();
    for dump in [
        words(|word| format!("{word:#010x}, ")),
        format!("\t// 16.0.0\n\t{}", words(|word| format!("{word:#010x},"))),
        words(|word| format!("x{word:X}\r\n")),
        words(|word| format!("{word:08x}")),
        bytes(|byte| format!("{byte:#x},")),
        bytes(|byte| format!(" {byte:02X}")),
        bytes(|byte| format!("{byte:02x}")),
    ] {
        sandbox.write("dump.txt", &dump);
        assert_eq!(sandbox.run("dump.txt -o -").stdout, SHADER, "{dump:.40}");
    }
}

#[test]
fn a_big_endian_module_stays_so() {
    let sandbox = Sandbox::new();
    let module: Vec<u8> = shader_words().flat_map(u32::to_be_bytes).collect();
    sandbox.write("big.spv", &module);
    assert_eq!(sandbox.run("big.spv -o -").stdout, module);
    sandbox.write("big.txt", module.iter().map(|byte| format!("{byte:02x} ")).collect::<String>());
    assert_eq!(sandbox.run("big.txt -o -").stdout, module);
}
