//! Capabilities, extensions, imports, entry points and module-scope declarations.

use crate::grammar::{self, AddressingModel};
use crate::{At, Capability, Decoration, ExecutionModel, ExtSet, Id, Inst, IrContext, Op, Section};
use rustc_hash::FxHashMap;

/// An `OpEntryPoint`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The instruction.
    pub inst: Inst,
    /// The stage.
    pub model: ExecutionModel,
    /// The function.
    pub function: Id,
    /// The name that the client API knows it by.
    pub name: String,
    /// The module-scope variables that it lists.
    pub interface: Vec<Id>,
}

impl IrContext {
    fn declarations(&self, op: Op) -> impl Iterator<Item = Inst> + '_ {
        self.section(Section::of(op)).filter(move |inst| self.op(*inst) == op)
    }

    /// The capabilities that the module declares, without those they imply.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> + '_ {
        self.declarations(Op::Capability).map(|inst| Capability(self.operands(inst)[0]))
    }

    /// Whether the module declares `wanted` or a capability that implies it.
    pub fn has_capability(&self, wanted: Capability) -> bool {
        // The grammar bounds the depth.
        fn implies(declared: Capability, wanted: Capability) -> bool {
            declared == wanted
                || declared
                    .info()
                    .is_some_and(|info| info.capabilities().iter().any(|it| implies(*it, wanted)))
        }
        self.capabilities().any(|declared| implies(declared, wanted))
    }

    /// Declares `capability`, unless the module has it.
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.insert(At::Section(Section::Capabilities), Op::Capability, [capability]);
        }
    }

    /// Whether the module declares the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.declarations(Op::Extension).any(|inst| self.string_at(inst, 0) == name)
    }

    /// Declares the extension `name`, unless the module has it.
    pub fn add_extension(&mut self, name: &str) {
        if !self.has_extension(name) {
            self.insert(
                At::Section(Section::Extensions),
                Op::Extension,
                grammar::encode_string(name),
            );
        }
    }

    /// The extended set that `import` stands for.
    #[inline]
    pub fn imported_set(&self, import: Id) -> Option<ExtSet> {
        self.module.imports[import]
    }

    /// The id of the extended set `name`, imported now if it was not.
    pub fn import(&mut self, name: &str) -> Id {
        let known =
            self.declarations(Op::ExtInstImport).find(|inst| self.string_at(*inst, 0) == name);
        known.map(|inst| self.result(inst)).unwrap_or_else(|| {
            self.emit(
                At::Section(Section::Imports),
                Op::ExtInstImport,
                Id::NONE,
                grammar::encode_string(name),
            )
        })
    }

    /// The addressing model, or `Logical` if the module declares none.
    pub fn addressing_model(&self) -> AddressingModel {
        let declared = self.declarations(Op::MemoryModel).next();
        declared.map_or(AddressingModel::Logical, |inst| AddressingModel(self.operands(inst)[0]))
    }

    /// The entry points.
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let read = |inst: Inst| EntryPoint {
            inst,
            model: ExecutionModel(self.operands(inst)[0]),
            function: self.id_at(inst, 1),
            name: self.string_at(inst, 2),
            interface: self.id_operands(inst).skip(1).collect(),
        };
        self.declarations(Op::EntryPoint).map(read).collect()
    }

    /// Replaces the list of variables of the `OpEntryPoint` `entry_point`.
    pub fn set_interface(&mut self, entry_point: Inst, interface: impl IntoIterator<Item = Id>) {
        let listed = self.id_operands(entry_point).skip(1).count();
        self.edit_operands(entry_point, |operands| {
            operands.truncate(operands.len() - listed);
            operands.extend(interface.into_iter().map(Id::get));
        });
    }

    /// The functions that are used from outside all functions: entry points, exports, and those
    /// that a module-scope instruction other than debug info refers to.
    pub fn root_functions(&self) -> Vec<Id> {
        let is_root = |function: &Id| {
            self.is_exported(*function)
                || self.has_decoration(*function, Decoration::ReferencedIndirectlyINTEL)
                || self.strong_uses(*function).any(|it| self.block_of(it.inst).is_none())
        };
        self.functions().filter(is_root).collect()
    }

    /// The module-scope variables, typed or not.
    pub fn global_variables(&self) -> impl Iterator<Item = Id> + '_ {
        let variables = self.section(Section::Globals).filter(|inst| self.op(*inst).is_variable());
        variables.map(|inst| self.result(inst))
    }

    /// Moves declarations up, as little as needed, so that each stands before its uses in
    /// [`Section::Globals`], and before the declarations whose decorations name it. Forward pointers
    /// and forward references of debug info stay forward.
    pub fn order_globals(&mut self) {
        let forward_pointers: FxHashMap<Id, Inst> = self
            .declarations(Op::TypeForwardPointer)
            .map(|inst| (self.id_at(inst, 0), inst))
            .collect();
        let mut placed = vec![false; self.inst_limit()];
        let mut stack = Vec::new();
        let mut next = self.section(Section::Globals).next();
        while let Some(anchor) = next {
            stack.push((anchor, false));
            while let Some((inst, operands_are_placed)) = stack.pop() {
                if operands_are_placed {
                    self.move_inst(inst, At::Before(anchor));
                } else if !std::mem::replace(&mut placed[inst.index()], true) {
                    stack.push((inst, true));
                    let is_forward_debug_reference = |def: Inst| {
                        self.op(def).is_ext_inst()
                            && (self.op(inst) == Op::ExtInstWithForwardRefsKHR
                                || self.ext_inst(inst).is_some_and(|it| !it.set.is_non_semantic()))
                    };
                    // A type needs only the forward declaration of a pointer that has one.
                    let is_type =
                        self.op(inst).is_type() || self.op(inst) == Op::TypeForwardPointer;
                    let declaration = |id: Id| {
                        forward_pointers.get(&id).copied().filter(|_| is_type).or(self.def(id))
                    };
                    let annotations = self.annotations(self.result(inst)).iter();
                    let in_decorations = annotations
                        .filter(|it| {
                            matches!(self.op(**it), Op::DecorateId | Op::MemberDecorateIdEXT)
                        })
                        .flat_map(|it| self.id_operands(*it).skip(1));
                    let needed = in_decorations
                        .chain(self.id_operands(inst).rev())
                        .chain([self.result_type(inst)]);
                    let waiting = needed.filter_map(declaration).filter(|def| !placed[def.index()]);
                    let movable = waiting
                        .filter(|def| self.is_global(*def) && !is_forward_debug_reference(*def));
                    stack.extend(movable.map(|def| (def, false)));
                }
            }
            next = self.next(anchor);
        }
    }
}
