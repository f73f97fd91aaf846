//! What `--canonicalize-ids` promises beyond leaving the module as it was.

use anyhow::Result;
use spirv_opt_rs::{Id, IrContext, Optimizer};
use spirv_opt_tests::files;

fn samples() -> Result<Vec<IrContext>> {
    let paths = files::with_extension(&files::folder("shaders"), "spv")?;
    assert!(!paths.is_empty());
    paths.iter().map(|path| Ok(IrContext::from_bytes(&std::fs::read(path)?)?)).collect()
}

fn after(flags: &[&str], mut ctx: IrContext) -> Result<Vec<u8>> {
    Optimizer::new().with_flags(flags)?.run(&mut ctx)?;
    Ok(ctx.to_bytes()?)
}

#[test]
fn the_old_numbers_do_not_matter() -> Result<()> {
    for ctx in samples()? {
        let (mut reversed, limit) = (ctx.clone(), ctx.id_limit());
        reversed.renumber_ids(|id| Id::new(limit - id.get()));
        assert!(after(&["--canonicalize-ids"], reversed)? == after(&["--canonicalize-ids"], ctx)?);
    }
    Ok(())
}

#[test]
fn only_the_numbers_change() -> Result<()> {
    for ctx in samples()? {
        let there_and_back = after(&["--canonicalize-ids", "--compact-ids"], ctx.clone())?;
        assert!(there_and_back == after(&["--compact-ids"], ctx)?);
    }
    Ok(())
}
