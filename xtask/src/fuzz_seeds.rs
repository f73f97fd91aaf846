//! Fills the corpora of the targets in `fuzz/` with the project's own modules.

use anyhow::{Result, ensure};
use spirv_opt_rs::{IrContext, assemble, disassemble};
use spirv_opt_tests::{files, generator, validation};
use std::fs;

/// Larger seeds only slow the fuzzer down.
const MAX_WORDS: usize = 2048;
const GENERATED_PROGRAMS: u64 = 300;

/// The words of the header with which the `passes` target chooses its two passes.
const PASS_WORDS: [usize; 2] = [2, 4];

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "usage: cargo xtask fuzz-seeds");
    let mut modules: Vec<IrContext> = (0..GENERATED_PROGRAMS).map(generator::generate).collect();
    modules.extend(validation::cases()?.into_iter().map(|case| case.module));
    for path in files::with_extension(&files::folder("filetests"), "spvasm")? {
        // Some filetests are about input that cannot be read.
        let words = assemble(&fs::read_to_string(path)?).ok();
        modules.extend(words.and_then(|words| IrContext::from_words(words).ok()));
    }
    for path in files::with_extension(&files::folder("shaders"), "spv")? {
        modules.push(IrContext::from_bytes(&fs::read(path)?)?);
    }

    let (mut rng, mut count) = (fastrand::Rng::with_seed(0), 0);
    for module in modules {
        let mut words = module.to_words()?;
        if words.len() > MAX_WORDS {
            continue;
        }
        PASS_WORDS.into_iter().for_each(|index| words[index] = rng.u32(..));
        let binary: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let text = disassemble(&module).into_bytes();
        for (target, seed) in
            [("reader", &binary), ("validator", &binary), ("passes", &binary), ("assembler", &text)]
        {
            let folder = crate::workspace_root().join("fuzz/corpus").join(target);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(format!("seed-{count}")), seed)?;
        }
        count += 1;
    }
    println!("wrote {count} seeds for each target");
    Ok(())
}
