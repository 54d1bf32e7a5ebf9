//! An intrinsic's machine instruction, as an `asm` statement.

use super::{Lowering, Use, Values, register_type};
use cranelift_codegen::ir::types::{F32, F64, I8X16};
use cranelift_codegen::ir::{self, Value};
use gantry_intrinsics::neon::{Instruction, Lane, Operand, Seat, Type};
use gantry_ir::{AsmOperand, AsmRole, InlineAsm};

impl Lowering<'_> {
    pub(super) fn neon_instruction(&mut self, instruction: &Instruction, site: Use) -> Values {
        let mut asm = InlineAsm::default();
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        for operand in &instruction.operands {
            if let Some((parameter, member)) = operand.input {
                let value = site.arguments[parameter][member];
                let ty = carrier(self.builder.type_of(value), &operand.seat);
                arguments.push(self.builder.recast(ty, value, false));
            }
            if operand.is_output {
                results.push(carrier(register_type(&site.intrinsic.result), &operand.seat));
            }
            asm.operands.push(describe(operand, site));
        }
        asm.template = self.template(instruction, &arguments);
        let mut lanes = site.intrinsic.parameters.iter().chain([&site.intrinsic.result]).filter_map(Type::lane);
        asm.is_volatile = self.builder.accesses_environment && lanes.any(Lane::is_float);
        let call = self.call_asm(asm, &arguments, &results);
        Values::from_slice(self.builder.results(call))
    }

    fn template(&self, instruction: &Instruction, arguments: &[Value]) -> String {
        let Instruction { mnemonic, text, operands, .. } = instruction;
        let (Some(other), Some(Operand { seat: Seat::Immediate(range), .. }), Some(&last)) =
            (&instruction.at_limit, operands.last(), arguments.last())
        else {
            return format!("{mnemonic} {text}");
        };
        let (number, limit) = (operands.len() - 1, range.end());
        match self.builder.known(last) {
            Some(known) if known == u128::from(*limit) => format!("{other} {text}"),
            Some(_) => format!("{mnemonic} {text}"),
            None => format!(".if %{number} == {limit}\n{other} {text}\n.else\n{mnemonic} {text}\n.endif"),
        }
    }
}

/// Moving an integer to a vector register here lets passes cancel that against a move the other way.
fn carrier(ty: ir::Type, seat: &Seat) -> ir::Type {
    match (seat, ty.bits()) {
        (Seat::General | Seat::Memory | Seat::Immediate(_), _) => ty,
        _ if !ty.is_int() => ty,
        (_, ..=32) => F32,
        (_, 64) => F64,
        _ => I8X16,
    }
}

fn describe(operand: &Operand, site: Use) -> AsmOperand {
    let role = match (&operand.seat, operand.input, operand.is_output) {
        (Seat::Memory, ..) if site.intrinsic.result == Type::Void => AsmRole::MemoryOutput,
        (Seat::Memory, ..) => AsmRole::MemoryInput,
        (_, None, _) => AsmRole::Output,
        (_, Some(_), true) => AsmRole::InOut,
        (_, Some(_), false) => AsmRole::Input,
    };
    let read = operand.input.filter(|_| !operand.is_output);
    let ty = read.map_or(&site.intrinsic.result, |(parameter, _)| &site.intrinsic.parameters[parameter]);
    let constraint = match &operand.seat {
        Seat::Immediate(range) => return AsmOperand::immediate(site.written, range),
        Seat::General => "r",
        Seat::Vector => "w",
        Seat::LowVector => "x",
        Seat::Next => "Un",
        Seat::Half => "Uh",
        Seat::Memory => "m",
    };
    AsmOperand { role, constraint: constraint.to_owned(), name: String::new(), size: register_type(ty).bytes() }
}
