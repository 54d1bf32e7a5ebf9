//! Proves that a step which moves values between registers and slots left each instruction its inputs.
//!
//! As regalloc2's checker does, it runs the code on symbolic values until nothing changes. Here the listings from
//! before and after the step run side by side. Each has its own cells and its own transfers between them. Their
//! other instructions must pair up and read equal values, and each pair gives its two results one new value. Where
//! paths meet, two cells stay equal only if they are so on every path.

use super::Flaw;
use super::cells::{Cell, live_at_entries};
use super::meaning::{Computation, Source, Transfer};
use super::state::{EntryState, Held, Side, State, Value, WHOLE, meet, write};
use crate::x86_64::inst::{Inst, Op, Special};
use crate::x86_64::listing::{Block, BlockId, Exit, Listing};
use crate::x86_64::registers::{Class, RegSet};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir;
use cranelift_codegen::packed_option::PackedOption;
use rustc_hash::FxHashMap;

/// The listing before the step. Until the comparison, each instruction's origin is a number of its own.
pub struct Witness {
    blocks: PrimaryMap<BlockId, Block>,
    successors: SecondaryMap<BlockId, Vec<BlockId>>,
    live: SecondaryMap<BlockId, Vec<Cell>>,
    /// By those numbers.
    numbered: PrimaryMap<ir::Inst, Original>,
}

struct Original {
    origin: PackedOption<ir::Inst>,
    is_computation: bool,
}

struct Checker<'a> {
    witness: &'a Witness,
    listing: &'a Listing,
    live_after: SecondaryMap<BlockId, Vec<Cell>>,
    at_entries: SecondaryMap<BlockId, Option<EntryState>>,
    is_stale: SecondaryMap<BlockId, bool>,
    constants: FxHashMap<Source, u32>,
    computed: u32,
}

impl Witness {
    pub fn new(listing: &mut Listing) -> Witness {
        let mut numbered: PrimaryMap<ir::Inst, Original> = PrimaryMap::new();
        let mut successors: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
        for &block in &listing.order {
            successors[block] = listing.successors(block).to_vec();
            for inst in &mut listing.blocks[block].insts {
                let is_transfer = Transfer::of(inst, &listing.constants).is_some_and(|transfer| !transfer.may_extend());
                let is_computation = !is_transfer && inst.op != Op::Deleted;
                inst.origin = numbered.push(Original { origin: inst.origin, is_computation }).into();
            }
        }
        Witness { blocks: listing.blocks.clone(), successors, live: live_at_entries(listing), numbered }
    }

    /// Also gives the instructions their origins back.
    pub fn compare(self, listing: &mut Listing) -> Result<(), Flaw> {
        let checker = Checker {
            witness: &self,
            listing: &*listing,
            live_after: live_at_entries(listing),
            at_entries: SecondaryMap::new(),
            is_stale: SecondaryMap::new(),
            constants: FxHashMap::default(),
            computed: 0,
        };
        checker.run()?;
        for &block in &listing.order {
            for inst in &mut listing.blocks[block].insts {
                inst.origin = inst.origin.expand().map_or(None.into(), |number| self.numbered[number].origin);
            }
        }
        Ok(())
    }

    fn comes_from_computation(&self, inst: &Inst) -> bool {
        inst.origin.expand().is_some_and(|number| self.numbered[number].is_computation)
    }
}

impl Checker<'_> {
    fn run(mut self) -> Result<(), Flaw> {
        let (listing, mut state) = (self.listing, State::default());
        listing.needs.registers.iter().for_each(|reg| self.define(&mut state, reg.into(), reg.into(), WHOLE));
        self.arrive(listing.entry(), &state);
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for &block in &listing.order {
                if std::mem::take(&mut self.is_stale[block]) {
                    self.run_block(block)?;
                    is_changing = true;
                }
            }
        }
        Ok(())
    }

    fn run_block(&mut self, id: BlockId) -> Result<(), Flaw> {
        let (witness, listing) = (self.witness, self.listing);
        let mut state: State = self.at_entries[id].iter().flatten().copied().collect();
        let mut old_insts = witness.blocks[id].insts.iter();
        for (index, new) in listing.blocks[id].insts.iter().enumerate() {
            // What is put in beside a computation may have its origin.
            let is_computation = witness.comes_from_computation(new) && new.as_copy().is_none() && !is_remade(new);
            let outcome = if is_computation {
                match self.next_computation(&mut state, &mut old_insts) {
                    Some(old) if old.origin == new.origin => self.compute(&mut state, old, new),
                    _ => Err("an instruction is lost, repeated or out of order".to_owned()),
                }
            } else {
                self.transfer(&mut state, Side::After, new)
            };
            outcome.map_err(|message| Flaw::new(id, index, message))?;
        }
        if self.next_computation(&mut state, &mut old_insts).is_some() {
            return Err(Flaw::at_exit(id, "an instruction is lost"));
        }
        self.leave(id, &state).map_err(|message| Flaw::at_exit(id, message))
    }

    /// Runs the old listing up to its next computation.
    fn next_computation<'i>(&mut self, state: &mut State, insts: &mut std::slice::Iter<'i, Inst>) -> Option<&'i Inst> {
        loop {
            let inst = insts.next()?;
            if self.witness.comes_from_computation(inst) {
                return Some(inst);
            }
            self.transfer(state, Side::Before, inst).expect("what computes nothing is a transfer");
        }
    }

    fn read(&mut self, state: &State, side: Side, source: Source) -> Option<Held> {
        let value = match source {
            Source::Cell(cell) => return state.get(&(side, cell)).copied(),
            Source::Number(number) => Value::Number(number),
            Source::Constant(..) => {
                let next = self.constants.len() as u32;
                Value::Constant(*self.constants.entry(source).or_insert(next))
            }
        };
        Some(Held { value, bytes: WHOLE })
    }

    fn transfer(&mut self, state: &mut State, side: Side, inst: &Inst) -> Result<(), String> {
        if inst.op == Op::Deleted {
            return Ok(());
        }
        let Transfer { to, from, size } = Transfer::of(inst, &self.listing.constants).ok_or("an instruction is new")?;
        let held = self.read(state, side, from);
        // A constant that is made in a register fills it.
        let size = if matches!((to, from), (Cell::Reg(_), Source::Constant(..))) { WHOLE } else { size };
        write(state, side, to, held.map(|held| Held { bytes: held.bytes.min(size), ..held }));
        if inst.writes_flags() {
            write(state, side, Cell::Flags, None);
        }
        Ok(())
    }

    fn compute(&mut self, state: &mut State, old_inst: &Inst, new_inst: &Inst) -> Result<(), String> {
        let [old, mut new] = [old_inst, new_inst].map(|inst| Computation::of(inst, &self.listing.constants));
        if old.operation != new.operation
            || (old.inputs.len(), old.outputs.len()) != (new.inputs.len(), new.outputs.len())
        {
            return Err("the operation has changed".to_owned());
        }
        if new.commutes() && self.compare_inputs(state, &old, &new).is_err() {
            new.inputs.reverse();
        }
        self.compare_inputs(state, &old, &new)?;
        for reg in old_inst.fixed().clobbers.iter() {
            write(state, Side::Before, reg.into(), None);
            write(state, Side::After, reg.into(), None);
        }
        if new_inst.is(Special::Call) {
            forget_upper_halves(state);
        }
        // If `mulx` names one register for both its results, the first stays.
        for (&before, &after) in old.outputs.iter().zip(&new.outputs).rev() {
            let bytes = if let Cell::Slot(_) = after { new_inst.size } else { WHOLE };
            self.define(state, before, after, bytes);
        }
        let flags = self.new_value();
        for (side, inst) in [(Side::Before, old_inst), (Side::After, new_inst)] {
            if inst.writes_flags() {
                write(state, side, Cell::Flags, Some(flags));
            }
        }
        Ok(())
    }

    fn compare_inputs(&mut self, state: &State, old: &Computation, new: &Computation) -> Result<(), String> {
        let mut pairs = old.inputs.iter().zip(&new.inputs);
        pairs.try_for_each(|(&(before, _), &(after, size))| self.compare_input(state, before, after, size))
    }

    fn compare_input(&mut self, state: &State, before: Source, after: Source, size: u8) -> Result<(), String> {
        // What was never set may become anything.
        let Some(wanted) = self.read(state, Side::Before, before) else { return Ok(()) };
        let found = self.read(state, Side::After, after);
        if found.is_some_and(|found| found.value == wanted.value && found.bytes >= wanted.bytes.min(size)) {
            return Ok(());
        }
        let name = |source| if let Source::Cell(cell) = source { cell.to_string() } else { "a constant".to_owned() };
        Err(format!("{} does not hold the value of {}", name(after), name(before)))
    }

    fn new_value(&mut self) -> Held {
        self.computed += 1;
        Held { value: Value::Computed(self.computed), bytes: WHOLE }
    }

    fn define(&mut self, state: &mut State, before: Cell, after: Cell, bytes: u8) {
        let held = self.new_value();
        write(state, Side::Before, before, Some(held));
        write(state, Side::After, after, Some(Held { bytes, ..held }));
    }

    fn leave(&mut self, id: BlockId, state: &State) -> Result<(), String> {
        let (witness, listing) = (self.witness, self.listing);
        let condition = |exit| if let Exit::Branch { condition, .. } = exit { Some(condition) } else { None };
        let (old_targets, new_targets) = (&witness.successors[id], listing.successors(id));
        let tested = condition(witness.blocks[id].exit);
        if tested != condition(listing.blocks[id].exit) || old_targets.len() != new_targets.len() {
            return Err("the exit has changed".to_owned());
        }
        if tested.is_some() {
            self.compare_input(state, Source::Cell(Cell::Flags), Source::Cell(Cell::Flags), 0)?;
        }
        for (&old, &new) in old_targets.iter().zip(new_targets) {
            if new == old {
                self.arrive(old, state);
                continue;
            }
            if witness.blocks.is_valid(new) || listing.blocks[new].exit != Exit::Jump(old) {
                return Err(format!("the edge to {old} leads to {new}"));
            }
            let mut on_edge = state.clone();
            listing.blocks[new].insts.iter().try_for_each(|inst| self.transfer(&mut on_edge, Side::After, inst))?;
            self.arrive(old, &on_edge);
        }
        Ok(())
    }

    fn arrive(&mut self, block: BlockId, state: &State) {
        let met = match &self.at_entries[block] {
            Some(known) => meet(known.iter().copied(), state),
            None => {
                let before = self.witness.live[block].iter().map(|&cell| (Side::Before, cell));
                let after = self.live_after[block].iter().map(|&cell| (Side::After, cell));
                meet(before.chain(after).filter_map(|key| Some((key, *state.get(&key)?))), state)
            }
        };
        if self.at_entries[block].as_ref() != Some(&met) {
            (self.at_entries[block], self.is_stale[block]) = (Some(met), true);
        }
    }
}

/// No calling convention keeps more than 16 bytes of a vector register.
fn forget_upper_halves(state: &mut State) {
    for reg in (RegSet::of_class(Class::Vector) & RegSet::BASIC).iter() {
        state.entry((Side::After, reg.into())).and_modify(|held| held.bytes = held.bytes.min(16));
    }
}

/// Whether it makes a constant, other than by extending one.
fn is_remade(inst: &Inst) -> bool {
    inst.is_constant() && !matches!(inst.op, Op::Movzx(_) | Op::Movsx(_))
}
