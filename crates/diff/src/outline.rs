//! A module cut into the parts that are compared with each other.

use spirv_opt_core::{Id, Inst, IrContext, Op, Section};

pub(crate) struct Outline {
    /// The instructions of each section before the functions.
    pub(crate) sections: Vec<Vec<Inst>>,
    pub(crate) functions: Vec<Function>,
}

/// A function with whatever stands between it and the one before. What follows the last function
/// is one more, without an id.
#[derive(Default)]
pub(crate) struct Function {
    pub(crate) id: Id,
    /// What comes before the first label.
    pub(crate) head: Vec<Inst>,
    /// Each starts with its label.
    pub(crate) blocks: Vec<Vec<Inst>>,
    pub(crate) end: Option<Inst>,
}

impl Outline {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let mut sections = vec![Vec::new(); Section::Functions as usize];
        let mut insts = ctx.instructions().peekable();
        let mut section = Section::Capabilities;
        while let Some(inst) = insts.next_if(|it| Section::of(ctx.op(*it)) < Section::Functions) {
            section = section.max(Section::of(ctx.op(inst)));
            sections[section as usize].push(inst);
        }

        // Lines at the end of the declarations describe the first function.
        let globals = &mut sections[Section::Globals as usize];
        let lines = globals.iter().rev().take_while(|it| ctx.is_location_marker(**it)).count();
        let mut functions: Vec<Function> = Vec::new();
        for inst in globals.split_off(globals.len() - lines).into_iter().chain(insts) {
            let mut function = functions.pop_if(|it| it.end.is_none()).unwrap_or_default();
            function.push(ctx, inst);
            functions.push(function);
        }
        Self { sections, functions }
    }

    pub(crate) fn declarations(&self) -> impl Iterator<Item = Inst> + '_ {
        self.sections.iter().flatten().copied()
    }
}

impl Function {
    fn push(&mut self, ctx: &IrContext, inst: Inst) {
        match ctx.op(inst) {
            Op::FunctionEnd => self.end = Some(inst),
            Op::Label => self.blocks.push(vec![inst]),
            op => {
                if op == Op::Function {
                    self.id = ctx.result(inst);
                }
                self.blocks.last_mut().unwrap_or(&mut self.head).push(inst);
            }
        }
    }

    /// Its instructions, with the blocks at these positions.
    pub(crate) fn in_order(&self, blocks: impl IntoIterator<Item = usize>) -> Vec<Inst> {
        let body = blocks.into_iter().flat_map(|index| &self.blocks[index]);
        self.head.iter().chain(body).chain(&self.end).copied().collect()
    }

    pub(crate) fn as_written(&self) -> Vec<Inst> {
        self.in_order(0..self.blocks.len())
    }

    /// Its instructions in an order that depends on the branches, not on where blocks stand.
    pub(crate) fn by_control_flow(&self, ctx: &IrContext) -> Vec<Inst> {
        if self.blocks.len() <= 2 || ctx.cfg(self.id).len() != self.blocks.len() {
            return self.as_written();
        }
        let mut ranks = vec![usize::MAX; self.blocks.len()];
        for (rank, block) in ctx.cfg(self.id).structured_order().into_iter().enumerate() {
            ranks[block.index()] = rank;
        }
        self.by_rank(&ranks)
    }

    /// Its instructions, with the blocks sorted by `ranks`. Equal ones keep their order.
    pub(crate) fn by_rank(&self, ranks: &[usize]) -> Vec<Inst> {
        let mut order: Vec<usize> = (0..self.blocks.len()).collect();
        order.sort_by_key(|index| ranks[*index]);
        self.in_order(order)
    }
}
