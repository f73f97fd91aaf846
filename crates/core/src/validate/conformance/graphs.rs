//! Data graphs, whose bodies stand after the functions.

use super::wants::{CONSTANT_INT32, INT32, UINT32, VOID, Want};
use crate::validate::facts::Traits;
use crate::validate::{Check, Current, Sweep, ViolationKind, each_id, ids_of};
use crate::{ExtInst, ExtSet, Id, Op, Section, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

const DEBUG_GRAPH: u32 = 1;
const DEBUG_OPERATION: u32 = 2;
const DEBUG_TENSOR: u32 = 3;

/// How far a walk has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Functions,
    BetweenGraphs,
    Inputs,
    Body,
    Outputs,
}

#[derive(Default)]
struct Walk {
    phase: Phase,
    /// The type of the open graph.
    ty: Id,
    /// The elements of each input or output that were taken. `None` stands for all.
    taken: FxHashMap<(Op, u32), FxHashSet<Option<u32>>>,
    names: FxHashSet<String>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_graph_type(&self, it: &Current<'a>) -> Check {
        let (inputs, types) = (it.operands[0] as usize, &it.operands[1..]);
        require!(
            types.len() > inputs,
            "a graph has a type for each input, and at least one output"
        );
        for ty in each_id(types) {
            require!(
                self.op_of(self.without_array(ty)) == Op::TypeTensorARM,
                "{ty} is neither a tensor type nor an array of one"
            );
        }
        Ok(())
    }

    pub(crate) fn conform_graph_constant(&mut self, it: &Current<'a>) -> Check {
        self.expect_result(it, &Want::Declared(Op::TypeTensorARM))?;
        require!(
            self.notes.graph_constants.insert(it.operands[0]),
            "another constant has this number"
        );
        Ok(())
    }

    pub(crate) fn conform_graphs(&mut self) {
        let mut walk = Walk::default();
        for inst in self.ctx.section(Section::Functions) {
            self.note_rule(inst, ViolationKind::Function, |this| {
                let it = this.current(inst);
                let outcome = graph_order(&mut walk, &it, this.ctx.ext_inst(inst));
                outcome.and(this.graph_instruction(&mut walk, &it))
            });
        }
        let complete = || {
            require!(walk.phase <= Phase::BetweenGraphs, "the last graph has no OpGraphEndARM");
            require!(!walk.names.is_empty(), "a module with graphs needs an OpGraphEntryPointARM");
            Ok(())
        };
        self.note_for_module(complete());
    }

    /// The input types and the output types of the graph type `ty`.
    fn graph_signature(&self, ty: Id) -> Option<(&'a [u32], &'a [u32])> {
        let (inputs, types) = self.ctx.def_operands(ty).split_first()?;
        types.split_at_checked(*inputs as usize).filter(|_| self.op_of(ty) == Op::TypeGraphARM)
    }

    fn graph_instruction(&mut self, walk: &mut Walk, it: &Current<'a>) -> Check {
        if it.op != Op::Function {
            self.ctx.id_operands(it.inst).try_for_each(|id| self.expect_defined(id))?;
        }
        let ([first], (inputs, outputs)) =
            (it.ids(), self.graph_signature(walk.ty).unwrap_or_default());
        match it.op {
            Op::GraphARM => {
                (walk.ty, walk.taken) = (it.ty, FxHashMap::default());
                self.expect_result(it, &Want::Declared(Op::TypeGraphARM))
            }
            Op::GraphInputARM => it.expect_result_type(self.port(walk, it, inputs, it.operands)?),
            Op::GraphSetOutputARM => {
                self.expect_type(first, self.port(walk, it, outputs, &it.operands[1..])?)
            }
            Op::GraphEntryPointARM => {
                require!(
                    walk.names.insert(self.ctx.string_at(it.inst, 1)),
                    "two graphs have this name"
                );
                self.graph_interface(it, first)
            }
            Op::CompositeExtract => self.composite(it, false),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended_rules(it),
            _ => Ok(()),
        }
    }

    /// The type of the input or output among `types` that `indices` choose.
    fn port(&self, walk: &mut Walk, it: &Current<'a>, types: &[u32], indices: &[u32]) -> Check<Id> {
        let vuid = if it.op == Op::GraphInputARM {
            "OpGraphInputARM-09931"
        } else {
            "OpGraphSetOutputARM-09932"
        };
        for index in each_id(indices) {
            self.expect(it, index, &INT32)?;
            require!(
                !self.client.is_vulkan() || self.value_fits(it, index, &CONSTANT_INT32),
                vuid = vuid,
                "{index} must be a constant"
            );
        }
        let [index, element] = ids_of(indices);
        let given =
            if it.op == Op::GraphInputARM { it.ty } else { self.type_of(Id::new(it.operands[0])) };
        let Some(index) = self.ctx.constant_u32(index) else { return Ok(given) };
        let Some(ty) = types.get(index as usize).map(|ty| Id::new(*ty)) else {
            reject!("the graph's type has no such input or output");
        };
        let (taken, number) =
            (walk.taken.entry((it.op, index)).or_default(), self.ctx.constant_u32(element));
        if element == Id::NONE || number.is_some() {
            require!(
                (taken.is_empty() || (number.is_some() && !taken.contains(&None)))
                    && taken.insert(number),
                "this input or output is taken twice"
            );
        }
        if element == Id::NONE {
            return Ok(ty);
        }
        require!(self.without_array(ty) != ty, "only an array has elements");
        self.part_type(ty, number.unwrap_or_default())
    }

    fn graph_interface(&self, it: &Current<'a>, graph: Id) -> Check {
        require!(self.op_of(graph) == Op::GraphARM, "{graph} is not a graph");
        let Some((inputs, outputs)) = self.graph_signature(self.type_of(graph)) else {
            return Ok(());
        };
        let variables = self.ctx.id_operands(it.inst).skip(1);
        require!(
            variables.clone().count() == inputs.len() + outputs.len(),
            "there must be a variable for each input and output"
        );
        for (variable, ty) in variables.zip(each_id(inputs).chain(each_id(outputs))) {
            self.expect(it, variable, &Want::Variable(&[StorageClass::UniformConstant]))?;
            require!(self.ctx.pointee_of(variable) == ty, "{variable} must hold a {ty}");
        }
        Ok(())
    }

    pub(crate) fn conform_graph_debug_info(
        &self,
        it: &Current<'a>,
        extended: ExtInst<'a>,
    ) -> Check {
        let [subject, name, index] = ids_of(extended.arguments);
        self.expect_result(it, &VOID)?;
        require!(self.op_of(name) == Op::String, "the name must be an OpString");
        match extended.number {
            DEBUG_GRAPH => {
                require!(self.ctx.def_op(subject) == Op::GraphARM, "{subject} is not a graph")
            }
            DEBUG_OPERATION => {
                let described = self.ctx.def(subject).and_then(|def| self.ctx.ext_inst(def));
                require!(
                    described.is_some_and(
                        |it| (it.set, it.number) == (ExtSet::GraphDebugInfo, DEBUG_GRAPH)
                    ),
                    "{subject} is not a DebugGraph"
                );
                require!(index != Id::NONE, "an operation has at least one instruction");
                for id in each_id(&extended.arguments[2..]) {
                    let is_in_graph = self.ctx.def(id).is_some_and(|def| !self.ctx.is_global(def));
                    require!(
                        is_in_graph && !self.has(id, Traits::NOT_A_VALUE),
                        "{id} is not in a graph"
                    );
                }
            }
            DEBUG_TENSOR => {
                let ty = self.ctx.type_of(subject);
                let is_tensor = |ty| self.op_of(ty) == Op::TypeTensorARM;
                if index == Id::NONE {
                    require!(is_tensor(ty), "without an index, {subject} must be a tensor");
                } else {
                    require!(
                        is_tensor(self.ctx.part_type(ty, 0)),
                        "with an index, {subject} must hold tensors"
                    );
                    self.expect(it, index, &Want::Constant(&UINT32))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn graph_order(walk: &mut Walk, it: &Current<'_>, extended: Option<ExtInst<'_>>) -> Check {
    let phase = walk.phase;
    let (is_allowed, next) = match it.op {
        Op::Function => (phase == Phase::Functions, phase),
        Op::GraphEntryPointARM => (phase <= Phase::BetweenGraphs, phase.max(Phase::BetweenGraphs)),
        Op::GraphARM => (phase <= Phase::BetweenGraphs, Phase::Inputs),
        Op::GraphInputARM => (phase == Phase::Inputs, phase),
        Op::GraphSetOutputARM => (phase >= Phase::Inputs, Phase::Outputs),
        Op::GraphEndARM => (phase == Phase::Outputs, Phase::BetweenGraphs),
        Op::Line | Op::NoLine => return Ok(()),
        _ if phase <= Phase::BetweenGraphs
            && extended.is_some_and(|it| it.set.is_non_semantic()) =>
        {
            return Ok(());
        }
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::CompositeExtract => {
            (matches!(phase, Phase::Inputs | Phase::Body), Phase::Body)
        }
        _ => (false, phase),
    };
    walk.phase = next;
    require!(
        is_allowed,
        "{} cannot stand here: a graph has inputs, operations, outputs and an end",
        it.op
    );
    Ok(())
}
