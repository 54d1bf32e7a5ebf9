//! Building the vector loop's body.
//!
//! A value is asked for in the narrowest lanes that its user needs, which undoes C's promotions to `int`. It takes as
//! many vectors as the iterations of one round fill at that width.

use super::Outcome;
use super::plan::{Plan, Role, Stream, is_element};
use crate::loops::induction::{Counter, first_address};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::address::Address;
use crate::support::fold;
use crate::support::memory::accessed_type;
use crate::support::range::Range;
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

const UNSUPPORTED: &str = "an operation has no vector form";

/// The vectors of a reduction, as the vector loop is entered and as it goes round.
pub struct Sum {
    pub first: Values,
    pub next: Values,
}

pub struct Lanes<'a> {
    this_loop: SimpleLoop<'a>,
    plan: &'a Plan,
    /// The ends of the block ahead of the vector loop, and of its body.
    setup: Inst,
    body: Inst,
    /// How many iterations the earlier rounds have done.
    done: Value,
    built: FxHashMap<(Value, Type), Values>,
}

fn vector_of(lane: Type) -> Type {
    lane.by(16 / lane.bytes()).expect("every element type has a 128-bit vector")
}

impl<'a> Lanes<'a> {
    pub fn new(this_loop: SimpleLoop<'a>, plan: &'a Plan, setup: Inst, body: Inst, done: Value) -> Lanes<'a> {
        Lanes { this_loop, plan, setup, body, done, built: FxHashMap::default() }
    }

    /// Builds the accesses, in order, and the reductions.
    pub fn iteration(&mut self, f: &mut Function) -> Outcome<Vec<Sum>> {
        let mut sums = Vec::new();
        for (index, role) in self.plan.roles.iter().enumerate() {
            if let Role::Reduction(opcode) = *role {
                let (param, start) = (f.params(self.this_loop.header)[index], f.edge_args(self.this_loop.entry)[index]);
                let ty = f.ty(param);
                let is_repeatable = !matches!(opcode, Opcode::Iadd | Opcode::Bxor | Opcode::Fadd);
                let neutral = if is_repeatable { start } else { f.before(self.setup).constant_bits(ty, 0) };
                let first = self.splat(f, self.setup, neutral, ty)?;
                self.built.insert(
                    (param, ty),
                    first.iter().map(|_| f.add_param(f.block_of(self.body), vector_of(ty))).collect(),
                );
                sums.push((index, first));
            }
        }
        for stream in &self.plan.streams {
            self.access(f, stream)?;
        }
        (sums.into_iter())
            .map(|(index, first)| {
                let next = f.edge_args(self.plan.back)[index];
                Ok(Sum { first, next: self.vectors(f, next, f.ty(next))? })
            })
            .collect()
    }

    fn count(&self, lane: Type) -> Outcome<u32> {
        Some(self.plan.factor * lane.bytes() / 16)
            .filter(|count| (1..=4).contains(count) && is_element(lane))
            .ok_or("its types differ too much in size")
    }

    fn access(&mut self, f: &mut Function, stream: &Stream) -> Outcome<()> {
        let first = first_address(f, &self.this_loop, self.setup, &Address { offset: 0, ..stream.address });
        let offset = i32::try_from(stream.address.offset)
            .ok()
            .filter(|offset| offset.unsigned_abs() < 1 << 30)
            .ok_or(UNSUPPORTED)?;
        let facts = Facts { position: f.facts(stream.inst).position, ..Facts::default() };
        let ty = accessed_type(f, stream.inst);
        if stream.stride == 0 {
            let value = f.before(self.setup).with_facts(facts).load(ty, MemFlags::NO_TRAP, first, offset);
            let vectors = self.splat(f, self.setup, value, ty)?;
            self.built.insert((f.result(stream.inst), ty), vectors);
            return Ok(());
        }
        let travel = f.before(self.body).binary_imm(Opcode::Ishl, self.done, stream.stride.ilog2().into());
        let address = f.before(self.body).iadd(first, travel);
        let offsets = (0..self.count(ty)? as i32).map(|index| offset + 16 * index);
        if f.opcode(stream.inst) == Opcode::Load {
            let load =
                |offset| f.before(self.body).with_facts(facts).load(vector_of(ty), MemFlags::NO_TRAP, address, offset);
            let vectors = offsets.map(load).collect();
            self.built.insert((f.result(stream.inst), ty), vectors);
        } else {
            for (vector, offset) in self.vectors(f, f.args(stream.inst)[0], ty)?.into_iter().zip(offsets) {
                f.before(self.body).with_facts(facts).store(MemFlags::NO_TRAP, vector, address, offset);
            }
        }
        Ok(())
    }

    fn splat(&self, f: &mut Function, at: Inst, value: Value, lane: Type) -> Outcome<Values> {
        let count = self.count(lane)?;
        let vector = match fold::constant(f, value) {
            Some(constant) => f.before(at).constant_bits(vector_of(lane), pack(lane, |_| constant)),
            None => {
                let value = literal(f, value).map_or(value, |op| f.before(at).value(op, &[]));
                let narrow = if lane.is_int() { resize(f, at, value, lane, Opcode::Uextend) } else { value };
                f.before(at).splat(vector_of(lane), narrow)
            }
        };
        Ok((0..count).map(|_| vector).collect())
    }

    /// The low bits of a value, in lanes no wider than it is.
    fn vectors(&mut self, f: &mut Function, value: Value, lane: Type) -> Outcome<Values> {
        if let Some(vectors) = self.built.get(&(value, lane)) {
            return Ok(vectors.clone());
        }
        self.count(lane)?;
        let vectors = match f.def(value) {
            _ if self.this_loop.is_invariant(f, value) => self.splat(f, self.setup, value, lane)?,
            None => self.counter(f, Counter::of(f, &self.this_loop, value).ok_or(UNSUPPORTED)?, lane)?,
            Some(def) if f.results(def).len() > 1 || !is_element(f.ty(value)) => return Err(UNSUPPORTED),
            Some(def) if lane.is_int() => self.integer(f, def, lane)?,
            Some(def) => self.float(f, def)?,
        };
        self.built.insert((value, lane), vectors.clone());
        Ok(vectors)
    }

    fn counter(&mut self, f: &mut Function, counter: Counter, lane: Type) -> Outcome<Values> {
        let now = counter.after(f, self.body, counter.start(f, &self.this_loop), self.done);
        let (all, per_vector) = (self.splat(f, self.body, now, lane)?, i64::from(16 / lane.bytes()));
        let ahead = |(vector, index): (Value, i64)| {
            let steps = pack(lane, |within| counter.step.wrapping_mul(index * per_vector + within));
            let steps = f.before(self.setup).constant_bits(vector_of(lane), steps);
            f.before(self.body).iadd(vector, steps)
        };
        Ok(all.into_iter().zip(0..).map(ahead).collect())
    }

    /// An operation on each vector of its arguments.
    fn apply(&mut self, f: &mut Function, op: Op, args: &[Value], lane: Type) -> Outcome<Values> {
        let args: Vec<Values> = args.iter().map(|&arg| self.vectors(f, arg, lane)).collect::<Outcome<_>>()?;
        let one = |index: usize| f.before(self.body).value(op, &args.iter().map(|arg| arg[index]).collect::<Values>());
        Ok((0..args[0].len()).map(one).collect())
    }

    fn shift(&self, f: &mut Function, opcode: Opcode, vectors: Values, amount: u32) -> Values {
        let amount = f.before(self.body).iconst(Type::I32, amount.into());
        vectors.into_iter().map(|vector| f.before(self.body).value(opcode, &[vector, amount])).collect()
    }

    fn float(&mut self, f: &mut Function, inst: Inst) -> Outcome<Values> {
        let (op, args) = (f.op(inst), Values::from_slice(f.args(inst)));
        match op.opcode {
            Opcode::Fadd | Opcode::Fsub | Opcode::Fmul | Opcode::Fdiv | Opcode::Fneg | Opcode::Fabs | Opcode::Sqrt => {
                self.apply(f, op.opcode.into(), &args, op.ty)
            }
            Opcode::FcvtFromSint if (f.ty(args[0]), op.ty) == (Type::I32, Type::F32) => {
                self.apply(f, Op::typed(op.opcode, Type::F32X4), &args, Type::I32)
            }
            Opcode::Select => self.select(f, &args, op.ty),
            _ => Err(UNSUPPORTED),
        }
    }

    fn integer(&mut self, f: &mut Function, inst: Inst, lane: Type) -> Outcome<Values> {
        let (op, args, value) = (f.op(inst), Values::from_slice(f.args(inst)), f.result(inst));
        let amount =
            args.get(1).and_then(|&by| f.int_constant(by)).map(|by| by as u32 & (op.ty.bits() - 1)).ok_or(UNSUPPORTED);
        let (vectors, width) = match op.opcode {
            Opcode::Iadd | Opcode::Isub | Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Bnot | Opcode::Ineg => {
                (self.apply(f, op.opcode.into(), &args, lane)?, lane)
            }
            Opcode::Imul if lane != Type::I64 && op.ty != Type::I8 => {
                let width = if lane == Type::I8 { Type::I16 } else { lane };
                (self.apply(f, op.opcode.into(), &args, width)?, width)
            }
            Opcode::Ishl | Opcode::Ushr | Opcode::Sshr
                if amount.is_err()
                    && op.ty == Type::I32
                    && self.this_loop.is_invariant(f, args[1])
                    && is_word(f.ty(args[1])) =>
            {
                let vectors = self.vectors(f, args[0], op.ty)?;
                let shift = |vector: Value| f.before(self.body).value(op.opcode, &[vector, args[1]]);
                (vectors.into_iter().map(shift).collect(), op.ty)
            }
            Opcode::Ishl if amount? < lane.bits() => {
                let vectors = self.vectors(f, args[0], lane)?;
                (self.shift(f, op.opcode, vectors, amount?), lane)
            }
            Opcode::Ushr | Opcode::Sshr => {
                let (is_signed, amount) = (op.opcode == Opcode::Sshr, amount?);
                let least = [Type::I16, Type::I32, Type::I64]
                    .into_iter()
                    .find(|ty| ty.bits() > amount && ty.bits() >= lane.bits());
                let width = exact_width(f, &args[..1], least.filter(|_| op.ty != Type::I8).unwrap_or(op.ty), is_signed);
                let vectors = self.vectors(f, args[0], width)?;
                (self.shift(f, op.opcode, vectors, amount), width)
            }
            Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax | Opcode::Iabs => {
                let width = exact_width(f, &args, lane, !matches!(op.opcode, Opcode::Umin | Opcode::Umax));
                if width == Type::I64 {
                    return Err(UNSUPPORTED);
                }
                (self.apply(f, op.opcode.into(), &args, width)?, width)
            }
            Opcode::Uextend if matches!(f.definition(args[0]).0.opcode, Opcode::Icmp | Opcode::Fcmp) => {
                let mask = self.mask(f, args[0], lane)?;
                (mask.into_iter().map(|vector| f.before(self.body).ineg(vector)).collect(), lane)
            }
            Opcode::Ireduce | Opcode::Uextend | Opcode::Sextend if is_word(f.ty(args[0])) => {
                let width = if f.ty(args[0]).bits() < lane.bits() { f.ty(args[0]) } else { lane };
                let vectors = self.vectors(f, args[0], width)?;
                (self.widen(f, vectors, lane, op.opcode == Opcode::Sextend), lane)
            }
            Opcode::Load if lane != op.ty => (self.vectors(f, value, op.ty)?, op.ty),
            Opcode::Select => (self.select(f, &args, lane)?, lane),
            _ => return Err(UNSUPPORTED),
        };
        let fits = width != lane && Range::of_value(f, value, 6).unsigned.1 <= mask(lane);
        Ok(self.narrow(f, vectors, lane, fits))
    }

    fn select(&mut self, f: &mut Function, args: &[Value], lane: Type) -> Outcome<Values> {
        let mask = self.mask(f, args[0], int_like(lane))?;
        let (then, otherwise) = (self.vectors(f, args[1], lane)?, self.vectors(f, args[2], lane)?);
        let choose = |index: usize| {
            let mask = reinterpret(f, self.body, mask[index], vector_of(lane));
            f.before(self.body).value(Opcode::Bitselect, &[mask, then[index], otherwise[index]])
        };
        Ok((0..then.len()).map(choose).collect())
    }

    /// All ones in the lanes where a value is not zero.
    fn mask(&mut self, f: &mut Function, tested: Value, lane: Type) -> Outcome<Values> {
        let (op, args) = f.definition(tested);
        let (op, args) = (Op { ty: Type::Void, ..op }, Values::from_slice(args));
        let least = Type::int(16 / self.plan.factor).ok_or(UNSUPPORTED)?;
        let mask = match op.opcode {
            _ if self.this_loop.is_invariant(f, tested) => return Err("it chooses by an invariant condition"),
            Opcode::Fcmp
                if matches!(
                    op.float_cc(),
                    FloatCC::Eq | FloatCC::Ne | FloatCC::Lt | FloatCC::Le | FloatCC::Gt | FloatCC::Ge
                ) =>
            {
                self.apply(f, op, &args, f.ty(args[0]))?
            }
            Opcode::Icmp if matches!(f.ty(args[0]), Type::I8 | Type::I16 | Type::I32) => {
                let width = exact_width(f, &args, least, op.int_cc().is_signed());
                self.apply(f, op, &args, width)?
            }
            _ if matches!(f.ty(tested), Type::I8 | Type::I16 | Type::I32) => {
                let width = exact_width(f, &[tested], least, false);
                let zero = f.before(self.setup).constant_bits(vector_of(width), 0);
                self.vectors(f, tested, width)?
                    .into_iter()
                    .map(|vector| f.before(self.body).icmp(IntCC::Ne, vector, zero))
                    .collect()
            }
            _ => return Err(UNSUPPORTED),
        };
        self.count(lane)?;
        let mask = self.widen(f, mask, lane, true);
        Ok(self.narrow(f, mask, lane, false))
    }

    fn widen(&self, f: &mut Function, mut vectors: Values, lane: Type, is_signed: bool) -> Values {
        let halves =
            if is_signed { [Opcode::SwidenLow, Opcode::SwidenHigh] } else { [Opcode::UwidenLow, Opcode::UwidenHigh] };
        while f.ty(vectors[0]).lane().bits() < lane.bits() {
            let each = vectors.into_iter().flat_map(|vector| halves.map(|half| (half, vector)));
            vectors = each.map(|(half, vector)| f.before(self.body).value(half, &[vector])).collect();
        }
        vectors
    }

    /// Keeps the low bits of each lane. The instructions saturate, so other bits are cleared unless the value `fits`.
    fn narrow(&self, f: &mut Function, mut vectors: Values, lane: Type, fits: bool) -> Values {
        loop {
            let (wide, at) = (f.ty(vectors[0]), self.body);
            let opcode = match wide {
                _ if wide.lane().bits() <= lane.bits() => return vectors,
                Type::I16X8 if !fits => {
                    let low = f.before(self.setup).constant_bits(wide, pack(Type::I16, |_| 0xff));
                    vectors = vectors.into_iter().map(|vector| f.before(at).band(vector, low)).collect();
                    Opcode::Unarrow
                }
                Type::I16X8 => Opcode::Unarrow,
                Type::I32X4 if !fits || lane != Type::I8 => {
                    let raised = self.shift(f, Opcode::Ishl, vectors, 16);
                    vectors = self.shift(f, Opcode::Sshr, raised, 16);
                    Opcode::Snarrow
                }
                Type::I32X4 => Opcode::Snarrow,
                _ => Opcode::Shuffle,
            };
            let join = |pair: &[Value]| match opcode {
                Opcode::Shuffle => {
                    let [a, b] = [pair[0], pair[1]].map(|vector| reinterpret(f, at, vector, Type::I8X16));
                    let even_words =
                        f.before(at).shuffle(a, b, std::array::from_fn(|byte| (byte / 4 * 8 + byte % 4) as u8));
                    reinterpret(f, at, even_words, Type::I32X4)
                }
                _ => f.before(at).value(opcode, pair),
            };
            vectors = vectors.chunks(2).map(join).collect();
        }
    }
}

/// The narrowest type, from `least` on, that holds these values whole.
fn exact_width(f: &Function, values: &[Value], least: Type, is_signed: bool) -> Type {
    let own = f.ty(values[0]);
    let holds = |narrow: Type, range: Range| match Range::full(narrow) {
        full if is_signed => full.signed.0 <= range.signed.0 && range.signed.1 <= full.signed.1,
        full => range.unsigned.1 <= full.unsigned.1,
    };
    let mut candidates =
        [Type::I8, Type::I16, Type::I32].into_iter().filter(|ty| (least.bits()..own.bits()).contains(&ty.bits()));
    candidates.find(|&narrow| values.iter().all(|&value| holds(narrow, Range::of_value(f, value, 6)))).unwrap_or(own)
}

/// The bits of a vector, given each of its lanes.
fn pack(lane: Type, number: impl Fn(i64) -> i64) -> u128 {
    (0..16 / lane.bytes())
        .map(|index| u128::from(lane.zero_extend(number(index.into()))) << (index * lane.bits()))
        .sum()
}

/// Builds, before `at`, the combination of `start` with every lane of some vectors.
pub fn fold_lanes(f: &mut Function, at: Inst, opcode: Opcode, start: Value, vectors: &[Value]) -> Value {
    let Some(all) = vectors.iter().copied().reduce(|a, b| f.before(at).value(opcode, &[a, b])) else { return start };
    (0..f.ty(all).lanes() as u8).fold(start, |so_far, lane| {
        let value = f.before(at).extractlane(all, lane);
        f.before(at).value(opcode, &[so_far, value])
    })
}
