//! `NonSemantic.ClspvReflection`, in which clspv says how a kernel's arguments are bound.

use super::wants::{UINT32, VOID};
use crate::validate::stages::Stages;
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{ExtInst, Id, Op};

const KERNEL: u32 = 1;
const ARGUMENT_INFO: u32 = 2;

#[derive(Clone, Copy)]
enum Operand {
    Anything,
    Number,
    Text,
    /// The result of the set's instruction with this number.
    Instruction(u32),
}

/// What the operands of the instruction `number` are. The last repeats.
fn operands(number: u32) -> &'static [Operand] {
    use Operand::{Anything, Number as N, Text};
    const OF: Operand = Operand::Instruction(KERNEL);
    const INFO: Operand = Operand::Instruction(ARGUMENT_INFO);
    match number {
        KERNEL => &[Anything, Text, N, N, Text],
        ARGUMENT_INFO => &[Text, Text, N],
        // The arguments of a kernel, without and with both a binding and a range.
        3 | 4 | 7..=11 | 26 | 34 | 35 => &[OF, N, N, N, INFO],
        5 | 6 | 27 => &[OF, N, N, N, N, N, INFO],
        // Other properties of a kernel.
        24 | 30..=33 | 41 => &[OF, N],
        // Constant data.
        21 | 22 | 28 | 36 | 37 => &[N, N, Text],
        // A format of `printf`.
        38 => &[N, Text, N],
        // The size of a variable, and what the set does not have.
        0 | 42.. => &[Anything],
        _ => &[N],
    }
}

/// The version of the set that introduced the instruction `number`.
fn first_version(number: u32) -> u32 {
    match number {
        0..=24 => 1,
        25 => 2,
        26..=33 => 3,
        34 | 35 => 4,
        36..=40 => 5,
        _ => 1,
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_reflection(&self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let ([import], number) = (it.ids(), extended.number);
        self.expect_result(it, &VOID)?;
        let Some(&version) = self.notes.set_versions.get(&import) else {
            reject!("the name of {import} does not end with a known version of the set");
        };
        let needed = if number == KERNEL && extended.arguments.len() > 2 {
            5
        } else {
            first_version(number)
        };
        require!(version >= needed, "this needs version {needed} of the set");
        let wanted = operands(number);
        let wanted = wanted.iter().chain(wanted.last().into_iter().cycle());
        for (id, operand) in each_id(extended.arguments).zip(wanted) {
            match *operand {
                Operand::Anything => {}
                Operand::Number => require!(
                    self.op_of(id) == Op::Constant && self.value_fits(it, id, &UINT32),
                    "{id} must be a 32-bit unsigned OpConstant"
                ),
                Operand::Text => require!(self.op_of(id) == Op::String, "{id} must be an OpString"),
                Operand::Instruction(number) => require!(
                    self.op_of(id) == Op::ExtInst
                        && self.operands_of(id) == [import, Id::new(number)],
                    "{id} must be {} of the same import",
                    if number == KERNEL { "a Kernel" } else { "an ArgumentInfo" }
                ),
            }
        }
        if number == KERNEL { self.reflected_kernel(extended) } else { Ok(()) }
    }

    fn reflected_kernel(&self, extended: ExtInst<'a>) -> Check {
        let [function, name] = ids_of(extended.arguments);
        require!(
            self.entries.models(function) == Some(Stages::COMPUTE),
            "{function} must be the entry point of compute shaders only"
        );
        require!(
            self.entries.is_named(self.ctx, function, self.ctx.def_operands(name)),
            "the name must be that of the entry point"
        );
        Ok(())
    }
}
