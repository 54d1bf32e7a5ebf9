//! The IR's machine instructions, which intrinsics become, as operations.

mod arguments;
mod encoding;

use super::Disguiser;
use super::operation::Operation;
use crate::x86_64::decode;
use crate::x86_64::inst::{Address, Inst, Op, Operand};
use crate::x86_64::registers::{Class, Reg};
use arguments::{CURRENT_ROUNDING, Given};
use cranelift_codegen::ir::{Type, types};
use encoding::{Destination, Encoding, Request, Shape};
use gantry_ir::{Instruction, Modifiers};
use iced_x86::{ConditionCode, RoundingControl};
use smallvec::SmallVec;

/// `_MM_FROUND_NO_EXC`
const NO_EXCEPTIONS: i64 = 8;

const CONDITIONS: [(Modifiers, ConditionCode); 5] = [
    (Modifiers::E, ConditionCode::e),
    (Modifiers::B, ConditionCode::b),
    (Modifiers::A, ConditionCode::a),
    (Modifiers::O, ConditionCode::o),
    (Modifiers::S, ConditionCode::s),
];

impl Disguiser<'_> {
    pub(super) fn machine_instruction(&mut self, instruction: Instruction) -> Result<bool, String> {
        let arguments = arguments::sort(&self.editor, instruction)?;
        let result = self.editor.dfg().inst_results(self.editor.inst).first().map(|&value| self.editor.type_of(value));
        let condition = CONDITIONS.iter().find(|&&(modifier, _)| instruction.has(modifier)).map(|pair| pair.1);
        let shapes: SmallVec<[Shape; 6]> = arguments.operands.iter().map(|&given| self.shape_given(given)).collect();
        let request = Request {
            instruction,
            operands: &shapes,
            result: result.filter(|_| condition.is_none()).map(shape_of),
            has_rounding: arguments.rounding != CURRENT_ROUNDING,
        };
        let encoding = encoding::choose(&request, self.subject.features)?;

        let mut operation = Operation::default();
        let mut inst = self.place_operands(&mut operation, &encoding, &arguments.operands, result);
        if let Some(mask) = arguments.mask {
            inst = inst.masked(operation.operand(mask, Class::Mask), instruction.has(Modifiers::MASKZ));
        }
        let is_given = encoding.destination == Destination::Changed;
        if (is_given || encoding.destination == Destination::Added) && inst.role(0).reads() != is_given {
            return Err(format!("the instruction '{instruction}' does not have these operands"));
        }
        operation.push(with_rounding(inst, &encoding, arguments.rounding)?);
        if let Some(condition) = condition {
            let truth = operation.result(types::I8);
            operation.push(Inst::new(Op::Set(condition), 1, truth, Operand::None));
        }
        let mut results = self.perform(operation);
        if let (Some(_), Some(ty)) = (condition, result) {
            results[0] = self.editor.resize(ty, results[0], false);
        }
        Ok(self.editor.replace(&results[..result.iter().len()]))
    }

    fn shape_given(&self, given: Given) -> Shape {
        match given {
            Given::Register(value) => shape_of(self.editor.type_of(value)),
            Given::Memory(_) => Shape::Memory,
            Given::Indexed { indices, .. } => Shape::Indexed(self.editor.type_of(indices).bytes() as u8),
            Given::Immediate(_) => Shape::Immediate,
        }
    }

    fn place_operands(
        &mut self,
        operation: &mut Operation,
        encoding: &Encoding,
        given: &[Given],
        result: Option<Type>,
    ) -> Inst {
        let mut given: SmallVec<[Given; 6]> = given.into();
        let end = given.len() - usize::from(matches!(given.last(), Some(Given::Immediate(_))));
        for (operand, &reg) in given.drain(end - encoding.implied.len()..end).zip(encoding.implied) {
            if let Given::Register(value) = operand {
                operation.operand_in(value, reg);
            }
        }

        // A gather faults if any two of its vectors share a register.
        let is_indexed = given.iter().any(|operand| matches!(operand, Given::Indexed { .. }));
        let mut distinct = (0..).map(Reg::xmm);
        let mut new_register = |operation: &mut Operation, class| match class {
            Class::Vector if is_indexed && result.is_some() => distinct.next().expect("there is no last one"),
            _ => operation.temporary(class),
        };
        let mut classes = encoding.classes.iter().map(|class| class.unwrap_or(Class::General));
        let mut operands: SmallVec<[Operand; 4]> = SmallVec::new();
        match (encoding.destination, result) {
            (Destination::Implied(reg), Some(ty)) => operation.result_in(ty, reg),
            (Destination::Added | Destination::Changed, Some(ty)) => {
                let class = classes.next().expect("the destination is an operand");
                let reg = new_register(operation, class);
                operation.result_in(ty, reg);
                operands.push(reg.into());
                if encoding.destination == Destination::Changed
                    && let Given::Register(value) = given.remove(0)
                {
                    operation.operand_in(value, reg);
                }
            }
            _ => {}
        }

        let (mut address, mut immediate) = (Address::NONE, 0);
        for (operand, class) in given.into_iter().zip(classes) {
            operands.push(match operand {
                Given::Register(value) => {
                    let reg = new_register(operation, class);
                    operation.operand_in(value, reg);
                    reg.into()
                }
                Given::Memory(pointer) => {
                    address = self.memory_operand(operation, pointer, 0);
                    Operand::Memory
                }
                Given::Indexed { base, indices, scale } => {
                    let index = new_register(operation, Class::Vector);
                    operation.operand_in(indices, index);
                    address = Address {
                        index: Some(index),
                        scale,
                        ..Address::based(operation.operand(base, Class::General), 0)
                    };
                    Operand::Memory
                }
                Given::Immediate(number) => {
                    immediate = number & 255;
                    Operand::Immediate
                }
            });
        }
        Inst { immediate, ..decode::instruction(encoding.code, &operands).at(address) }
    }
}

fn shape_of(ty: Type) -> Shape {
    if ty.is_int() { Shape::Integer(ty.bytes() as u8) } else { Shape::Vector(ty.bytes() as u8) }
}

fn with_rounding(inst: Inst, encoding: &Encoding, rounding: i64) -> Result<Inst, String> {
    use RoundingControl::*;
    if rounding == CURRENT_ROUNDING {
        return Ok(inst);
    }
    let info = encoding.code.op_code();
    let direction = usize::try_from(rounding - NO_EXCEPTIONS).ok();
    let control = direction.and_then(|index| [RoundToNearest, RoundDown, RoundUp, RoundTowardZero].get(index).copied());
    match control {
        Some(control) if info.can_use_rounding_control() => Ok(inst.rounded(control)),
        _ if info.can_use_rounding_control() => {
            Err("the rounding must be '_MM_FROUND_CUR_DIRECTION', or a direction with '_MM_FROUND_NO_EXC'".to_owned())
        }
        _ if rounding & !CURRENT_ROUNDING == NO_EXCEPTIONS && info.can_suppress_all_exceptions() => {
            Ok(inst.without_exceptions())
        }
        _ => Err("the rounding must be '_MM_FROUND_CUR_DIRECTION' or '_MM_FROUND_NO_EXC'".to_owned()),
    }
}
