//! Values, addresses and events in words.

use super::Action;
use crate::inputs::{Input, Place};
use crate::memory::{Kind, Region};
use crate::operations::Format;
use crate::program::Program;
use crate::word::{Word, ones, sign_extend, split};
use gantry_ir::numbers::{Code, type_name};
use gantry_plugin_abi::Type;

/// Numbers up to here read best in decimal.
const SMALL: u128 = 1 << 32;
/// An address has a name only this close to its object.
const NEAR: u64 = 1 << 24;

fn address(program: Program, address: u64) -> Option<String> {
    let (region, offset) = Region::at(address).filter(|(_, offset)| offset.unsigned_abs() < NEAR)?;
    let name = match region.kind {
        Kind::Symbol => format!("@{}", program.symbols.check(region.symbol()?).ok()?.name()),
        Kind::Local => format!("local{}", region.index),
        _ => format!("object{}", region.index),
    };
    Some(if offset == 0 { name } else { format!("{name}{offset:+}") })
}

pub fn value(program: Program, ty: Type, parts: &[Word]) -> String {
    if ty.is_vector() {
        let lanes: Vec<String> = split(parts, ty).into_iter().map(|lane| value(program, ty.lane(), &[lane])).collect();
        return format!("[{}]", lanes.join(" "));
    }
    let Word { bits, unknown } = parts[0];
    let signed = sign_extend(bits, ty.bits());
    let text = match ty {
        _ if unknown == ones(ty.bits()) => return "an undefined value".to_owned(),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F16 | Type::F64 => format!("{:?}", Format::of(ty).decode(bits)),
        Type::I64 if let Some(name) = address(program, bits as u64) => name,
        _ if ty.is_int() && signed.unsigned_abs() <= SMALL => signed.to_string(),
        _ => format!("{bits:#x}"),
    };
    if unknown == 0 || ty.is_float() { text } else { format!("{text} with the bits {unknown:#x} undefined") }
}

/// As in "the i32 at object1+8".
pub fn memory(program: Program, ty: Type, at: u64) -> String {
    format!("the {} at {}", type_name(ty), address(program, at).unwrap_or_else(|| format!("{at:#x}")))
}

/// What follows "a" or "the".
pub fn action(program: Program, action: Action) -> String {
    match action {
        Action::Call(target) => format!("call to {}", value(program, Type::I64, &[Word::known(target)])),
        Action::Assembly { .. } => "statement in assembly".to_owned(),
        Action::Operation(op) if op.intrinsic().is_some() => "'va_start'".to_owned(),
        Action::Operation(op) => format!("synchronizing '{}'", op.opcode.inner()),
        Action::VolatileLoad => "volatile load".to_owned(),
        Action::VolatileStore => "volatile store".to_owned(),
        Action::Trap => "trap".to_owned(),
        Action::Return => "return".to_owned(),
    }
}

/// What comes before an operand's value.
pub fn operand(program: Program, of: Action, index: usize) -> String {
    match (of, index) {
        (Action::Return, 0) => "it returns".to_owned(),
        (Action::Return, _) => format!("its result {} is", index + 1),
        (Action::Call(_), _) => format!("argument {} of the {} is", index + 1, action(program, of)),
        _ => format!("operand {} of the {} is", index + 1, action(program, of)),
    }
}

pub fn input(program: Program, input: &Input) -> String {
    let lanes = input.ty.lanes().min(128 / input.ty.lane().bits());
    let ty = input.ty.lane().by(lanes).unwrap_or(input.ty);
    let text = value(program, ty, &[Word::known(input.bits)]);
    match input.place {
        Place::Argument { index, part: 0 } => format!("argument {} is {text}", index + 1),
        Place::Argument { index, .. } => format!("argument {} goes on with {text}", index + 1),
        Place::Memory { region, offset, calls: 0 } => {
            format!("{} is {text}", memory(program, ty, region.address(offset)))
        }
        Place::Memory { region, offset, calls } => {
            format!("after call {calls}, {} is {text}", memory(program, ty, region.address(offset)))
        }
        Place::Result { callee: 0, .. } => format!("an operation that is not interpreted gives {text}"),
        Place::Result { callee, .. } => format!("a {} gives {text}", action(program, Action::Call(callee))),
    }
}
