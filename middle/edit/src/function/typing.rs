//! What makes an operation and its operands an instruction, and the types of its results.

use super::{Func, POINTER, vector_typing};
use crate::Checked;
use cranelift_codegen::ir::instructions::{InstructionFormat as Format, ResolvedConstraint};
use cranelift_codegen::ir::{self as clif, types};
use gantry_ir::AsmRole;
use gantry_ir::numbers::{Code, type_name};
use gantry_plugin_abi::*;
use smallvec::SmallVec;

pub type Types = SmallVec<[Type; 8]>;

impl Func {
    /// The operation in its canonical form, and the types of its results. Symbols are left to the caller to check.
    pub fn resolve(&self, op: Op, args: &[Value], edge_count: usize) -> Checked<(Op, Types)> {
        let opcode = op.opcode.checked()?;
        let resolved = || {
            let edges_fit = match op.opcode {
                Opcode::Jump => edge_count == 1,
                Opcode::Brif => edge_count == 2,
                Opcode::BrTable => edge_count >= 1,
                _ => edge_count == 0,
            };
            require!(edges_fit, "it cannot have {edge_count} edges");
            let results = match op.signature() {
                Some(signature) => self.call_results(op, signature, args)?,
                None if op.opcode == Opcode::Return => Types::new(),
                None => self.fixed_results(op, opcode, args)?,
            };
            let ty = results.first().copied().unwrap_or_default();
            Ok((self.canonical(Op { ty, ..op }, opcode.format(), args)?, results))
        };
        resolved().map_err(|reason: String| format!("invalid {opcode}: {reason}"))
    }

    /// The type that CLIF writes after the opcode's dot, or infers.
    pub(super) fn controlling_type(&self, op: Op, opcode: clif::Opcode, args: &[Value]) -> Type {
        match opcode.format() {
            Format::AtomicCas => self.ty(args[2]),
            Format::AtomicRmw => self.ty(args[1]),
            format if opcode.constraints().use_typevar_operand() => {
                self.ty(args[usize::from(format == Format::Ternary)])
            }
            Format::StackAddr | Format::UnaryGlobalValue | Format::NullAry if op.ty == Type::Void => POINTER,
            _ => op.ty,
        }
    }

    fn fixed_results(&self, op: Op, opcode: clif::Opcode, args: &[Value]) -> Checked<Types> {
        let constraints = opcode.constraints();
        let count = constraints.num_fixed_value_arguments();
        require!(args.len() == count, "it takes {count} arguments, not {}", args.len());
        let mut controlling = types::INVALID;
        if let Some(allowed) = constraints.ctrl_typeset() {
            let ty = self.controlling_type(op, opcode, args);
            require!(ty != Type::Void, "it needs the type of its result");
            controlling = ty.checked()?;
            require!(allowed.contains(controlling), "it does not work on {controlling}");
        }
        for (index, &arg) in args.iter().enumerate() {
            let ty = self.ty(arg).inner();
            match constraints.value_argument_constraint(index, controlling) {
                ResolvedConstraint::Bound(wanted) => {
                    require!(ty == wanted, "{arg} has type {ty}, where {wanted} is needed")
                }
                ResolvedConstraint::Free(allowed) => require!(allowed.contains(ty), "{arg} cannot have type {ty} here"),
            }
        }
        let result = |index| {
            let ty = constraints.result_type(index, controlling);
            Type::from_inner(ty).ok_or_else(|| format!("Gantry has no type {ty}"))
        };
        (0..constraints.num_fixed_results()).map(result).collect()
    }

    fn call_results(&self, op: Op, signature: Signature, mut args: &[Value]) -> Checked<Types> {
        self.check_signature(signature)?;
        let (_, params, results) = self.signature(signature);
        if op.callee().is_none() {
            let (&pointer, rest) = args.split_first().ok_or("it needs the pointer to call")?;
            self.check_type(pointer, POINTER)?;
            args = rest;
        }
        require!(args.len() == params.len(), "its signature takes {} arguments, not {}", params.len(), args.len());
        args.iter().zip(params).try_for_each(|(&arg, param)| self.check_type(arg, param.ty))?;
        let results: Types = results.iter().map(|result| result.ty).collect();
        match op.callee() {
            Some(Callee::Intrinsic(intrinsic)) => check_intrinsic(intrinsic, params, &results)?,
            Some(Callee::Asm(asm)) => check_asm(self.check_asm(asm)?, params.len(), results.len())?,
            _ => {}
        }
        Ok(if op.opcode.is_terminator() { Types::new() } else { results })
    }

    /// Checks the fields that the format uses, and clears the others.
    fn canonical(&self, op: Op, format: Format, args: &[Value]) -> Checked<Op> {
        let bare = Op::typed(op.opcode, op.ty);
        let (with_code, with_entity) = (Op { code: op.code, ..bare }, Op { entity: op.entity, ..bare });
        let offset = || i32::try_from(op.imm).map(i64::from).map_err(|_| format!("the offset {} is too large", op.imm));
        Ok(match format {
            Format::UnaryImm => Op::iconst(op.ty, op.imm),
            Format::UnaryIeee16 | Format::UnaryIeee32 | Format::UnaryIeee64 => {
                Op { imm: op.ty.zero_extend(op.imm) as i64, ..bare }
            }
            Format::UnaryConst | Format::Shuffle => {
                self.check_constant(Constant(op.entity.saturating_add(op.constant_count() - 1)))?;
                with_entity
            }
            Format::UnaryGlobalValue => Op { imm: op.imm, ..with_entity },
            Format::StackAddr => Op { imm: self.check_slot(Slot(op.entity)).and_then(|()| offset())?, ..with_entity },
            Format::IntCompare => op.int_cc().checked().map(|_| with_code)?,
            Format::FloatCompare => op.float_cc().checked().map(|_| with_code)?,
            Format::Load | Format::Store => Op { imm: op.mem_flags().checked().and_then(|_| offset())?, ..with_code },
            Format::LoadNoOffset | Format::StoreNoOffset | Format::AtomicCas | Format::AtomicRmw => {
                require!(op.imm == 0, "it has no offset");
                op.mem_flags().checked()?;
                if format != Format::AtomicRmw {
                    return Ok(with_code);
                }
                AtomicOp(op.entity.try_into().unwrap_or(u8::MAX)).checked().map(|_| op)?
            }
            Format::BinaryImm8 | Format::TernaryImm8 => {
                require!(u32::from(op.code) < self.ty(args[0]).lanes(), "{} has no lane {}", args[0], op.code);
                with_code
            }
            Format::Trap | Format::CondTrap | Format::IntAddTrap => {
                require!(op.code != 0, "it needs a trap code");
                with_code
            }
            Format::Call => {
                require!(CalleeKind(op.code).name().is_some(), "{:?} is not a kind of callee", CalleeKind(op.code));
                Op { imm: (op.imm as u32).into(), ..op }
            }
            Format::CallIndirect => Op { imm: (op.imm as u32).into(), ..bare },
            _ => bare,
        })
    }
}

fn check_intrinsic(intrinsic: Intrinsic, params: &[Parameter], results: &[Type]) -> Checked {
    use Intrinsic as I;
    const X87: Type = Type::F128;
    // Only code generation knows the forms that an instruction has.
    if let Some(instruction) = gantry_ir::Instruction::from_number(intrinsic.0) {
        let fits = results.len() <= 1 && params.len() > intrinsic.immediate_count();
        require!(fits, "the instruction {instruction} does not have these operands and results");
        return Ok(());
    }
    let name = intrinsic.checked()?.name();
    if intrinsic.is_vector() {
        let (params, result): (Types, _) = (params.iter().map(|param| param.ty).collect(), results.first());
        let fits = results.len() <= 1 && vector_typing::fits(intrinsic, &params, result.copied().unwrap_or_default());
        require!(fits, "gantry.{name} does not work on these types");
        return Ok(());
    }
    let (wanted, result): (&[Type], Type) = match intrinsic {
        I::Memcpy | I::Memmove => (&[POINTER; 3], Type::Void),
        I::Memset => (&[POINTER, Type::I32, POINTER], Type::Void),
        I::VaStart | I::StackRestore | I::LifetimeStart | I::LifetimeEnd | I::Label => (&[POINTER], Type::Void),
        I::Alloca => (&[POINTER; 2], POINTER),
        I::ScopeStart => (&[], Type::Void),
        I::StackSave => (&[], POINTER),
        I::ConstantP => (&[params.first().map_or(POINTER, |param| param.ty)], Type::I32),
        I::ObjectSize => (&[POINTER, Type::I32], POINTER),
        I::VaArgPackLen => (&[], Type::I32),
        I::Prefetch => (&[POINTER, Type::I32, Type::I32], Type::Void),
        I::X87Add | I::X87Sub | I::X87Mul | I::X87Div => (&[X87; 2], X87),
        I::X87Neg | I::X87Abs | I::X87Sqrt => (&[X87], X87),
        I::X87Compare | I::X87CompareSignaling => (&[X87; 2], Type::I32),
        I::X87ToI32 => (&[X87], Type::I32),
        I::LabelIndex => (&[POINTER; 2], Type::I32),
        I::X87FromF32 => (&[Type::F32], X87),
        I::X87FromF64 => (&[Type::F64], X87),
        I::X87FromI64 | I::X87FromU64 => (&[Type::I64], X87),
        I::X87ToF32 => (&[X87], Type::F32),
        I::X87ToF64 => (&[X87], Type::F64),
        I::X87ToI64 | I::X87ToU64 => (&[X87], Type::I64),
        _ => return Ok(()),
    };
    let fits = params.iter().map(|param| &param.ty).eq(wanted)
        && results == (result != Type::Void).then_some(result).as_slice();
    let list = || wanted.iter().map(|&ty| type_name(ty).to_string()).collect::<Vec<_>>().join(", ");
    require!(fits, "gantry.{name} takes ({}) and gives {}", list(), type_name(result));
    Ok(())
}

fn check_asm(asm: &gantry_ir::InlineAsm, args: usize, results: usize) -> Checked {
    let count = |counts: fn(AsmRole) -> bool| asm.operands.iter().filter(|operand| counts(operand.role)).count();
    let inputs = count(|role| role != AsmRole::Output);
    let outputs = count(|role| matches!(role, AsmRole::Output | AsmRole::InOut)) + usize::from(!asm.labels.is_empty());
    require!(
        (args, results) == (inputs, outputs),
        "the assembly statement has {inputs} arguments and {outputs} results"
    );
    Ok(())
}
