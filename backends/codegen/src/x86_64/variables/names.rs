//! Which virtual register is which value of the IR, just after renaming.
//!
//! Cranelift does not say, but the origins do. Of the registers that an instruction's code sets, only its result is read
//! by other code. A block's parameter is the register into which an edge copies its argument. Where either rule gives
//! more than one answer, the value has none.

use super::Search;
use crate::x86_64::disguise::{ParameterPlace, parameter_places};
use crate::x86_64::inst::{Inst, Role};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use crate::x86_64::registers::{Class, RAX, RDX, Reg};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, BlockCall, Function, InstructionData, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A parameter that is passed another's value is found a round later.
const ROUNDS: usize = 6;
/// Beyond so many arguments an edge is not looked at.
const MOST_ARGUMENTS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Register {
    /// How many instructions set it afresh.
    definitions: u32,
    /// What the code that computes it comes from.
    maker: Option<ir::Inst>,
    /// What it is a copy of, if the last instruction to set it is a copy.
    source: Option<Reg>,
    /// Other code than its maker's reads it.
    escapes: Option<Reg>,
}

struct Namer<'a> {
    func: &'a Function,
    listing: &'a Listing,
    registers: Vec<Register>,
    names: SecondaryMap<Value, Option<Reg>>,
}

pub fn name(func: &Function, listing: &Listing, search: &Search) -> Vec<(Reg, Value)> {
    let registers = vec![Register::default(); listing.reg_count];
    let mut namer = Namer { func, listing, registers, names: SecondaryMap::with_capacity(func.dfg.num_values()) };
    namer.survey();
    namer.name_results(&search.operation_results);
    namer.name_entry();
    let mut edges = namer.edges();
    for _ in 0..ROUNDS {
        let count = edges.len();
        edges.retain(|&(carrier, call)| !namer.name_parameters(carrier, call));
        if edges.len() == count {
            break;
        }
    }
    namer.name_extended();
    search.disguised.iter().filter_map(|&(value, stand_in)| Some((namer.holder(stand_in, false)?, value))).collect()
}

/// The two sides of a copy between virtual registers, unless the next instruction goes on to compute in it.
fn plain_copy(insts: &[Inst], index: usize) -> Option<(Reg, Reg)> {
    let (to, from) = insts[index].as_copy().filter(|(to, from)| !to.is_real() && !from.is_real())?;
    let mut is_modified = false;
    for next in insts[index + 1..].iter().take(2) {
        next.visit(|reg, role| is_modified |= reg == to && role == Role::Both);
    }
    (!is_modified).then_some((to, from))
}

impl Namer<'_> {
    fn survey(&mut self) {
        let blocks = || self.listing.order.iter().map(|&block| &self.listing.blocks[block].insts);
        for (insts, index) in blocks().flat_map(|insts| (0..insts.len()).map(move |index| (insts, index))) {
            let (inst, is_copy) = (&insts[index], plain_copy(insts, index).is_some());
            inst.visit(|reg, role| {
                let register = &mut self.registers[reg.index()];
                if role == Role::Def && !reg.is_real() {
                    register.definitions += 1;
                    register.maker = inst.origin.expand().filter(|_| !is_copy);
                    register.source = inst.as_copy().map(|(_, from)| from).filter(|from| is_copy || from.is_real());
                }
            });
        }
        for (insts, index) in blocks().flat_map(|insts| (0..insts.len()).map(move |index| (insts, index))) {
            let (inst, is_copy) = (&insts[index], plain_copy(insts, index).is_some());
            inst.visit(|reg, role| {
                let register = &mut self.registers[reg.index()];
                if role == Role::Use && (is_copy || register.maker != inst.origin.expand()) {
                    register.escapes = Some(reg);
                }
            });
        }
    }

    fn name_results(&mut self, of_operations: &FxHashMap<ir::Inst, Value>) {
        let dfg = &self.func.dfg;
        let mut counts = SecondaryMap::<Value, u32>::with_capacity(dfg.num_values());
        for register in self.registers.iter().filter(|register| register.definitions == 1) {
            let (Some(maker), Some(reg)) = (register.maker, register.escapes) else { continue };
            let is_alike = |&&value: &&Value| dfg.value_type(value).is_int() == (reg.class == Class::General);
            let results = of_operations.get(&maker).map_or(dfg.inst_results(maker), std::slice::from_ref);
            let result = match (results, register.source) {
                (results @ [_], _) => results.iter().find(is_alike),
                (results, Some(source)) if dfg.insts[maker].opcode().is_call() => {
                    let order = if reg.class == Class::General { [RAX, RDX] } else { [0, 1].map(Reg::xmm) };
                    order
                        .iter()
                        .position(|&known| known == source)
                        .and_then(|at| results.iter().filter(is_alike).nth(at))
                }
                _ => None,
            };
            if let Some(&result) = result {
                counts[result] += 1;
                self.names[result] = (counts[result] == 1).then_some(reg);
            }
        }
    }

    fn name_entry(&mut self) {
        let params = self.func.layout.entry_block().map_or(&[][..], |entry| self.func.dfg.block_params(entry));
        let first = self.listing.blocks[self.listing.entry()].insts.iter();
        let received =
            first.map_while(|inst| inst.as_copy().filter(|(_, from)| from.is_real() && inst.origin.is_none()));
        let places = parameter_places(&self.func.signature);
        for (to, from) in received {
            let index = places.iter().position(|&place| place == ParameterPlace::Register(from));
            index.into_iter().for_each(|index| self.names[params[index]] = Some(to));
        }
    }

    /// The edges that pass values, each with the block that holds its copies. That of a branch is a block of its own.
    fn edges(&self) -> Vec<(BlockId, BlockCall)> {
        let (dfg, blocks) = (&self.func.dfg, &self.listing.blocks);
        let mut edges = Vec::new();
        for &block in &self.listing.order {
            let Some(branch) = blocks[block].origin.expand() else { continue };
            let calls = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
            let passes = |call: &&BlockCall| (1..=MOST_ARGUMENTS).contains(&call.len(&dfg.value_lists));
            if let (Opcode::Jump, Exit::Jump(_)) = (dfg.insts[branch].opcode(), blocks[block].exit) {
                edges.extend(calls.iter().filter(passes).map(|&call| (block, call)));
                continue;
            }
            for &carrier in self.listing.successors(block).iter().take(MOST_ARGUMENTS) {
                let (None, Exit::Jump(next)) = (blocks[carrier].origin.expand(), blocks[carrier].exit) else {
                    continue;
                };
                let target = blocks[next].origin.expand().and_then(|inst| self.func.layout.inst_block(inst));
                let mut leading = calls.iter().filter(|call| Some(call.block(&dfg.value_lists)) == target);
                if let (Some(call), None) = (leading.next().filter(passes), leading.next()) {
                    edges.push((carrier, *call));
                }
            }
        }
        edges
    }

    /// Says whether all the target's parameters now have names.
    fn name_parameters(&mut self, carrier: BlockId, call: BlockCall) -> bool {
        let dfg = &self.func.dfg;
        let params = dfg.block_params(call.block(&dfg.value_lists));
        if params.iter().all(|&param| self.names[param].is_some()) {
            return true;
        }
        let insts = &self.listing.blocks[carrier].insts;
        // A parameter that is about to be overwritten is saved in a register of its own first.
        let original = |reg: Reg| match self.registers[reg.index()] {
            Register { definitions: 1, source: Some(source), .. } if !source.is_real() => source,
            _ => reg,
        };
        let copies = (0..insts.len()).filter_map(|index| plain_copy(insts, index));
        let copies = copies.filter(|(to, _)| self.registers[to.index()].definitions > 1);
        let copies: SmallVec<[(Reg, Reg); 8]> = copies.map(|(to, from)| (to, original(from))).collect();
        let args = call.args(&dfg.value_lists).filter_map(|arg| arg.as_value());
        let sources: SmallVec<[Option<Reg>; 8]> = args.map(|arg| self.holder(arg, true).map(original)).collect();
        for (&param, &source) in params.iter().zip(&sources) {
            let is_taken = |reg: Reg| params.iter().any(|&other| self.names[other] == Some(reg));
            let rivals =
                params.iter().zip(&sources).filter(|&(&it, &other)| other == source && self.names[it].is_none());
            let mut fed = copies.iter().filter(|&&(to, from)| Some(from) == source && !is_taken(to));
            if let (None, 1, Some(&(to, _)), None) = (self.names[param], rivals.count(), fed.next(), fed.next()) {
                self.names[param] = Some(to);
            }
        }
        params.iter().all(|&param| self.names[param].is_some())
    }

    /// What is loaded and extended in one instruction has no register of its own, but is the low end of another's.
    fn name_extended(&mut self) {
        let dfg = &self.func.dfg;
        for inst in self.func.layout.blocks().flat_map(|block| self.func.layout.block_insts(block)) {
            if let InstructionData::Unary { opcode: Opcode::Uextend | Opcode::Sextend, arg } = dfg.insts[inst]
                && dfg.value_def(arg).inst().is_some_and(|load| dfg.insts[load].opcode().can_load())
            {
                self.names[arg] = self.names[arg].or(self.names[dfg.first_result(inst)]);
            }
        }
    }

    /// Looks through the operations that need no code. An extension with no register of its own may have been folded
    /// into its user, so it is known to need none only where it `is_passed` along an edge.
    fn holder(&self, mut value: Value, is_passed: bool) -> Option<Reg> {
        let dfg = &self.func.dfg;
        loop {
            if self.names[value].is_some() {
                return self.names[value];
            }
            let inst = dfg.value_def(value).inst()?;
            let operand = *dfg.inst_args(inst).first()?;
            let (from, to) = (dfg.value_type(operand), dfg.value_type(value));
            match dfg.insts[inst].opcode() {
                Opcode::Ireduce if from.bytes() <= 8 => {}
                Opcode::Bitcast if from.is_int() == to.is_int() => {}
                Opcode::Uextend if is_passed => {}
                _ => return None,
            }
            value = operand;
        }
    }
}
