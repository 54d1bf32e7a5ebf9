//! Finds how many bits of each virtual register matter, drops the extensions that change nothing, and uses constants.

use crate::risc::inst::{Inst, Op};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use smallvec::SmallVec;
use std::collections::VecDeque;

/// A register whose width has grown so often is taken for full, which bounds the work.
const MOST_CHANGES: u8 = 4;
/// Of one instruction.
const MOST_REWRITES: usize = 3;

pub type Widths<'a> = &'a dyn Fn(Reg) -> Width;

/// The value fits in so many bits as an unsigned number, and in so many as a signed one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Width {
    pub unsigned: u8,
    pub signed: u8,
    pub constant: Option<i64>,
}

impl Width {
    pub const FULL: Width = Width::signed(64);

    pub const fn signed(bits: u8) -> Width {
        Width { unsigned: 64, signed: bits, constant: None }
    }

    pub fn unsigned(bits: u8) -> Width {
        Width { unsigned: bits, signed: (bits + 1).min(64), constant: None }
    }

    pub fn extended(bits: u8, is_signed: bool) -> Width {
        if is_signed { Width::signed(bits) } else { Width::unsigned(bits) }
    }

    pub fn of(value: i64) -> Width {
        let [unsigned, magnitude] = [value, value ^ value >> 63].map(|bits| 64 - bits.leading_zeros() as u8);
        Width { unsigned, signed: magnitude + 1, constant: Some(value) }
    }

    /// That of either, or of their bitwise "or".
    pub fn widest(self, other: Width) -> Width {
        Width { unsigned: self.unsigned.max(other.unsigned), signed: self.signed.max(other.signed), constant: None }
    }

    /// That of their bitwise "and".
    pub fn masked(self, other: Width) -> Width {
        let unsigned = Width::unsigned(self.unsigned.min(other.unsigned));
        Width { signed: unsigned.signed.min(self.signed.max(other.signed)), ..unsigned }
    }

    /// That of its extension from so many bits.
    pub fn extend(self, bits: u8, is_signed: bool) -> Width {
        let spare = 64 - bits;
        match self.constant {
            Some(value) if is_signed => Width::of(value << spare >> spare),
            Some(value) => Width::of(value & (u64::MAX >> spare) as i64),
            None if self.fits(bits, is_signed) => self,
            None => Width::extended(bits, is_signed),
        }
    }

    pub fn fits(self, bits: u8, is_signed: bool) -> bool {
        (if is_signed { self.signed } else { self.unsigned }) <= bits
    }
}

fn result_width(listing: &Listing, inst: &Inst, of: Widths) -> Width {
    match inst.op {
        Op::Copy => of(inst.last()),
        Op::Constant => Width::of(inst.immediate),
        Op::Extend { bits, is_signed } if inst.immediate == 0 => of(inst.last()).extend(bits, is_signed),
        Op::Pure | Op::Effect | Op::Load(_) if inst.writes().count() == 1 => (listing.processor.width)(inst, of),
        _ => Width::FULL,
    }
}

/// The instructions that write virtual registers. With each is whether it copies an argument or a call's result whose
/// sign the other function has extended from 32 bits.
fn definitions(listing: &Listing) -> Vec<(&Inst, bool)> {
    let (result, mut found) = (Reg::general(listing.processor.first_argument), Vec::new());
    for &block in &listing.order {
        let mut extended = if block == listing.order[0] { listing.extended_arguments } else { RegSet::EMPTY };
        for inst in &listing.blocks[block].insts {
            if inst.writes().any(|reg| !reg.is_real()) {
                found.push((inst, inst.op == Op::Copy && extended.contains(inst.last())));
            }
            if inst.calls() && inst.immediate == 32 {
                extended = result.into();
            } else if inst.op != Op::Copy || inst.first().is_real() {
                extended = RegSet::EMPTY;
            }
        }
    }
    found
}

/// Each is wide enough for all of the register's definitions.
fn find(listing: &Listing) -> Vec<Option<Width>> {
    let mut widths = vec![None; listing.reg_count];
    widths[..Reg::REAL_COUNT].fill(Some(Width::FULL));
    let mut changes = vec![0; listing.reg_count];
    let definitions = definitions(listing);
    let readers = readers(&definitions, listing.reg_count);
    let mut pending: VecDeque<usize> = (0..definitions.len()).collect();
    let mut is_pending = vec![true; definitions.len()];
    while let Some(number) = pending.pop_front() {
        is_pending[number] = false;
        let (inst, arrives_extended) = definitions[number];
        let is_known = |reg: Reg| reg.is_float() || widths[reg.index()].is_some();
        if !inst.reads().all(is_known) {
            continue;
        }
        let of = |reg: Reg| widths[reg.index()].unwrap_or(Width::FULL);
        let found = if arrives_extended { Width::signed(32) } else { result_width(listing, inst, &of) };
        for index in inst.writes().filter(|reg| !reg.is_float()).map(Reg::index) {
            let joined = widths[index].filter(|&known| known != found).map_or(found, |known| known.widest(found));
            if widths[index] == Some(joined) {
                continue;
            }
            changes[index] += 1;
            widths[index] = Some(if changes[index] > MOST_CHANGES { Width::FULL } else { joined });
            pending.extend(readers[index].iter().filter(|&&reader| !std::mem::replace(&mut is_pending[reader], true)));
        }
    }
    widths
}

/// For each register, the numbers of the definitions that read it.
fn readers(definitions: &[(&Inst, bool)], reg_count: usize) -> Vec<SmallVec<[usize; 2]>> {
    let mut readers = vec![SmallVec::new(); reg_count];
    for (number, (inst, _)) in definitions.iter().enumerate() {
        inst.reads().for_each(|reg| readers[reg.index()].push(number));
    }
    readers
}

pub fn drop_extensions(listing: &mut Listing) {
    let (widths, processor) = (find(listing), listing.processor);
    let of = |reg: Reg| widths[reg.index()].unwrap_or(Width::FULL);
    for id in listing.order.clone() {
        for index in 0..listing.blocks[id].insts.len() {
            let constant = result_width(listing, &listing.blocks[id].insts[index], &of).constant;
            let inst = &mut listing.blocks[id].insts[index];
            match (inst.op, constant) {
                (Op::Extend { .. }, Some(value)) => inst.become_like(Inst::define(Op::Constant, inst.first(), value)),
                // One word is as cheap as the copy, and keeps nothing alive.
                (Op::Copy, Some(value @ -2048..2048)) => {
                    inst.become_like(Inst::define(Op::Constant, inst.first(), value))
                }
                (Op::Extend { bits, is_signed }, _) if inst.immediate == 0 && of(inst.last()).fits(bits, is_signed) => {
                    inst.op = Op::Copy;
                }
                _ => {}
            }
            for _ in 0..MOST_REWRITES {
                let Some(simpler) = (processor.use_widths)(inst, &of) else { break };
                inst.become_like(simpler);
            }
        }
    }
}
