//! Inline assembly as an operation. Operand `n` of a statement has cells `2n` and `2n + 1`, the second for the upper half
//! of a pair.

mod constraints;
mod empty;
mod lists;
mod template;

pub use lists::Lists;
pub use template::Template;

use super::Processor;
use super::inst::{Inst, Op, Role, Seat};
use super::listing::Listing;
use super::locals::split_offset;
use super::operation::Operations;
use super::registers::{Reg, RegSet};
use crate::asm_text::spell;
use crate::error::Fault;
use crate::legalize::Editor;
use crate::unit::Unit;
use constraints::{Given, Home, Request};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};
use gantry_ir::{AsmRole, InlineAsm, Position, SymbolId};

/// Beyond so many operands, registers are too scarce to forgive a missing `&`.
const MOST_FORGIVEN: usize = 16;

/// An operand's argument and the type of its result, as far as it has them.
#[derive(Clone, Copy)]
struct Operand {
    input: Option<Value>,
    output: Option<Type>,
}

pub(super) fn expand(
    editor: &mut Editor,
    operations: &mut Operations,
    processor: &Processor,
    function: SymbolId,
    asm: &InlineAsm,
) -> Result<(), String> {
    let operands = operands(editor, asm);
    let clobbers = constraints::read_clobbers(processor, &asm.clobbers)?;
    if let Some(results) = empty::results(editor, processor, asm, &operands).filter(|_| clobbers == Default::default())
    {
        if editor.unit.options.machine_passes.is_some() && asm.clobbers.iter().any(|name| name == "memory") {
            empty::keep_order(editor, operations);
        }
        editor.replace(&results);
        return Ok(());
    }
    let given: Vec<Given> = operands.iter().map(|&operand| given(editor, operand)).collect();
    let reserved = reserved_registers(processor, editor.unit).unwrap_or_default();
    let homes = constraints::assign(processor, asm, &given, [clobbers, reserved], &mut operations.lists)?;
    let serial = format!("{}{:06}", function.as_u32() + 1, operations.statements.len());
    let template = Template::new(processor, asm, &homes, &serial, editor.position())?;
    let forgives = template.instruction_count() > 1 && operands.len() <= MOST_FORGIVEN;
    let mut inst = Inst { clobbers, ..Inst::new(Op::Assembly(operations.statements.len() as u32)) };
    operations.statements.push(template);

    let mut results = Vec::new();
    for (index, (operand, home)) in operands.iter().zip(&homes).enumerate() {
        let Some((owner, request)) = home.request(index, &homes) else { continue };
        if let Some(value) = operand.input {
            let parts = carry_in(editor, processor, value, request);
            (2 * owner..).zip(parts).for_each(|(cell, part)| operations.put(editor, cell, part));
        }
        let is_read = operand.input.is_some() || homes.contains(&Home::SameAs(index));
        let is_early = asm.operands[index].constraint.contains('&') || (forgives && request.fixed.is_none());
        let role = match (is_read, operand.output) {
            _ if owner != index => continue,
            (_, None) => Role::Use,
            (true, Some(_)) => Role::Both,
            (false, Some(_)) if is_early => Role::Early,
            (false, Some(_)) => Role::Def,
        };
        for half in 0..=usize::from(request.is_pair) {
            let fixed = request.fixed.map(|first| Reg::new(first.number() + half as u32, first.is_float()));
            let seat = fixed.map_or(Seat::Named(index as u8), Seat::Fixed);
            inst = inst.with(Operations::cell(2 * index + half, request.is_float), role, seat);
            results.extend(operand.output.map(|ty| (2 * index + half, carrier(processor, ty, request))));
        }
    }
    if !asm.labels.is_empty() {
        inst = inst.with(Operations::cell(2 * operands.len(), false), Role::Def, Seat::Named(operands.len() as u8));
        results.push((2 * operands.len(), types::I32));
    }

    let mut parts = operations.perform(editor, vec![inst], &results).into_iter();
    let mut values = Vec::new();
    for (index, (operand, home)) in operands.iter().zip(&homes).enumerate() {
        let Some(ty) = operand.output else {
            given[index].value.into_iter().for_each(|value| operations.lists.note(value, home));
            continue;
        };
        let mut part = || parts.next().expect("each register has its result");
        let whole = match home.request(index, &homes) {
            Some((_, request)) if request.is_pair => editor.ins().iconcat(part(), part()),
            Some(_) => part(),
            None => empty::stack_pointer(editor, operations),
        };
        operations.lists.note(whole, home);
        values.push(reinterpret(editor, whole, ty));
    }
    values.extend(parts);
    editor.replace(&values);
    Ok(())
}

pub(super) fn reserved_registers(processor: &Processor, unit: &Unit) -> Result<RegSet, Fault> {
    let reserve = |name: &String| {
        let is_reservable = unit.target.processor.reservable_registers.contains(name);
        let reg = constraints::named_register(processor, name).flatten().filter(|_| is_reservable);
        reg.ok_or_else(|| Fault::at(Position::default(), format!("the register '{name}' cannot be reserved")))
    };
    unit.module.reserved_registers.iter().map(reserve).collect()
}

pub(super) fn check_frame_pointer(listing: &Listing) -> Result<(), Fault> {
    let pointer = listing.processor.frame_pointer;
    for inst in listing.insts().filter(|_| listing.needs.frame_pointer) {
        let Op::Assembly(number) = inst.op else { continue };
        let is_result = inst.operands.iter().any(|it| it.role.writes() && it.seat == Seat::Fixed(pointer));
        if is_result || inst.clobbers.contains(pointer) {
            let position = listing.statements[number as usize].position;
            return Err(Fault::at(position, "the frame pointer cannot be changed by asm here"));
        }
    }
    Ok(())
}

fn operands(editor: &Editor, asm: &InlineAsm) -> Vec<Operand> {
    let mut arguments = editor.arguments().into_iter();
    let mut results = editor.dfg().inst_results(editor.inst).iter().map(|&value| editor.type_of(value));
    let operand = |role| Operand {
        input: if role == AsmRole::Output { None } else { arguments.next() },
        output: if matches!(role, AsmRole::Output | AsmRole::InOut) { results.next() } else { None },
    };
    asm.operands.iter().map(|operand| operand.role).map(operand).collect()
}

fn given(editor: &Editor, operand: Operand) -> Given {
    let ty = operand.output.or(operand.input.map(|value| editor.type_of(value))).unwrap_or(types::I64);
    let symbol = |value: Value| {
        let (base, added) = split_offset(editor, value);
        let Some(InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value }) =
            editor.definition(base)
        else {
            return None;
        };
        let (symbol, offset) = editor.body.global_symbol(global_value)?;
        Some(Home::Symbol(spell(editor.unit.module, symbol, offset.wrapping_add(added))))
    };
    let input = operand.input.filter(|_| operand.output.is_none());
    let direct = input.and_then(|value| editor.constant(value).map(Home::Number).or_else(|| symbol(value)));
    Given { ty, direct, value: operand.input.map(|value| editor.without_casts(value)) }
}

/// The type in which a value goes through a cell.
fn carrier(processor: &Processor, ty: Type, request: Request) -> Type {
    match (request.is_float, ty.bytes()) {
        (true, 16) => types::I8X16,
        (true, 8) => types::F64,
        (true, _) if ty == types::F16 && processor.has_vectors => ty,
        (true, _) => types::F32,
        (false, ..=4) if processor.has_narrow_comparisons => types::I32,
        (false, _) => types::I64,
    }
}

fn carry_in(editor: &mut Editor, processor: &Processor, mut value: Value, request: Request) -> Vec<Value> {
    let ty = editor.type_of(value);
    if request.is_pair {
        let whole = reinterpret(editor, value, types::I128);
        return <[Value; 2]>::from(editor.ins().isplit(whole)).to_vec();
    }
    // RISC-V keeps every 32-bit integer with its sign extended.
    if ty == types::I32 && !processor.has_narrow_comparisons && !request.is_float {
        value = editor.ins().sextend(types::I64, value);
    }
    vec![reinterpret(editor, value, carrier(processor, ty, request))]
}

/// The same low bits as another type.
fn reinterpret(editor: &mut Editor, value: Value, ty: Type) -> Value {
    let integer = |ty: Type| Type::int(ty.bits() as u16).expect("operands have the sizes of integers");
    let from = editor.type_of(value);
    if from == ty {
        return value;
    } else if from.bits() == ty.bits() {
        return editor.cast(ty, value);
    }
    let bits = if from.is_int() { value } else { editor.cast(integer(from), value) };
    let resized = editor.resize(integer(ty), bits, false);
    if ty.is_int() { resized } else { editor.cast(ty, resized) }
}
