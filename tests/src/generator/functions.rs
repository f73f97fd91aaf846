//! Functions and calls. A function calls only earlier ones, so there is no recursion.

use super::Generator;
use super::blocks::Edge;
use super::loops::Counter;
use super::places::Place;
use spirv_opt_core::{At, Id, Op, Section, StorageClass, Type, words};

/// About the most statements that one run of a function may execute.
const MAX_COST: u32 = 600;

/// A finished function.
#[derive(Clone)]
pub(super) struct Callee {
    function: Id,
    returns: Id,
    parameters: Vec<Id>,
    cost: u32,
}

/// The function being made.
#[derive(Default)]
pub(super) struct Body {
    pub(super) function: Id,
    pub(super) entry: Id,
    /// The block being filled, or [`Id::NONE`] after a terminator.
    pub(super) block: Id,
    returns: Id,
    pub(super) edges: Vec<Edge>,
    /// Values that dominate the current point.
    pub(super) values: Vec<Id>,
    /// Variables that are written on every path to the current point.
    pub(super) places: Vec<Place>,
    /// The current value of each variable that lives in SSA form.
    pub(super) registers: Vec<Id>,
    /// How many of the registers can be assigned. The rest count loops.
    pub(super) assignable: usize,
    pub(super) counters: Vec<Counter>,
    /// Where a `break` or `continue` can go.
    pub(super) exits: Vec<Id>,
    /// Those of the exits that belong to the innermost loop.
    pub(super) loop_exits: Vec<Id>,
    /// Whether this is inside a continue construct, which cannot be left.
    pub(super) is_continuing: bool,
    /// Whether the code must stay in the current block.
    pub(super) is_straight: bool,
    pub(super) nesting: u32,
    /// How many more statements to make.
    pub(super) budget: u32,
    /// How often the current point can run in one call.
    pub(super) repeats: u32,
    /// How many statements one call can run so far.
    pub(super) cost: u32,
}

impl Generator {
    pub(super) fn helper_function(&mut self) {
        let returns = if self.chance(25) { self.ctx.void_type() } else { self.any_type() };
        let parameters: Vec<Id> = (0..self.rng.u32(0..4))
            .map(|_| match self.any_type() {
                ty if self.rng.bool() => self.ctx.pointer_type(StorageClass::Function, ty),
                ty => ty,
            })
            .collect();
        // None, Inline or DontInline.
        let control = self.pick(&[0, 0, 0, 0, 1, 2]);
        let function = self.begin_function(returns, &parameters, control);
        self.ctx.set_name(function, &format!("f{}", self.callees.len()));
        self.finish_function(self.style.statements / 2 + 1);
        self.callees.push(Callee { function, returns, parameters, cost: self.body.cost });
    }

    pub(super) fn main_function(&mut self) -> Id {
        let void = self.ctx.void_type();
        let function = self.begin_function(void, &[], 0);
        let (callees, uninitialized) =
            (std::mem::take(&mut self.callees), self.globals.uninitialized.clone());
        self.body.places.retain(|place| uninitialized.iter().all(|it| it.pointer != place.pointer));
        for place in uninitialized {
            self.initialize(place.pointer);
            self.body.places.push(place);
        }
        self.callees = callees;
        self.finish_function(self.style.statements);
        function
    }

    fn begin_function(&mut self, returns: Id, parameters: &[Id], control: u32) -> Id {
        let signature: Vec<u32> = [returns].iter().chain(parameters).map(|it| it.get()).collect();
        let signature = self.ctx.intern(Op::TypeFunction, Id::NONE, &signature);
        let function = self.ctx.emit(
            At::Section(Section::Functions),
            Op::Function,
            returns,
            words![control, signature],
        );
        let ([entry], values, places) =
            (self.labels(), self.globals.spec_constants.clone(), self.globals.places.clone());
        self.body =
            Body { function, entry, returns, values, places, repeats: 1, ..Body::default() };
        for &ty in parameters {
            let parameter = self.ctx.emit(At::End(function), Op::FunctionParameter, ty, [0u32; 0]);
            match self.ctx.ty(ty) {
                Type::Pointer { .. } => self.body.places.push(Place::writable(parameter)),
                _ => self.body.values.push(parameter),
            }
        }
        self.describe_function();
        self.start(entry);
        function
    }

    fn finish_function(&mut self, statements: u32) {
        for _ in 0..self.rng.u32(1..=3) {
            if self.style.has_phis && self.chance(70) {
                let ty = self.any_type();
                let value = self.expression(ty, 1);
                self.body.registers.push(value);
            } else {
                self.declaration();
            }
        }
        (self.body.assignable, self.body.budget) = (self.body.registers.len(), statements);
        self.statements(statements);
        if self.is_open() {
            self.observe_state();
            self.return_statement();
        }
        self.ctx.insert(At::End(self.body.function), Op::FunctionEnd, [0u32; 0]);
    }

    /// Makes the results depend on most of what the function computed.
    fn observe_state(&mut self) {
        let percent = if self.ctx.ty(self.body.returns) == Type::Void { 60 } else { 20 };
        for place in self.body.places.clone() {
            if self.chance(percent) {
                let value = self.load(place.pointer);
                self.observe(value);
            }
        }
        for register in self.body.registers.clone() {
            if self.chance(percent) {
                self.observe(register);
            }
        }
    }

    pub(super) fn return_statement(&mut self) {
        if self.ctx.ty(self.body.returns) == Type::Void {
            self.observe_something();
            self.terminate(Op::Return, [0u32; 0], &[]);
        } else {
            let value = self.expression(self.body.returns, 2);
            self.terminate(Op::ReturnValue, [value], &[]);
        }
    }

    /// Calls an affordable function, one that returns `ty` if that is given.
    pub(super) fn call(&mut self, ty: Option<Id>, depth: u32) -> Option<Id> {
        let (cost, repeats) = (self.body.cost, self.body.repeats);
        let fits = |it: &&Callee| {
            ty.is_none_or(|ty| ty == it.returns) && cost + it.cost * repeats <= MAX_COST
        };
        let callee = self.rng.choice(self.callees.iter().filter(fits).collect::<Vec<_>>())?.clone();
        // A call counts for more than its statements, which also bounds the growth from inlining.
        self.body.cost += (callee.cost + 10) * repeats;
        let mut operands = vec![callee.function];
        for parameter in callee.parameters {
            let argument = match self.ctx.ty(parameter) {
                Type::Pointer { pointee, .. } => {
                    self.pointer_argument(parameter, pointee, &operands)
                }
                _ => self.expression(parameter, depth),
            };
            operands.push(argument);
        }
        let result = self.emit(Op::FunctionCall, callee.returns, operands);
        if ty.is_none() && self.ctx.ty(callee.returns) != Type::Void {
            self.body.values.push(result);
            if self.rng.bool() {
                self.observe(result);
            }
        }
        Some(result)
    }

    /// A whole variable that is not among the `earlier` arguments, since parameters must not alias.
    fn pointer_argument(&mut self, ty: Id, pointee: Id, earlier: &[Id]) -> Id {
        let fits = |it: &&Place| {
            it.is_writable && self.ctx.type_of(it.pointer) == ty && !earlier.contains(&it.pointer)
        };
        let known = self.body.places.iter().rfind(fits).map(|it| it.pointer);
        known.filter(|_| self.chance(70)).unwrap_or_else(|| {
            let variable = self.variable(pointee, None);
            let value = self.expression(pointee, 1);
            self.perform(Op::Store, [variable, value]);
            self.body.places.push(Place::writable(variable));
            variable
        })
    }
}
