//! Calls.

use super::frame::LARGEST_OBJECT;
use super::passing::Values;
use super::{Entity, Lowering};
use crate::abi::{self, Argument, Passing, Plan, Rules, STACK_ALIGNMENT};
use crate::builder::{Access, Address};
use crate::shape::{Rvalue, Scalar, Shape, WIDEST_VECTOR};
use cranelift_codegen::ir::{self, InstBuilder, Value};
use gantry_intrinsics::Any;
use gantry_ir::{FunctionFlags, InstFlags, TRAP_UNREACHABLE};
use gantry_syntax::tree::{BodyFlags, Builtin, DeclFlags, ExprId, ExprKind, GlobalId};
use gantry_syntax::types::Signature;
use gantry_targets::Abi;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Direct(Entity<'a>),
    Pointer(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a, 'b> {
    pub target: Target<'a>,
    pub abi: Abi,
    pub arguments: &'b [(Rvalue, Shape)],
    /// How many of them do not match `...`.
    pub named: usize,
    pub result: Shape,
    pub flags: InstFlags,
    /// Where a result in memory should go: somewhere that the callee cannot otherwise see.
    pub home: Option<Address>,
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, expr: ExprId, home: Option<Address>) -> Rvalue {
        let ExprKind::Call { callee, arguments } = self.tree[expr].kind else { unreachable!("it is a call") };
        let signature = self.signature_of(callee);
        let function = self.tree.direct_callee(callee).filter(|&id| self.types.is_function(self.tree[id].ty));
        let declared = function.map_or(DeclFlags::empty(), |id| self.tree[id].flags);
        let pointer = function.is_none().then(|| self.single(callee));
        let mut flags = InstFlags::empty();
        let is_defined_here = function.is_some_and(|id| self.tree[id].body().is_some());
        flags.set(InstFlags::VARIADIC_CALL, signature.is_variadic || !(signature.has_prototype || is_defined_here));
        flags.set(InstFlags::RETURNS_TWICE, declared.contains(DeclFlags::RETURNS_TWICE));
        flags.set(InstFlags::UNTRACKED, signature.is_untracked);
        let mut arguments = &self.tree[arguments];
        if let [others @ .., last] = arguments
            && self.is_builtin(*last, Builtin::VaArgPack)
        {
            arguments = others;
            flags |= InstFlags::FORWARDS_ARGUMENTS;
        }
        self.lend_line(expr, arguments);
        let values = self.evaluate_arguments(arguments, signature.abi);

        let outer = (self.location, self.builder.position);
        self.locate(self.tree[expr].location);
        self.mark_call(expr);
        if let Some(intrinsic) = function.filter(|_| !is_defined_here).and_then(|id| self.tree.intrinsics.get(&id)) {
            let result = match intrinsic {
                Any::X86(intrinsic) => self.intrinsic_call(intrinsic, &values, self.shape_of(expr)),
                Any::Neon(intrinsic) => self.neon_call(intrinsic, &values, self.shape_of(expr)),
            };
            (self.location, self.builder.position) = outer;
            return result;
        }
        if let Some(id) = function {
            flags |= self.note_unwanted_call(id);
            self.check_features_for(&self.tree[id]);
            if self.checks.are_on() {
                self.check_arguments(expr, id, &values);
            }
        }
        let named = if signature.is_variadic { signature.parameters.len() } else { values.len() };
        let target = function.map(|id| Target::Direct(self.callee_entity(id, &values[named.min(values.len())..])));
        let target = target.or(pointer.map(Target::Pointer)).expect("a call is direct or through a pointer");
        let call =
            Call { target, abi: signature.abi, arguments: &values, named, result: self.shape_of(expr), flags, home };
        let result = match function {
            Some(id) => self.library_call(id, call).unwrap_or_else(|| self.emit_call(call)),
            None => self.traced_operation(super::Origin::Pointee(callee), |this| this.emit_call(call)),
        };
        if declared.contains(DeclFlags::NO_RETURN) {
            self.builder.trap(TRAP_UNREACHABLE);
        }
        (self.location, self.builder.position) = outer;
        result
    }

    fn signature_of(&self, callee: ExprId) -> &'a Signature {
        self.types.signature(self.tree[callee].ty).expect("checking makes a callee a pointer to a function")
    }

    fn callee_entity(&mut self, id: GlobalId, extra_arguments: &[(Rvalue, Shape)]) -> Entity<'a> {
        let callee = &self.tree[id];
        let has_inline_body = crate::module::has_private_inline_body(callee);
        let forwards = callee.flags.contains(DeclFlags::ALWAYS_INLINE)
            && callee.body().is_some_and(|body| body.flags.contains(BodyFlags::FORWARDS_ARGUMENTS));
        // Inlining moves the CLIF arguments to other positions, which is right only for those of one word each.
        let is_word = |(_, shape): &(Rvalue, Shape)| matches!(shape, Shape::Scalar(scalar) if scalar.size() <= 8);
        if extra_arguments.iter().all(is_word) || !forwards {
            return if has_inline_body { Entity::InlineBody(id) } else { Entity::Global(id) };
        }
        if !has_inline_body {
            self.error("'__builtin_va_arg_pack ()' can only forward scalars of up to 8 bytes");
        }
        Entity::Global(id)
    }

    fn is_builtin(&self, expr: ExprId, wanted: Builtin) -> bool {
        matches!(self.tree[expr].kind, ExprKind::Builtin { builtin, .. } if builtin == wanted)
    }

    fn evaluate_arguments(&mut self, arguments: &[ExprId], abi: Abi) -> SmallVec<[(Rvalue, Shape); 6]> {
        let mut values = SmallVec::from_elem((Rvalue::Void, Shape::Void), arguments.len());
        let is_backward = abi::convention(abi).evaluates_last_argument_first();
        for step in 0..arguments.len() {
            let index = if is_backward { arguments.len() - 1 - step } else { step };
            let argument = arguments[index];
            values[index] = (self.value(argument), self.shape_of(argument));
        }
        values
    }

    /// Whether a call's result can go straight to the place that it is assigned to.
    pub(super) fn can_receive_call(&self, place: ExprId, value: ExprId) -> bool {
        let (ExprKind::Local(_), ExprKind::Call { callee, .. }) = (self.tree[place].kind, self.tree[value].kind) else {
            return false;
        };
        matches!(self.shape_of(value), Shape::Aggregate(_))
            && self.tree[place].ty.qualifiers().is_empty()
            && !abi::may_return_through_memory(self.types, self.signature_of(callee))
    }

    /// Calls a function of the compiler's runtime library or of the C library.
    pub(super) fn call_runtime(&mut self, name: &'static str, arguments: &[(Value, Scalar)], result: Shape) -> Rvalue {
        self.call_runtime_flagged(name, arguments, result, InstFlags::empty())
    }

    pub(super) fn call_runtime_flagged(
        &mut self,
        name: &'static str,
        arguments: &[(Value, Scalar)],
        result: Shape,
        flags: InstFlags,
    ) -> Rvalue {
        let arguments: Vec<_> =
            arguments.iter().map(|&(value, of)| (Rvalue::Single(value), Shape::Scalar(of))).collect();
        let target = Target::Direct(Entity::RuntimeFunction(name));
        let (abi, named) = (self.unit.target.abi, arguments.len());
        self.emit_call(Call { target, abi, arguments: &arguments, named, result, flags, home: None })
    }

    /// The caller's vector registers decide, unless the callee is known to have others.
    fn plan_call(&mut self, call: &Call<'a, '_>) -> Plan {
        let shapes = call.arguments.iter().map(|argument| argument.1);
        let plan_with = |widest_vector| {
            Plan::new(self.types, Rules { abi: call.abi, widest_vector }, call.result, shapes.clone(), call.named)
        };
        if shapes.clone().chain([call.result]).all(|shape| shape.size(self.types) <= 16) {
            return plan_with(16);
        }
        let own = self.unit.widest_vector(self.function);
        let Target::Direct(Entity::Global(id) | Entity::InlineBody(id)) = call.target else { return plan_with(own) };
        let (callee, declared) = (&self.tree[id], self.unit.widest_vector(&self.tree[id]));
        let plan = plan_with(if callee.body().is_some() { declared } else { declared.max(own) });
        if plan.widest_piece() > own {
            let name = self.unit.symbol_name(callee).unwrap_or_default();
            let feature = if plan.widest_piece() > 32 { "avx512f" } else { "avx" };
            self.error(format!(
                "'{name}' takes or gives a vector in a register, so its caller needs '-m{feature}' too"
            ));
        }
        plan
    }

    pub(super) fn emit_call(&mut self, call: Call<'a, '_>) -> Rvalue {
        let plan = self.plan_call(&call);
        let mut flags = call.flags;
        call.arguments.iter().for_each(|&(_, shape)| self.check_fixed_size(shape));
        self.check_fixed_size(call.result);
        let mut values = Values::new();
        let home = match plan.result {
            Passing::Indirect => {
                let alignment = call.result.alignment(self.types);
                let home = call.home.filter(|&home| !self.builder.is_misaligned(home, alignment));
                let home = home.unwrap_or_else(|| self.temporary(call.result));
                values.push(self.builder.pointer(home));
                Some(home)
            }
            _ => call.home,
        };
        for (index, (&(value, shape), argument)) in call.arguments.iter().zip(&plan.arguments).enumerate() {
            let alignment = if matches!(argument.passing, Passing::Stack(_)) { shape.alignment(self.types) } else { 0 };
            if alignment > STACK_ALIGNMENT {
                flags |= InstFlags::ALIGNED_ARGUMENTS;
            }
            // The stack is aligned to no more, and `va_arg` would look for the argument where it is not.
            if index >= call.named && alignment > WIDEST_VECTOR {
                self.error("passing an argument that is aligned to more than 64 bytes through '...' is not supported");
            }
            self.pass_argument(value, shape, argument, &plan.signature, &mut values);
        }
        let inst = match call.target {
            Target::Direct(entity) => {
                let callee = self.import_function(entity, plan.signature);
                self.builder.ins().call(callee, &values)
            }
            Target::Pointer(pointer) => {
                let signature = self.builder.body.func.import_signature(plan.signature);
                self.builder.ins().call_indirect(signature, pointer, &values)
            }
        };
        let facts = self.builder.facts(inst);
        facts.flags = flags;
        facts.flags.set(InstFlags::X87_RESULT, plan.has_x87_result);
        if call.flags.contains(InstFlags::RETURNS_TWICE) {
            self.flags |= FunctionFlags::CALLS_RETURNS_TWICE;
        }
        match (&plan.result, home) {
            (Passing::Pieces(pieces), _) => {
                let results = Values::from_slice(self.builder.results(inst));
                self.assemble(&results, call.result, pieces, home)
            }
            (_, home) => home.map_or(Rvalue::Void, |home| self.load(home, call.result, Access::default())),
        }
    }

    /// Appends the argument's values, after those of any fillers before it.
    fn pass_argument(
        &mut self,
        value: Rvalue,
        shape: Shape,
        argument: &Argument,
        signature: &ir::Signature,
        values: &mut Values,
    ) {
        let size = shape.size(self.types);
        let address = match (&argument.passing, value) {
            (Passing::Pieces(pieces), _) => {
                let fillers = &signature.params[values.len()..argument.first];
                values.extend(fillers.iter().map(|filler| self.builder.constant(filler.value_type, 0)));
                return self.split(value, shape, pieces, values);
            }
            (Passing::Stack(_), Rvalue::Memory(address)) if size.is_multiple_of(8) && size <= LARGEST_OBJECT => address,
            _ => {
                // The stack takes whole words, which may be more than can be read where the value is.
                let alignment = shape.alignment(self.types).max(STACK_ALIGNMENT);
                let copy = self.temporary_bytes(size.next_multiple_of(8), alignment);
                self.store(value, copy, shape, Access::default());
                copy
            }
        };
        // A filler here is copied to the stack too, so it needs something to read.
        values.resize(argument.first + 1, self.builder.pointer(address));
    }
}
