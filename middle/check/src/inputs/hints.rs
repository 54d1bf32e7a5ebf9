//! How a function uses the values that come from outside, so that inputs can be chosen which get it somewhere.

use gantry_edit::function::Func;
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many instructions are looked through, from a use back to an input.
const DEPTH: u32 = 5;
const MOST_WISHES: usize = 24;
const MOST_EDGES: usize = 3;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Unknown,
    Number,
    Pointer,
    X87,
}

/// Numbers that some branch tells apart: `count` of them, from `first` on.
#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub first: i64,
    pub step: i64,
    pub count: u32,
}

#[derive(Clone, Default)]
pub struct Hint {
    pub role: Role,
    pub wishes: SmallVec<[Wish; 2]>,
}

/// All loads of one member share a hint, since only the first of them chooses the value.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Value(Value),
    Member(u32),
}

#[derive(Default)]
pub struct Hints(FxHashMap<Subject, Hint>);

impl Wish {
    pub fn exactly(number: i64) -> Wish {
        Wish { first: number, step: 1, count: 1 }
    }
}

impl Subject {
    fn of(func: &Func, value: Value) -> Subject {
        let member = func.values[value].inst.some().map_or(0, |inst| func.facts[inst].access.member);
        if member == 0 { Subject::Value(value) } else { Subject::Member(member) }
    }
}

fn constant(func: &Func, value: Value) -> Option<i64> {
    let (op, _) = func.definition(value);
    (op.opcode == Opcode::Iconst).then_some(op.imm)
}

/// Whether a value plainly is no address.
fn is_computed(func: &Func, value: Value) -> bool {
    use Opcode as O;
    let opcode = func.definition(value).0.opcode;
    opcode.is_division()
        || matches!(opcode, O::Iconst | O::Imul | O::Ishl | O::Ushr | O::Sshr | O::Uextend | O::Sextend)
}

/// What some edges pass to a block's parameter.
fn sources(func: &Func, value: Value) -> impl Iterator<Item = Value> {
    let ValueData { block, index, .. } = func.values[value];
    let edges = block.some().into_iter().flat_map(|block| func.incoming(block)).take(MOST_EDGES);
    edges.map(move |edge| func.edge_args(edge)[index as usize])
}

impl Hints {
    pub fn new(func: &Func) -> Hints {
        let mut hints = Hints::default();
        func.all_insts().for_each(|inst| hints.learn(func, inst));
        hints
    }

    pub fn of(&self, func: &Func, value: Value) -> Option<&Hint> {
        self.0.get(&Subject::of(func, value))
    }

    fn learn(&mut self, func: &Func, inst: Inst) {
        use {Intrinsic as I, Opcode as O};
        let (op, args) = (func.op(inst), func.args(inst));
        if let Some(index) = op.opcode.address_index() {
            return self.assign(func, args[index], Role::Pointer, 2 * DEPTH);
        }
        let roles: &[Role] = match (op.opcode, op.intrinsic()) {
            (O::CallIndirect | O::ReturnCallIndirect, _) => &[Role::Pointer],
            (O::Imul | O::Ishl | O::Ushr | O::Sshr | O::Udiv | O::Sdiv | O::Urem | O::Srem, _) => &[Role::Number; 2],
            (O::Ireduce | O::FcvtFromSint | O::FcvtFromUint | O::Bxor | O::Smin | O::Smax, _) => &[Role::Number; 2],
            (_, Some(I::Memcpy | I::Memmove)) => &[Role::Pointer, Role::Pointer, Role::Number],
            (_, Some(I::Memset)) => &[Role::Pointer, Role::Number, Role::Number],
            (_, Some(I::MaskedLoad | I::MaskedStore | I::Gather)) => &[Role::Pointer],
            (_, Some(I::Alloca)) => &[Role::Number],
            (_, Some(_)) if args.first().is_some_and(|&arg| func.ty(arg) == Type::F128) => &[Role::X87; 2],
            (O::Icmp, _) if op.int_cc().is_signed() => &[Role::Number; 2],
            _ => &[],
        };
        args.iter().zip(roles).for_each(|(&arg, &role)| self.assign(func, arg, role, DEPTH));
        match (op.opcode, args) {
            (O::Brif | O::Select, &[condition, ..]) => self.wish(func, condition, Wish::exactly(0), DEPTH),
            (O::BrTable, &[index]) => {
                self.wish(func, index, Wish { first: 0, step: 1, count: func.inst_edges(inst).len() as u32 }, DEPTH);
            }
            (O::Icmp, &[a, b]) => {
                self.learn_comparison(func, op.int_cc(), a, b);
                self.learn_comparison(func, op.int_cc(), b, a);
            }
            _ => {}
        }
    }

    fn learn_comparison(&mut self, func: &Func, condition: IntCC, value: Value, other: Value) {
        let bound = constant(func, other);
        if is_computed(func, other) && bound != Some(0) || is_counter(func, other) {
            self.assign(func, value, Role::Number, DEPTH);
        }
        let Some(bound) = bound else { return };
        let around = Wish { first: bound.wrapping_sub(1), step: 1, count: 3 };
        let is_equality = matches!(condition, IntCC::Eq | IntCC::Ne);
        self.wish(func, value, if is_equality { Wish::exactly(bound) } else { around }, DEPTH);
    }

    fn assign(&mut self, func: &Func, value: Value, role: Role, depth: u32) {
        if depth == 0 || !matches!(func.ty(value), Type::I64 | Type::F128) || is_computed(func, value) {
            return;
        }
        let hint = self.0.entry(Subject::of(func, value)).or_default();
        if hint.role == role || hint.role == Role::Pointer {
            return;
        }
        hint.role = role;
        let mut follow = |value: Value, role: Role| self.assign(func, value, role, depth - 1);
        match func.definition(value) {
            (Op { opcode: Opcode::Iadd, .. }, &[a, b]) if role == Role::Pointer => {
                let is_second = is_computed(func, a) || is_counter(func, a);
                let (pointer, index) = if is_second { (b, a) } else { (a, b) };
                follow(pointer, role);
                follow(index, Role::Number);
            }
            (Op { opcode: Opcode::Iadd, .. }, &[a, b]) | (Op { opcode: Opcode::Select, .. }, &[_, a, b]) => {
                follow(a, role);
                follow(b, role);
            }
            (Op { opcode: Opcode::Isub | Opcode::Band, .. }, &[a, b])
                if role == Role::Pointer || is_computed(func, b) =>
            {
                follow(a, role);
                follow(b, Role::Number);
            }
            _ => sources(func, value).for_each(|source| follow(source, role)),
        }
    }

    fn wish(&mut self, func: &Func, value: Value, wish: Wish, depth: u32) {
        use Opcode as O;
        let Some(depth) = depth.checked_sub(1) else { return };
        let (op, args) = func.definition(value);
        let operand = args.get(1).and_then(|&arg| constant(func, arg));
        match (op.opcode, operand) {
            (O::Uextend | O::Sextend | O::Ireduce, _) => self.wish(func, args[0], wish, depth),
            (O::Band, Some(mask)) if wish == Wish::exactly(0) => {
                self.wish(func, args[0], Wish { first: 0, step: mask, count: 2 }, depth);
            }
            (O::Band, Some(_)) => self.wish(func, args[0], wish, depth),
            (O::Iadd, Some(by)) => self.wish(func, args[0], Wish { first: wish.first.wrapping_sub(by), ..wish }, depth),
            (O::Isub, Some(by)) => self.wish(func, args[0], Wish { first: wish.first.wrapping_add(by), ..wish }, depth),
            (O::Ushr | O::Sshr, Some(by)) => {
                let [first, step] = [wish.first, wish.step].map(|number| number.wrapping_shl(by as u32));
                self.wish(func, args[0], Wish { first, step, ..wish }, depth);
            }
            (opcode, _) if opcode == O::Nop || opcode.is_load() || opcode.is_call() => {
                let wishes = &mut self.0.entry(Subject::of(func, value)).or_default().wishes;
                if wishes.len() < MOST_WISHES && !wishes.contains(&wish) {
                    wishes.push(wish);
                    sources(func, value).for_each(|source| self.wish(func, source, wish, depth));
                }
            }
            _ => {}
        }
    }
}

/// Whether a value is a parameter that starts at a constant, or one more than such a parameter.
fn is_counter(func: &Func, value: Value) -> bool {
    let param = match func.definition(value) {
        (Op { opcode: Opcode::Iadd, .. }, &[param, step]) if constant(func, step).is_some() => param,
        _ => value,
    };
    let starts_at_constant = sources(func, param).any(|source| constant(func, source).is_some());
    starts_at_constant && sources(func, param).any(|source| func.definition(source).0.opcode == Opcode::Iadd)
}
