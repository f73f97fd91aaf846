//! A pass that skips each store past the end of a buffer's runtime array, and counts those stores
//! in the first word of a new buffer, at BINDING of set 0.
//!
//!     cargo run -- IN.spv OUT.spv BINDING

use spirv_opt_rs::tools::{Builder, add_buffer, wrap_in_if};
use spirv_opt_rs::{
    Analyses, Capability, Error, Id, Inst, IrContext, Op, Optimizer, Outcome, Pass, Preset, Result,
    View, words,
};
use std::{env, fs};

const DEVICE_SCOPE: u32 = 1;
const RELAXED: u32 = 0;

struct CheckBounds {
    binding: u32,
}

/// A store to `buffer.member[index]` or to a part of that, where the member is a runtime array.
struct ArrayStore {
    inst: Inst,
    buffer: Id,
    member: u32,
    index: Id,
}

impl Pass for CheckBounds {
    fn name(&self) -> &str {
        "check-bounds"
    }

    fn preserves_behavior(&self) -> bool {
        false
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        let stores: Vec<_> = ctx.instructions().filter_map(|inst| array_store(ctx, inst)).collect();
        let counter = add_buffer(ctx, 0, self.binding)?;
        if ctx.has_capability(Capability::VulkanMemoryModel) {
            ctx.add_capability(Capability::VulkanMemoryModelDeviceScope);
        }
        // Last first, so that splitting a block moves each instruction only once.
        for store in stores.iter().rev() {
            let is_in_bounds = is_in_bounds(Builder::before(ctx, store.inst), store)?;
            let guard = wrap_in_if(ctx, store.inst, store.inst, is_in_bounds)?;
            count_one(Builder::at_start(ctx, guard.otherwise), counter);
        }
        Ok(Outcome::new(true).preserving(Analyses::all()))
    }
}

fn array_store(ctx: &IrContext, inst: Inst) -> Option<ArrayStore> {
    let View::Store { mut pointer, .. } = ctx.view(inst) else { return None };
    let mut path = Vec::new();
    while let View::AccessChain { base, indices } = ctx.view_def(pointer) {
        path.splice(..0, indices.iter().copied().map(Id::new));
        pointer = base;
    }
    let [member, index, ..] = path[..] else { return None };
    let (block, member) = (ctx.pointee_of(pointer), ctx.constant_u32(member)?);
    let is_array = ctx.def_op(ctx.part_type(block, member)) == Op::TypeRuntimeArray;
    is_array.then_some(ArrayStore { inst, buffer: pointer, member, index })
}

fn is_in_bounds(mut code: Builder<'_>, store: &ArrayStore) -> Result<Id> {
    let (uint, mut index) = (code.ctx.int_type(32, false), store.index);
    if code.ctx.scalar_width(code.ctx.type_of(index)) != Some(32) {
        return Err(Error::refused(format!("the index {index} does not have 32 bits")));
    }
    // As an unsigned number, a negative index is too large.
    if code.ctx.type_of(index) != uint {
        index = code.op(Op::Bitcast, uint, [index]);
    }
    let length = code.op(Op::ArrayLength, uint, words![store.buffer, store.member]);
    Ok(code.compare(Op::ULessThan, index, length))
}

fn count_one(mut code: Builder<'_>, counter: Id) {
    let uint = code.ctx.int_type(32, false);
    let [zero, one, scope, semantics] =
        [0, 1, DEVICE_SCOPE, RELAXED].map(|value| code.ctx.u32_constant(value));
    let first_word = code.access_chain(uint, counter, &[zero, zero]);
    code.op(Op::AtomicIAdd, uint, [first_word, scope, semantics, one]);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output, binding] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bounds-check IN.spv OUT.spv BINDING".into());
    };
    // The preset goes first: once calls are inlined, each pointer shows which buffer it is in.
    let check = CheckBounds { binding: binding.parse()? };
    let optimizer = Optimizer::new().with_preset(Preset::Performance).with_pass(check);
    fs::write(output, optimizer.optimize_bytes(&fs::read(input)?)?.output)?;
    Ok(())
}
