//! Functions and calls. A function calls only earlier ones, so there is no recursion.

use super::Generator;
use super::blocks::Edge;
use super::features::{Feature, Stage};
use super::lanes::MAX_LANES;
use super::loops::Counter;
use super::places::Place;
use super::pointers::Grid;
use spirv_opt_core::grammar::{FunctionParameterAttribute, LinkageType};
use spirv_opt_core::{At, Capability, Decoration, Id, Op, Section, StorageClass, Type, words};

/// About the most statements that one run of a function may execute.
const MAX_COST: u32 = 600;

/// A finished function.
#[derive(Clone)]
pub(super) struct Callee {
    function: Id,
    returns: Id,
    parameters: Vec<Id>,
    /// Whether two of its pointers may be the same.
    allows_aliasing: bool,
    cost: u32,
}

/// The function being made.
#[derive(Default)]
pub(super) struct Body {
    pub(super) function: Id,
    pub(super) entry: Id,
    pub(super) is_entry_point: bool,
    /// A kernel's first parameters, which it passes on in every call.
    pub(super) buffers: Vec<Id>,
    /// The number of the invocation, if there are several.
    pub(super) lane: Option<Id>,
    pub(super) grids: Vec<Grid>,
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
    /// Whether this is inside a construct that cannot be left, such as a continue construct.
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
        let parameters: Vec<Id> = (0..self.rng.u32(0..4)).map(|_| self.parameter_type()).collect();
        // None, Inline or DontInline.
        let control = self.pick(&[0, 0, 0, 0, 1, 2]);
        let function = self.begin_function(returns, &parameters, control);
        self.ctx.set_name(function, &format!("f{}", self.callees.len()));
        let allows_aliasing = self.has(Feature::Aliasing) && self.chance(70);
        for parameter in
            self.ctx.parameters(function).skip(self.body.buffers.len()).collect::<Vec<_>>()
        {
            self.qualify_parameter(parameter, allows_aliasing);
        }
        if self.has(Feature::Linkage) {
            self.link_function(function);
        }
        self.finish_function(self.style.statements / 2 + 1);
        let cost = self.body.cost;
        self.callees.push(Callee { function, returns, parameters, allows_aliasing, cost });
    }

    fn parameter_type(&mut self) -> Id {
        let is_word =
            (self.has(Feature::Pointers) || self.has(Feature::Aliasing)) && self.chance(60);
        let ty = if is_word { self.types.uint } else { self.any_type() };
        let class = match self.has(Feature::Pointers) && is_word && self.chance(70) {
            true if self.is_kernel() && self.rng.bool() => {
                self.ctx.add_capability(Capability::GenericPointer);
                StorageClass::Generic
            }
            true => self.buffer_class(),
            false if is_word || self.rng.bool() => StorageClass::Function,
            false => return ty,
        };
        self.ctx.pointer_type(class, ty)
    }

    fn qualify_parameter(&mut self, parameter: Id, allows_aliasing: bool) {
        let Some(class) = self.ctx.storage_class_of(parameter) else { return };
        let is_local = class == StorageClass::Function;
        if self.is_kernel() {
            if self.has(Feature::Pointers) && class != self.buffer_class() && self.rng.bool() {
                let by_value = words![FunctionParameterAttribute::ByVal];
                self.ctx.decorate(parameter, Decoration::FuncParamAttr, &by_value);
            }
        } else if !is_local {
            self.mark_aliased(&[&self.globals.scratch[..], &[parameter]].concat());
        } else if allows_aliasing {
            self.mark_aliased(&[parameter]);
        }
        if !is_local && let Some(volatility) = self.volatility() {
            self.ctx.decorate(parameter, volatility, &[]);
        }
    }

    /// Declares a function of another module, from a word to a word.
    pub(super) fn imported_function(&mut self) {
        let uint = self.types.uint;
        let function = self.declare_function(uint, &[uint], 0);
        self.ctx.insert(At::End(function), Op::FunctionEnd, [0u32; 0]);
        self.link(function, LinkageType::Import);
        let parameters = vec![uint];
        self.callees.push(Callee {
            function,
            returns: uint,
            parameters,
            allows_aliasing: false,
            cost: 0,
        });
    }

    pub(super) fn main_function(&mut self) -> Id {
        let void = self.ctx.void_type();
        let function = self.begin_function(void, &[], 0);
        self.body.is_entry_point = true;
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

    /// Declares a function and its parameters, and makes it the current one.
    fn declare_function(&mut self, returns: Id, parameters: &[Id], control: u32) -> Id {
        let signature = [&[returns], &self.buffer_parameter_types()[..], parameters].concat();
        let signature: Vec<u32> = signature.into_iter().map(Id::get).collect();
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
        self.receive_buffers();
        for &ty in parameters {
            let parameter = self.ctx.emit(At::End(function), Op::FunctionParameter, ty, [0u32; 0]);
            match self.ctx.ty(ty) {
                Type::Pointer { .. } => self.body.places.push(Place::writable(parameter)),
                _ => self.body.values.push(parameter),
            }
        }
        function
    }

    fn begin_function(&mut self, returns: Id, parameters: &[Id], control: u32) -> Id {
        let function = self.declare_function(returns, parameters, control);
        self.describe_function();
        self.start(self.body.entry);
        self.body.lane = self.globals.lane.map(|input| {
            let lane = self.load(input);
            self.apply(Op::UMod, lane, MAX_LANES.into())
        });
        self.body.values.extend(self.body.lane);
        if self.has(Feature::Addresses) {
            self.body.grids = self.find_grids();
        }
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
            match self.style.stage {
                Stage::Geometry if self.body.is_entry_point => self.emit_vertex(),
                Stage::RayGeneration if self.body.is_entry_point => self.trace_ray(),
                _ => {}
            }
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
        let mut operands = [&[callee.function], &self.body.buffers[..]].concat();
        for parameter in callee.parameters {
            let argument = match self.ctx.ty(parameter) {
                Type::Pointer { class: StorageClass::Function, pointee } => {
                    let earlier = (!callee.allows_aliasing).then_some(&operands[..]);
                    self.local_argument(pointee, earlier)
                }
                Type::Pointer { class: StorageClass::Generic, pointee } => {
                    let pointer = match self.rng.bool() {
                        true => self.local_argument(pointee, None),
                        false => self.scratch_word(true, 0),
                    };
                    self.emit(Op::PtrCastToGeneric, parameter, [pointer])
                }
                Type::Pointer { .. } => self.scratch_word(true, 0),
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

    /// A whole variable. If `earlier` arguments are given, it can be the same as none of them.
    fn local_argument(&mut self, pointee: Id, earlier: Option<&[Id]>) -> Id {
        let ty = self.ctx.pointer_type(StorageClass::Function, pointee);
        let is_apart = |pointer: Id, earlier: &[Id]| {
            !earlier.contains(&pointer) && !self.ctx.has_decoration(pointer, Decoration::Aliased)
        };
        let fits = |it: &&Place| {
            it.is_writable
                && self.ctx.type_of(it.pointer) == ty
                && earlier.is_none_or(|earlier| is_apart(it.pointer, earlier))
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
