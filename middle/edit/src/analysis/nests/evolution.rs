//! Integers as affine functions of the iteration numbers of a nest's loops.
//!
//! The coefficients are polynomials in values from before the nest, so `a[i][j]` of a variable-length array is affine.

use super::counters::recurrence;
use super::{Nest, defining_block, is_word, number};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;

const DEPTH: u32 = 24;
const MOST_TERMS: usize = 16;

/// Which number a value's bits stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// Any that has those low bits.
    Wrapping,
    Signed,
    Unsigned,
}

pub struct Evolutions<'a> {
    nest: Nest<'a>,
    known: FxHashMap<(Value, Reading), Option<Sum>>,
}

impl Nest<'_> {
    pub fn evolution(&self, value: Value) -> Option<Sum> {
        Evolutions::new(*self).at(value, Reading::Wrapping, defining_block(self.func, value))
    }
}

impl<'a> Evolutions<'a> {
    pub fn new(nest: Nest<'a>) -> Evolutions<'a> {
        Evolutions { nest, known: FxHashMap::default() }
    }

    /// A value as a block sees it, where no value stands for 0. What a finished loop left behind is not affine.
    pub fn at(&mut self, value: Value, reading: Reading, block: Block) -> Option<Sum> {
        let sum = if value == Value::NONE { Sum::default() } else { self.of(value, reading, DEPTH)? };
        let mut loops = sum.terms().iter().filter_map(|term| term.iteration.some());
        loops.all(|id| self.nest.with(id).contains(block)).then_some(sum)
    }

    fn of(&mut self, value: Value, reading: Reading, depth: u32) -> Option<Sum> {
        let func = self.nest.func;
        let ty = Some(func.ty(value)).filter(|&ty| is_word(ty))?;
        if let Some(number) = number(func, value) {
            return Some(Sum::from(if reading == Reading::Unsigned { ty.zero_extend(number) as i64 } else { number }));
        }
        if let Some(known) = self.known.get(&(value, reading)) {
            return known.clone();
        }
        // A step that depends on its own counter meets this.
        self.known.insert((value, reading), None);
        let expanded = if depth == 0 { None } else { self.expand(value, reading, depth - 1) };
        let sum = expanded.filter(|sum| sum.terms().len() <= MOST_TERMS).or_else(|| {
            let kind = match reading {
                _ if ty == Type::I64 => FactorKind::Value,
                Reading::Unsigned => FactorKind::Unsigned,
                _ => FactorKind::Signed,
            };
            (!self.nest.defines(value)).then(|| single(kind, value.0))
        });
        self.known.insert((value, reading), sum.clone());
        sum
    }

    /// Whether a reading of a result is the same arithmetic on the readings of the operands.
    fn distributes(&self, value: Value, reading: Reading) -> bool {
        let flags = self.nest.func.facts[self.nest.func.values[value].inst].flags;
        match reading {
            Reading::Wrapping => true,
            Reading::Signed => flags.contains(InstFlags::NO_SIGNED_WRAP),
            Reading::Unsigned => flags.contains(InstFlags::NO_UNSIGNED_WRAP),
        }
    }

    fn expand(&mut self, value: Value, reading: Reading, depth: u32) -> Option<Sum> {
        let func = self.nest.func;
        let (op, args) = func.definition(value);
        match op.opcode {
            Opcode::Nop => return self.parameter(value, reading, depth),
            Opcode::StackAddr => return Some(single(FactorKind::Slot, op.entity).moved(op.imm)),
            Opcode::SymbolValue => return Some(single(FactorKind::Symbol, op.entity).moved(op.imm)),
            Opcode::Sextend if reading != Reading::Unsigned => return self.of(args[0], Reading::Signed, depth),
            Opcode::Uextend => return self.of(args[0], Reading::Unsigned, depth),
            Opcode::Ireduce if reading == Reading::Wrapping => return self.of(args[0], reading, depth),
            _ if !self.distributes(value, reading) => return None,
            _ => {}
        }
        let mut arg = |index: usize| self.of(args[index], reading, depth);
        match op.opcode {
            Opcode::Iadd => Some(arg(0)?.plus(&arg(1)?)),
            Opcode::Isub => Some(arg(0)?.minus(&arg(1)?)),
            Opcode::Imul => arg(0)?.product(&arg(1)?),
            Opcode::Ineg => Some(arg(0)?.scaled(-1)),
            Opcode::Ishl => Some(arg(0)?.scaled(1 << (number(func, args[1])? as u32 & (op.ty.bits() - 1)))),
            Opcode::Bnot if reading == Reading::Wrapping => Some(arg(0)?.scaled(-1).moved(-1)),
            _ => None,
        }
    }

    /// A parameter to which each iteration of its loop adds the same amount.
    fn parameter(&mut self, param: Value, reading: Reading, depth: u32) -> Option<Sum> {
        let func = self.nest.func;
        let own_loop = self.nest.loop_of(func.values[param].block).filter(|_| self.nest.defines(param))?;
        let (start, next) = recurrence(func, own_loop.entry()?, param)?;
        let (op, args) = func.definition(next);
        let (step, sign) = match (op.opcode, args) {
            (Opcode::Iadd, &[from, step] | &[step, from]) if from == param => (step, 1),
            (Opcode::Isub, &[from, step]) if from == param => (step, -1),
            _ => return None,
        };
        if !self.distributes(next, reading) {
            return None;
        }
        let travel = self.of(step, reading, depth)?.scaled(sign).product(&Sum::iteration(own_loop.id))?;
        Some(self.of(start, reading, depth)?.plus(&travel))
    }
}

fn single(kind: FactorKind, handle: u32) -> Sum {
    Term { first: Factor { kind, handle }, ..Term::constant(1) }.into()
}
