//! Registers, branches, and the choice of what carries out each instruction.

use super::{Action, Machine, Values};
use crate::operations::Evaluator;
use crate::validate::Changes;
use crate::word::{Parts, Word, ones};
use crate::{Step, Stop};
use gantry_plugin_abi::{Block, Edge, Inst, Op, Opcode, Slot, Symbol, Trap, Type, Value};
use smallvec::{SmallVec, smallvec};

/// What floating point costs in software, and a lane of a vector, beside an operation on integers.
const FLOAT_FUEL: u64 = 3;
const LANE_FUEL: u64 = 1;

impl Machine<'_, '_> {
    /// Runs the current frame to its return, and gives the results.
    pub(super) fn run_frame(&mut self, args: Values) -> Step<Values> {
        let func = self.frame.func;
        let registers = self.frame.first_register + func.values.count();
        if self.space.registers.len() < registers {
            self.space.registers.resize(registers, Word::default());
        }
        let mut block = func.view.entry;
        func.params(block).iter().zip(args).for_each(|(&param, (_, arg))| self.set(param, arg));
        loop {
            self.note_visit(block)?;
            let last = func.blocks[block].last;
            let mut inst = func.blocks[block].first;
            while inst != last {
                self.begin(inst)?;
                self.execute(inst)?;
                inst = func.insts[inst].next;
            }
            self.begin(last)?;
            match func.op(last).opcode {
                Opcode::Return => return Ok(self.values(func.args(last))),
                Opcode::ReturnCall | Opcode::ReturnCallIndirect => return Err(Stop::Doubtful("has a 'return_call'")),
                Opcode::Trap => return Err(self.trap(func.op(last))),
                _ => block = self.branch(last)?,
            }
        }
    }

    fn begin(&mut self, inst: Inst) -> Step {
        self.frame.inst = inst;
        self.spend(1)
    }

    /// An old run that can no longer come to a change is of no use.
    fn note_visit(&mut self, block: Block) -> Step {
        if !self.is_old() || self.frame.func.view.symbol != self.setup.root {
            return Ok(());
        }
        let distance = self.setup.changes.distance(block);
        self.trace.visit(block, distance == 0, self.chooser.used);
        let has_missed =
            distance == Changes::OUT_OF_REACH && self.trace.first_change.is_none() && self.frame.depth == 1;
        if has_missed { Err(Stop::Finished) } else { Ok(()) }
    }

    /// A value of at most 16 bytes.
    pub(super) fn word(&self, value: Value) -> Word {
        self.space.registers[self.frame.first_register + value.index()]
    }

    pub(super) fn set_word(&mut self, value: Value, word: Word) {
        self.space.registers[self.frame.first_register + value.index()] = word;
    }

    pub(super) fn get(&self, value: Value) -> Parts {
        if self.frame.func.ty(value).is_wide() {
            return self.space.wide_registers[&(self.frame.first_register + value.index())].clone();
        }
        smallvec![self.word(value)]
    }

    pub(super) fn set(&mut self, value: Value, parts: Parts) {
        if self.frame.func.ty(value).is_wide() {
            self.space.wide_registers.insert(self.frame.first_register + value.index(), parts);
        } else {
            self.set_word(value, parts[0]);
        }
    }

    pub(super) fn values(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| (self.frame.func.ty(value), self.get(value))).collect()
    }

    /// An address, a size or an index.
    pub(super) fn number(&self, value: Value) -> Step<u64> {
        let word = self.word(value);
        if word.is_known() { Ok(word.bits as u64) } else { Err(Stop::Unsettled) }
    }

    fn truth(&self, value: Value) -> Step<bool> {
        self.word(value).truth().ok_or(Stop::Unsettled)
    }

    fn branch(&mut self, inst: Inst) -> Step<Block> {
        let func = self.frame.func;
        let edges = func.insts[inst].edges;
        let taken = match func.op(inst).opcode {
            Opcode::Brif => (!self.truth(func.args(inst)[0])?).into(),
            Opcode::BrTable => {
                let index = self.number(func.args(inst)[0])?;
                let is_in_range = index + 1 < edges.count.into();
                if !is_in_range && func.facts[inst].flags.contains(gantry_plugin_abi::InstFlags::INDEX_IN_RANGE) {
                    return Err(Stop::FalsePromise("breaks the promise 'index_in_range'"));
                }
                if is_in_range { index as u32 + 1 } else { 0 }
            }
            _ => 0,
        };
        let edge = Edge(edges.start + taken);
        let (to, args) = (func.edges[edge].to, func.edge_args(edge));
        if args.iter().any(|&arg| func.ty(arg).is_wide()) {
            func.params(to).iter().zip(self.values(args)).for_each(|(&param, (_, arg))| self.set(param, arg));
        } else {
            let words: SmallVec<[Word; 8]> = args.iter().map(|&arg| self.word(arg)).collect();
            func.params(to).iter().zip(words).for_each(|(&param, word)| self.set_word(param, word));
        }
        Ok(to)
    }

    fn trap(&mut self, op: Op) -> Stop {
        if Trap(op.code) == Trap::Unreachable {
            return Stop::FalsePromise("reaches code that is marked unreachable");
        }
        self.event(Action::Trap, &[]).err().unwrap_or(Stop::Finished)
    }

    fn execute(&mut self, inst: Inst) -> Step {
        use Opcode as O;
        let func = self.frame.func;
        let (op, args) = (func.op(inst), func.args(inst));
        let word = match op.opcode {
            O::Iconst | O::F16const | O::F32const | O::F64const => Word::known(op.imm as u128 & ones(op.ty.bits())),
            O::F128const | O::Vconst => {
                let parts = func.constants_of(op).iter().map(|&part| Word::known(part).field(0, op.ty.bits().min(128)));
                self.set(func.result(inst), parts.collect());
                return Ok(());
            }
            O::StackAddr => Word::known(self.slot(Slot(op.entity)).address(op.imm)),
            O::SymbolValue | O::TlsValue => Word::known(self.address_of(Symbol(op.entity), op.imm)),
            O::GetFramePointer | O::GetStackPointer | O::GetReturnAddress | O::GetPinnedReg => self.unspecified(op.ty),
            O::Nop | O::SequencePoint => return Ok(()),
            O::Trapz | O::Trapnz if self.truth(args[0])? == (op.opcode == O::Trapnz) => return Err(self.trap(op)),
            O::Trapz | O::Trapnz => return Ok(()),
            O::Call | O::CallIndirect => return self.call(inst),
            O::Fence | O::Debugtrap | O::SetPinnedReg => return self.synchronize(inst),
            opcode if opcode.is_atomic() => return self.synchronize(inst),
            opcode if opcode.is_load() => return self.load(inst),
            opcode if opcode.is_store() => return self.store(inst),
            _ => return self.compute(inst),
        };
        self.set_word(func.result(inst), word);
        Ok(())
    }

    /// A value that the IR leaves open.
    pub(super) fn unspecified(&self, ty: Type) -> Word {
        if self.is_old() { Word::anything(ty.bits().min(128)) } else { Word::default() }
    }

    pub(super) fn evaluator(&self, inst: Inst) -> Evaluator {
        let promises = self.frame.func.facts[inst].flags;
        Evaluator { is_old: self.is_old(), rules: self.frame.rules, promises, broken: None }
    }

    pub(super) fn compute(&mut self, inst: Inst) -> Step {
        let func = self.frame.func;
        let (op, args, mut evaluator) = (func.op(inst), func.args(inst), self.evaluator(inst));
        let from = func.ty(args[0]);
        if from.is_vector() || op.ty.is_vector() {
            self.spend(LANE_FUEL * u64::from(from.lanes().max(op.ty.lanes())))?;
            let mut operands = self.values(args);
            if op.opcode == Opcode::Shuffle {
                operands.push((Type::I8X16, smallvec![Word::known(func.constants_of(op)[0])]));
            }
            let result = evaluator.vector(op, &operands)?;
            self.set(func.result(inst), result);
        } else {
            self.spend(if from.is_float() { FLOAT_FUEL } else { 0 })?;
            let mut words = [Word::default(); 3];
            words.iter_mut().zip(args).for_each(|(word, &arg)| *word = self.word(arg));
            let words = &words[..args.len()];
            if func.insts[inst].results.count == 2 {
                let pair = evaluator.pair(op.opcode, from, words)?;
                func.results(inst).zip(pair).for_each(|(result, word)| self.set_word(result, word));
            } else {
                self.set_word(func.result(inst), evaluator.scalar(op, from, words)?);
            }
        }
        evaluator.broken.map_or(Ok(()), |promise| self.break_promise(promise))
    }
}
