//! Runs a compute shader on given words.

use crate::address::{Address, Space};
use crate::entry::Entry;
use crate::inputs::{Floats, Inputs, Integers, Style};
use crate::lower::{Setting, Specialization, lower};
use crate::run::{Machine, Place, Plan};
use crate::scalar::Scalar;
use spirv_opt_core::{Error, ExecutionModel, IrContext, Result};

const BUFFER_BYTES: u64 = 4096;
const MAX_WORK: u64 = 100_000_000;

/// Runs one workgroup of the first compute entry point, and returns the first `count` words of the
/// storage buffer at binding 1 of set 0. A word that the module leaves undefined is `None`.
///
/// The storage buffer at binding 0 starts with `input`, and all other memory is zero. Buffers
/// report a size of 4 KiB. Specialization constants have their defaults, and floats follow IEEE 754.
/// A subgroup has 32 lanes.
///
/// Fails if the module has undefined behavior, or does not finish in 100 million steps.
pub fn run_workgroup(ctx: &IrContext, input: &[u32], count: usize) -> Result<Vec<Option<u32>>> {
    let entry =
        Entry::all(ctx).into_iter().find(|entry| entry.model == Some(ExecutionModel::GLCompute));
    let entry = entry.ok_or_else(|| Error::refused("the module has no compute entry point"))?;
    let (constants, linked) = (&Specialization::new(), &Default::default());
    let program = lower(ctx, &entry, Setting { constants, exact_floats: true, linked }).map_err(
        |reason| Error::refused(format!("entry point {:?} cannot be run: {reason}", entry.name)),
    )?;

    let zeros =
        Style { seed: 0, integers: Integers::Between(0, 0), floats: Floats::Between(0.0, 0.0) };
    let inputs = Inputs {
        parameters: zeros,
        tweaks: Vec::new(),
        data: zeros,
        buffer_tweaks: Vec::new(),
        data_tweaks: Vec::new(),
        workgroup: [0; 3],
        kernel_size: 1,
        buffer_size: BUFFER_BYTES,
        is_crowded: true,
        overlap: None,
        given: Some(input.iter().flat_map(|word| word.to_le_bytes()).collect()),
    };
    let plan = Plan {
        work: MAX_WORK,
        invocation_work: MAX_WORK,
        needs: program.needs,
        runs_all: true,
        keeps_log: false,
        samples_registers: false,
    };
    let observed = Machine::default()
        .run(&program, &inputs, plan, None)
        .map_err(|stop| Error::refused(format!("entry point {:?} {stop}", entry.name)))?;

    let output = Address::of_descriptor(Space::Storage, 0, 1);
    let word = |index: usize| {
        let place = Place::Memory(output.plus(index as u64 * Scalar::WORD.size()));
        observed.get(&inputs, place, Scalar::WORD).get().map(|bits| bits as u32)
    };
    Ok((0..count).map(word).collect())
}
