//! Which object each value points into, and whether two accesses overlap.
//!
//! CLIF does not tell pointers from integers, so a value's origin follows the arithmetic: a sum that is marked as
//! pointer arithmetic stays within its object, as C requires, and one of integers may reach any object whose address
//! is exposed (TS 6010). Wherever an object's address goes that the origins do not follow, it escapes.

use crate::function::{Func, POINTER, Table};
use crate::symbols::Symbols;
use gantry_ir as ir;
use gantry_plugin_abi::*;
use rustc_hash::FxHashSet;

/// Origins that are still changing after this many sweeps are given up on.
const MAX_SWEEPS: usize = 8;

#[derive(Clone)]
pub struct Pointers {
    pub table: Table<Value, Pointer>,
    /// The sweeps ran out, so nothing is known of any block parameter.
    pub exceeds_budget: bool,
    restrict_escapes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Unreached,
    /// Arithmetic that no pointer survives.
    Number,
    Object(ObjectKind, u32),
}

const ESCAPED: Origin = Origin::Object(ObjectKind::Escaped, 0);
const UNKNOWN: Origin = Origin::Object(ObjectKind::Unknown, 0);

/// Whether two different objects of such kinds are sure to be apart.
fn is_identified(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::Slot | ObjectKind::Symbol | ObjectKind::Allocation | ObjectKind::RestrictParameter)
}

impl Origin {
    fn is_identified(self) -> bool {
        matches!(self, Origin::Object(kind, _) if is_identified(kind))
    }

    fn either(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Unreached, only) | (only, Origin::Unreached) => only,
            _ if self == other => self,
            (UNKNOWN, _) | (_, UNKNOWN) => UNKNOWN,
            _ => ESCAPED,
        }
    }

    fn plus(self, other: Origin) -> Origin {
        match (self, other, self.is_identified(), other.is_identified()) {
            (Origin::Number, only, ..) | (only, Origin::Number, ..) => only,
            (UNKNOWN, ..) | (_, UNKNOWN, ..) | (.., true, true) => UNKNOWN,
            (.., true, false) => self,
            (.., false, true) => other,
            _ => ESCAPED,
        }
    }
}

impl Pointers {
    pub fn new(func: &Func, symbols: &Symbols) -> Pointers {
        let (mut origins, sweeps) = origins(func, symbols);
        let could_be_private =
            |origin: &Origin| origin.is_identified() && !matches!(origin, Origin::Object(ObjectKind::Symbol, _));
        let escaped =
            if origins.0.iter().any(could_be_private) { escaped_objects(func, &origins) } else { FxHashSet::default() };
        let reenters = symbols.get(func.view.symbol).function_flags().contains(ir::FunctionFlags::CALLS_RETURNS_TWICE);
        let is_private = |origin: Origin| could_be_private(&origin) && !reenters && !escaped.contains(&origin);
        forget_doubtful_sums(func, &mut origins, is_private);
        let mut table = Table::default();
        table.0.extend(func.values.handles().map(|value| match origins[value] {
            Origin::Unreached => Pointer::unknown(value),
            Origin::Number => Pointer { kind: ObjectKind::Escaped, ..Pointer::unknown(value) },
            origin @ Origin::Object(kind, object) => {
                Pointer { base: value, offset: 0, kind, is_private: is_private(origin), object }
            }
        }));
        for inst in func.dominators().order.iter().flat_map(|&block| func.block_insts(block)) {
            let result = func.result(inst);
            if let Some((base, offset)) = constant_offset(func, inst, &table) {
                table[result] = Pointer { base, offset, ..table[result] };
            }
            let op = func.op(inst);
            let Some(address) = op.opcode.address_index().map(|index| func.args(inst)[index]) else { continue };
            if is_outside_its_symbol(table[address], op.imm, symbols) {
                table[address] = Pointer { kind: ObjectKind::Escaped, ..Pointer::unknown(address) };
            }
        }
        let restrict_escapes =
            reenters || escaped.iter().any(|origin| matches!(origin, Origin::Object(ObjectKind::RestrictParameter, _)));
        Pointers { table, exceeds_budget: sweeps > MAX_SWEEPS, restrict_escapes }
    }

    /// 1 plus the number of the `restrict` parameter that an address is based on, or 0 if it is based on none.
    pub fn restrict_basis(&self, func: &Func, address: Value) -> Option<u16> {
        let pointer = self.table[address];
        match pointer.kind {
            ObjectKind::RestrictParameter => Some(func.values[Value(pointer.object)].index as u16 + 1),
            ObjectKind::Unknown => None,
            ObjectKind::Escaped if self.restrict_escapes => None,
            _ => Some(0),
        }
    }
}

fn number(func: &Func, value: Value) -> Option<i64> {
    let (op, _) = func.definition(value);
    (op.opcode == Opcode::Iconst).then_some(op.imm)
}

/// What is added to an object that others can see may be the distance to another object. The distance from a private
/// one cannot be known.
fn forget_doubtful_sums(func: &Func, origins: &mut Table<Value, Origin>, is_private: impl Fn(Origin) -> bool) {
    let is_doubtful = |&sum: &Value| may_leave_object(func, sum, origins) && !is_private(origins[sum]);
    let identified = func.values.handles().filter(|&value| origins[value].is_identified());
    let mut waiting: Vec<(Value, Origin)> = identified.filter(is_doubtful).map(|sum| (sum, origins[sum])).collect();
    while let Some((value, object)) = waiting.pop() {
        if origins[value] == object {
            origins[value] = ESCAPED;
            waiting.extend(func.derived_values(value).map(|derived| (derived, object)));
        }
    }
}

fn may_leave_object(func: &Func, value: Value, origins: &Table<Value, Origin>) -> bool {
    let (op, args) = func.definition(value);
    match op.opcode {
        Opcode::Iadd | Opcode::Isub => {
            let is_pointer_arithmetic = func.facts[func.values[value].inst].flags.contains(InstFlags::IN_OBJECT);
            let is_index = |arg: Value| is_pointer_arithmetic && origins[arg] == Origin::Number;
            // A constant is a member's offset, unless a loop may add it to an integer any number of times.
            let is_carried = || func.derived_values(value).any(|derived| func.values[derived].inst.some().is_none());
            let is_offset = |arg: Value| number(func, arg).is_some() && !is_carried();
            !args.iter().any(|&arg| is_index(arg) || is_offset(arg))
        }
        Opcode::Band => true,
        _ => false,
    }
}

/// A constant that leads out of a variable is no member's offset, but the distance to a neighbour.
fn is_outside_its_symbol(pointer: Pointer, offset: i64, symbols: &Symbols) -> bool {
    if pointer.kind != ObjectKind::Symbol || pointer.base != Value::NONE {
        return false;
    }
    let size = symbols.get(Symbol(pointer.object)).data().map_or(0, |data| data.size);
    size > 0 && pointer.offset.wrapping_add(offset) as u64 >= size
}

fn constant_offset(func: &Func, inst: Inst, table: &Table<Value, Pointer>) -> Option<(Value, i64)> {
    let number = |value| number(func, value);
    let moved = |from: Value, by: i64| (table[from].base, table[from].offset.wrapping_add(by));
    let op = Some(func.op(inst)).filter(|op| op.ty == POINTER)?;
    match (op.opcode, func.args(inst)) {
        (Opcode::StackAddr | Opcode::SymbolValue | Opcode::TlsValue, _) => {
            is_identified(table[func.result(inst)].kind).then_some((Value::NONE, op.imm))
        }
        (Opcode::Iadd, &[a, b]) => number(b).map(|by| moved(a, by)).or_else(|| number(a).map(|by| moved(b, by))),
        (Opcode::Isub, &[a, b]) => number(b).map(|by| moved(a, by.wrapping_neg())),
        _ => None,
    }
}

/// Also says how many sweeps that took.
fn origins(func: &Func, symbols: &Symbols) -> (Table<Value, Origin>, usize) {
    let mut origins = Table::filled(func.values.count(), Origin::Unreached);
    let dominators = func.dominators();
    for (index, &param) in dominators.order.first().map_or(&[][..], |&entry| func.params(entry)).iter().enumerate() {
        let is_restrict = index < 64 && func.view.restrict_parameters >> index & 1 != 0;
        let kind = if is_restrict { ObjectKind::RestrictParameter } else { ObjectKind::Parameter };
        origins[param] = if func.ty(param) == POINTER { Origin::Object(kind, param.0) } else { Origin::Number };
    }
    let mut sweeps = 0;
    loop {
        let mut is_settled = true;
        for &block in &dominators.order {
            for inst in func.block_insts(block) {
                for result in func.results(inst) {
                    origins[result] =
                        if func.ty(result) == POINTER { origin(func, inst, &origins, symbols) } else { Origin::Number };
                }
            }
            for edge in func.outgoing(block) {
                let to = func.edges[edge].to;
                for (&param, &arg) in func.params(to).iter().zip(func.edge_args(edge)) {
                    let merged = if sweeps < MAX_SWEEPS { origins[param].either(origins[arg]) } else { UNKNOWN };
                    let is_visited = dominators.nodes[to].rank <= dominators.nodes[block].rank;
                    is_settled &= std::mem::replace(&mut origins[param], merged) == merged || !is_visited;
                }
            }
        }
        sweeps += 1;
        if is_settled {
            return (origins, sweeps);
        }
    }
}

fn origin(func: &Func, inst: Inst, origins: &Table<Value, Origin>, symbols: &Symbols) -> Origin {
    let op = func.op(inst);
    let of = |index: usize| origins[func.args(inst)[index]];
    let allocation = Origin::Object(ObjectKind::Allocation, func.result(inst).0);
    // Unless the other operand is a constant, the parameter may be the index, and that operand the address of a local
    // which arithmetic has disguised as a number.
    let moved = |origin: Origin| match origin {
        Origin::Object(ObjectKind::Parameter, _) if func.args(inst).iter().all(|&arg| number(func, arg).is_none()) => {
            ESCAPED
        }
        _ => origin,
    };
    match op.opcode {
        Opcode::StackAddr => Origin::Object(ObjectKind::Slot, op.entity),
        Opcode::SymbolValue | Opcode::TlsValue => {
            let symbol = symbols.get(Symbol(op.entity));
            let is_shared = symbol.data().is_none_or(|data| data.flags.contains(ir::DataFlags::MERGEABLE));
            if is_shared || symbol.linkage == ir::Linkage::Weak {
                ESCAPED
            } else {
                Origin::Object(ObjectKind::Symbol, op.entity)
            }
        }
        Opcode::Iadd => moved(of(0).plus(of(1))),
        Opcode::Isub if of(1) == Origin::Number => moved(of(0)),
        Opcode::Isub if of(0) == of(1) && of(0).is_identified() => Origin::Number,
        // A difference of addresses, added to one of them, may lead to the other.
        Opcode::Isub if of(1).is_identified() || of(0).is_identified() => UNKNOWN,
        Opcode::Isub => ESCAPED.either(of(0)).either(of(1)),
        Opcode::Select => of(1).either(of(2)),
        Opcode::Band if let Some(mask) = number(func, func.args(inst)[1]) => match mask {
            -4096..0 => of(0),
            0..=0xffff_ffff => Origin::Number,
            _ if of(0).is_identified() => UNKNOWN,
            _ => of(0),
        },
        Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Bnot | Opcode::Ineg => {
            let operands = || func.args(inst).iter().map(|&arg| origins[arg]);
            if operands().any(Origin::is_identified) {
                UNKNOWN
            } else {
                operands().fold(Origin::Unreached, Origin::either)
            }
        }
        Opcode::Iconst
        | Opcode::Uextend
        | Opcode::Sextend
        | Opcode::Imul
        | Opcode::Ishl
        | Opcode::Ushr
        | Opcode::Sshr => Origin::Number,
        opcode if opcode.is_division() => Origin::Number,
        Opcode::GetFramePointer | Opcode::GetStackPointer => UNKNOWN,
        _ => match op.callee() {
            Some(Callee::Intrinsic(Intrinsic::Alloca)) => allocation,
            Some(Callee::Symbol(callee))
                if symbols.get(callee).function_flags().contains(ir::FunctionFlags::MALLOC) =>
            {
                allocation
            }
            _ => ESCAPED,
        },
    }
}

fn escaped_objects(func: &Func, origins: &Table<Value, Origin>) -> FxHashSet<Origin> {
    let mut escaped = FxHashSet::default();
    for inst in func.all_insts() {
        let op = func.op(inst);
        for (index, &arg) in func.args(inst).iter().enumerate().filter(|&(_, &arg)| origins[arg].is_identified()) {
            let stays_in_sight = match op.opcode {
                Opcode::Icmp | Opcode::Brif => true,
                Opcode::Isub if func.args(inst).iter().all(|&other| origins[other] == origins[arg]) => true,
                Opcode::Iadd | Opcode::Isub | Opcode::Band | Opcode::Select => {
                    origins[func.result(inst)] == origins[arg]
                }
                Opcode::Call => op.intrinsic().is_some_and(keeps_no_pointer),
                opcode => opcode.address_index() == Some(index) && !opcode.is_atomic(),
            };
            if !stays_in_sight {
                escaped.insert(origins[arg]);
            }
        }
        for edge in func.inst_edges(inst) {
            let passed = func.edge_args(edge).iter().zip(func.params(func.edges[edge].to));
            let lost = passed.filter(|&(&arg, &param)| origins[arg].is_identified() && origins[arg] != origins[param]);
            escaped.extend(lost.map(|(&arg, _)| origins[arg]));
        }
    }
    escaped
}

fn keeps_no_pointer(intrinsic: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(
        intrinsic,
        I::Memcpy
            | I::Memmove
            | I::Memset
            | I::LifetimeStart
            | I::LifetimeEnd
            | I::ConstantP
            | I::ObjectSize
            | I::Prefetch
    )
}

pub fn overlap(first: &Access, second: &Access) -> Overlap {
    let (a, b) = (&first.pointer, &second.pointer);
    let same_object = (a.kind, a.object) == (b.kind, b.object);
    if a.base == b.base && (a.base != Value::NONE || same_object) {
        let (lower, distance) = (if a.offset <= b.offset { first } else { second }, a.offset.abs_diff(b.offset));
        return match (distance, lower.size) {
            (_, Access::UNKNOWN_SIZE) => Overlap::Maybe,
            (0, size) if size == second.size => Overlap::Exact,
            (distance, size) if distance >= size => Overlap::Never,
            _ => Overlap::Maybe,
        };
    }
    let excludes = |a: &Pointer, b: &Pointer| match b.kind {
        ObjectKind::Unknown => false,
        ObjectKind::Escaped => a.is_private,
        ObjectKind::Parameter => is_identified(a.kind) && a.kind != ObjectKind::Symbol,
        _ => is_identified(a.kind),
    };
    let apart = !same_object && (excludes(a, b) || excludes(b, a));
    // Within one variable, GCC lets a union or a cast reinterpret the bytes, and programs rely on it.
    let types_differ = !(first.ty.may_alias(second.ty) || same_object && is_identified(a.kind));
    if apart || types_differ || !first.restricted.may_alias(second.restricted) {
        Overlap::Never
    } else {
        Overlap::Maybe
    }
}
