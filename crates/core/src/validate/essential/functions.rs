//! Functions, their blocks, and the rule that each instruction in them gets.

use crate::grammar::{AddressingModel, Class};
use crate::operand::FUNCTION_TYPE;
use crate::validate::facts::{Fact, Kind, Shape, Site, Traits};
use crate::validate::stages::Limit;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, ExtSet, Id, Inst, Op, Section, StorageClass, Type};

/// What may still come at this point of a block.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    Variables,
    Phis,
    Over,
}

impl<'a> Sweep<'a> {
    pub(crate) fn functions(&mut self) -> Check {
        let mut has_definitions = false;
        for inst in self.ctx.section(Section::Functions) {
            self.check(inst, |this, it| match it.op {
                Op::Function => {
                    let is_defined = this.function(it)?;
                    require!(
                        is_defined || !has_definitions,
                        "declarations must precede definitions"
                    );
                    has_definitions |= is_defined;
                    Ok(())
                }
                _ => this.outside_block(it),
            })?;
        }
        Ok(())
    }

    /// An instruction between functions, or between the blocks of one.
    fn outside_block(&mut self, it: &Current<'a>) -> Check {
        match it.op {
            Op::Line | Op::NoLine => self.line(it),
            // The bodies of graphs stand among the functions, and are not checked.
            op if self.features.has(Capability::GraphARM)
                && self.site == Site::MODULE
                && op != Op::Label =>
            {
                self.define(it)
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                self.extended(it).map(|()| self.conform_extended(it))
            }
            op => reject!("{op} cannot stand here, outside of a block"),
        }
    }

    /// Checks a whole function, and returns whether it has a body.
    fn function(&mut self, it: &Current<'a>) -> Check<bool> {
        let [_control, signature] = it.ids();
        self.enabled(it)?;
        self.expect_defined(signature)?;
        let Type::Function { returns, parameters } = self.ctx.ty(signature) else {
            reject!("{signature} is not a function type");
        };
        it.expect_result_type(returns)?;
        let traits = Traits::NOT_A_VALUE;
        let fact =
            Fact { ty: Id::NONE, site: Site::MODULE, shape: Shape::OTHER, traits, op: it.op };
        self.record(it, fact)?;
        if self.has(returns, Traits::LOGICAL_POINTER) {
            self.logical_pointers(it)?;
        }
        self.usage.begin_function(it.result);
        self.begin_flow(it.result, returns)?;

        let mut parameters = each_id(parameters);
        let (mut blocks, mut is_ended) = (0, false);
        for inst in self.ctx.insts(it.result) {
            self.check(inst, |this, it| match it.op {
                Op::FunctionParameter => {
                    let ty = parameters.next().filter(|_| blocks == 0);
                    let Some(ty) = ty else { reject!("the function's type has no such parameter") };
                    it.expect_result_type(ty)?;
                    this.define(it)
                }
                Op::Label => {
                    blocks += 1;
                    this.block(it.result, if blocks == 1 { Head::Variables } else { Head::Phis })
                }
                Op::FunctionEnd => {
                    is_ended = true;
                    Ok(())
                }
                _ => this.outside_block(it),
            })?;
        }
        require!(is_ended, "the function has no OpFunctionEnd");
        self.end_flow()?;
        self.usage.end_function();
        if blocks == 0 {
            self.declared.bodiless_functions.push(it.result);
        }
        Ok(blocks > 0)
    }

    fn block(&mut self, label: Id, mut head: Head) -> Check {
        self.site = self.fact(label).site;
        for inst in self.ctx.insts(label) {
            self.check_and_go_on(inst, |this, it| {
                if head != Head::Over || it.op == Op::Phi || it.op.is_variable() {
                    head = this.head_after(head, it)?;
                }
                this.instruction(it)
            })?;
        }
        Ok(())
    }

    fn head_after(&self, head: Head, it: &Current<'a>) -> Check<Head> {
        match it.op {
            Op::Phi => require!(head == Head::Phis, "phis must begin a block other than the first"),
            Op::Variable | Op::UntypedVariableKHR => {
                require!(
                    head == Head::Variables,
                    "variables must begin the function's first block"
                );
            }
            Op::Line | Op::NoLine => {}
            _ => {
                let set = self.ctx.ext_inst(it.inst).map(|it| it.set);
                if !matches!(set, Some(ExtSet::DebugInfo | ExtSet::OpenClDebugInfo)) {
                    return Ok(Head::Over);
                }
            }
        }
        Ok(head)
    }

    /// An instruction in a block.
    #[inline(always)]
    fn instruction(&mut self, it: &Current<'a>) -> Check {
        self.enabled(it)?;
        // These have operands that are not values, or that need not dominate them.
        let traits = match it.op {
            Op::Phi => return self.begin_phi(it),
            Op::Branch => return Ok(()),
            Op::SelectionMerge => return self.merge(it),
            Op::LoopMerge => return self.merge(it).map(|()| self.conform_branch(it)),
            Op::BranchConditional | Op::Switch => {
                return self.conditional_branch(it).map(|()| self.conform_branch(it));
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                return self.extended(it).map(|()| self.conform_extended(it));
            }
            Op::Line => return self.line(it),
            Op::FunctionCall => self.call(it)?,
            _ => self.defined_operands(it)?,
        };
        self.define(it)?;
        let traits = traits | self.fact(it.ty).traits;
        match it.op {
            Op::Load => self.load(it).map(|pointer| self.conform_access(it, pointer)),
            Op::Store => self.store(it).map(|pointer| self.conform_access(it, pointer)),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.access_chain(it).map(|()| self.conform_chain(it))
            }
            Op::Variable if it.operands.len() == 1 => {
                self.variable(it).map(|()| self.conform_variable(it))
            }
            _ => {
                if traits.contains(Traits::LOGICAL_POINTER) {
                    self.logical_pointers(it)?;
                }
                self.operation(it, traits.contains(Traits::EXOTIC))
                    .map(|()| self.conform(it, traits))
            }
        }
    }

    pub(crate) fn operation(&mut self, it: &Current<'a>, is_exotic: bool) -> Check {
        let class = it.op.class();
        match class {
            Class::Arithmetic | Class::Bit | Class::Relational | Class::Conversion if is_exotic => {
                Ok(())
            }
            Class::Arithmetic => self.arithmetic(it),
            Class::Bit => self.bitwise(it),
            Class::Relational => self.relational(it),
            Class::Conversion => self.conversion(it),
            Class::Composite => self.composite(it, is_exotic),
            Class::Image => self.image(it),
            Class::Atomic => self.atomic(it),
            Class::NonUniform => self.non_uniform(it),
            Class::Derivative => {
                self.usage.limit(Limit::DERIVATIVES, it.inst);
                it.expect_result(Kind::Float)?;
                self.expect_type(it.ids::<1>()[0], it.ty)
            }
            // Front ends put it where it is used.
            _ if it.op == Op::ConstantPipeStorage => Ok(()),
            Class::Type | Class::Constant | Class::SpecConstant | Class::Annotation => {
                reject!("{} cannot be in a function", it.op)
            }
            _ => self.other_operation(it),
        }
    }

    fn other_operation(&mut self, it: &Current<'a>) -> Check {
        let returns = self.flow.returns;
        match it.op {
            Op::Return => {
                require!(self.op_of(returns) == Op::TypeVoid, "the function must return a value")
            }
            Op::ReturnValue => {
                require!(self.op_of(returns) != Op::TypeVoid, "the function returns no value");
                self.expect_type(it.ids::<1>()[0], returns)?;
            }
            Op::Undef => self.undef(it)?,
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => {
                self.usage.limit(Limit::FRAGMENT, it.inst);
            }
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                self.usage.limit(Limit::GEOMETRY, it.inst);
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(it)?,
            op => {
                require!(Section::of(op) == Section::Globals, "{op} cannot be in a function");
                self.other_memory_operation(it)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, it: &Current<'a>) -> Check<Traits> {
        let ([callee], arguments) = (it.ids(), &it.operands[1..]);
        let function: Option<Inst> = self.ctx.def_if(callee, Op::Function);
        let signature =
            function.map(|function| self.ctx.ty(self.ctx.id_at(function, FUNCTION_TYPE)));
        let Some(Type::Function { returns, parameters }) = signature else {
            reject!("{callee} is not a function");
        };
        self.usage.note_use(callee, it.inst);
        it.expect_result_type(returns)?;
        require!(
            arguments.len() == parameters.len(),
            "{callee} takes {} argument(s)",
            parameters.len()
        );
        for (argument, ty) in each_id(arguments).zip(each_id(parameters)) {
            let traits = self.operand(it, argument)?;
            if !(self.options.before_hlsl_legalization && self.points_to_like(argument, ty)) {
                self.expect_type(argument, ty)?;
            }
            if traits.contains(Traits::LOGICAL_POINTER) {
                self.pointer_argument(argument)?;
            }
        }
        Ok(Traits::empty())
    }

    fn points_to_like(&self, argument: Id, parameter_type: Id) -> bool {
        let Type::Pointer { pointee, .. } = self.ctx.ty(parameter_type) else { return false };
        self.match_logically(self.ctx.pointee_of(argument), pointee)
    }

    fn pointer_argument(&self, argument: Id) -> Check {
        if self.features.addressing != AddressingModel::Logical {
            return Ok(());
        }
        let class = self.pointer(argument)?.class;
        if class == StorageClass::UniformConstant || self.features.allows_variable_pointer(class) {
            return Ok(());
        }
        require!(
            matches!(
                class,
                StorageClass::Function
                    | StorageClass::Private
                    | StorageClass::Workgroup
                    | StorageClass::AtomicCounter
                    | StorageClass::TileImageEXT
                    | StorageClass::TileAttachmentQCOM
            ),
            "{argument} points into {class}, so it cannot be an argument"
        );
        let op = self.op_of(argument);
        require!(
            op.is_variable() || op == Op::FunctionParameter,
            "the pointer argument {argument} must be a variable or a parameter"
        );
        Ok(())
    }
}
