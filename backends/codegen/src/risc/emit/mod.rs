//! A listing with real registers, as a fragment.

mod prologue;
mod writer;

pub use writer::{Encoder, Writer};

use super::Processor;
use super::frame::Frame;
use super::inst::{Area, Base, Inst, Op, Seat};
use super::listing::Listing;
use super::variables::Follower;
use crate::debugging::Rows;
use crate::flow::BlockId;
use crate::unit::{Unit, object_symbol};
use crate::{Statement, labels};
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use gantry_dwarf::locations::Traced;
use gantry_ir::SymbolId;
use gantry_ir::facts::Facts;
use gantry_machine::{Cfi, Expr, Fragment, Item, Label, Operator};
use std::collections::{BTreeMap, BTreeSet};

const BTI_CALL: u32 = 0xd503_245f;
const BTI_JUMP: u32 = 0xd503_249f;

pub struct Emitter<'a> {
    processor: &'static Processor,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    writer: Writer<'a>,
    rules: prologue::Rules,
    rows: Option<Rows>,
    follower: Option<Follower<'a>>,
    /// Where each block would start and end if every instruction took the most room that it can.
    bounds: SecondaryMap<BlockId, (u64, u64)>,
    literals: BTreeMap<&'a [u8], Label>,
    statements: Vec<Statement>,
    defined: BTreeSet<SymbolId>,
}

fn label_of(block: BlockId) -> Label {
    Label::from_u32(block.as_u32())
}

pub fn emit<'a>(
    unit: &'a Unit<'a>,
    (id, facts): (SymbolId, &'a Facts),
    (listing, frame): (&'a Listing, &'a Frame),
    follower: Option<Follower<'a>>,
) -> (Fragment, Vec<Statement>, Traced) {
    let mut out = Fragment::new(unit.placements.symbols[id].section.expect("a defined function has a section"));
    out.labels = listing.blocks.len() as u32;
    let mut emitter = Emitter {
        processor: listing.processor,
        listing,
        frame,
        facts,
        writer: Writer { unit, out, compresses: unit.features.has("c") },
        rules: Default::default(),
        rows: unit.options.line_marks.then(Rows::default),
        follower,
        bounds: SecondaryMap::new(),
        literals: BTreeMap::new(),
        statements: Vec::new(),
        defined: BTreeSet::new(),
    };
    emitter.measure();
    emitter.begin(id);
    emitter.blocks();
    emitter.end(id);
    let traced = emitter.follower.map(|follower| follower.finish(&mut emitter.writer.out));
    (emitter.writer.out, emitter.statements, traced.unwrap_or_default())
}

impl<'a> Emitter<'a> {
    fn measure(&mut self) {
        let mut offset = 0;
        for &id in &self.listing.order {
            let block = &self.listing.blocks[id];
            let bound = |inst: &Inst| match inst.op {
                Op::Pure | Op::Effect | Op::Copy => 4,
                Op::Extend { .. } | Op::Call(_) => 8,
                Op::Load(Base::Symbol(_)) | Op::Store(Base::Symbol(_)) => 8,
                Op::Load(_) | Op::Store(_) if inst.immediate.abs() < 256 && self.frame.size() < 256 => 4,
                Op::Run(number) => 4 * self.listing.runs[number as usize].len() as u64,
                Op::Assembly(number) => self.listing.statements[number as usize].bound(),
                Op::Table => 32 + 4 * block.successors.len() as u64,
                Op::Return | Op::TailCall(_) => self.frame_code_bound(),
                Op::MoveStack { .. } => 64,
                _ => 24,
            };
            let opening = if block.opens_frame { self.frame_code_bound() } else { 4 };
            let end = offset + opening + block.insts.iter().map(bound).sum::<u64>();
            self.bounds[id] = (std::mem::replace(&mut offset, end), end);
        }
    }

    fn reach(&self, from: BlockId, to: BlockId) -> u64 {
        let ((start, end), (target, _)) = (self.bounds[from], self.bounds[to]);
        if target >= end { target - start } else { end - target }
    }

    fn begin(&mut self, id: SymbolId) {
        let (word_bytes, signs_return) = (self.writer.shortest_word(), self.signs_return());
        let (unit, out) = (self.writer.unit, &mut self.writer.out);
        let (symbol, for_speed) = (&unit.module.symbols[id], unit.options.machine_passes == Some(crate::Goal::Speed));
        let alignment = symbol.alignment.max(self.processor.function_alignment[usize::from(for_speed)]);
        out.items.extend([
            Item::align(alignment.max(word_bytes)),
            Item::Symbol(object_symbol(id)),
            Item::Cfi(Cfi::Start),
        ]);
        if signs_return && unit.options.branch_protection.uses_b_key {
            out.push(Item::Cfi(Cfi::BKeyFrame));
        }
        out.items.extend(unit.chains.get(&id).into_iter().flat_map(|chain| chain.marks()));
        if let Some(rows) = &mut self.rows {
            out.items.extend(rows.row(symbol.position, true).map(Item::Line));
            rows.end_prologue();
        }
        if let Some(follower) = &mut self.follower {
            follower.begin(out);
        }
        let starts_by_signing = signs_return && self.listing.blocks[self.listing.order[0]].opens_frame;
        if unit.placements.symbols[id].is_branch_target && !starts_by_signing {
            self.writer.word(BTI_CALL);
        }
    }

    fn blocks(&mut self) {
        let (listing, mut is_named, mut is_landing) = (self.listing, EntitySet::new(), EntitySet::new());
        for (index, &id) in listing.order.iter().enumerate() {
            let is_indirect = matches!(listing.blocks[id].exit().op, Op::Table | Op::JumpTo);
            let successors = &listing.blocks[id].successors;
            let is_twice = successors.len() == 2 && successors[0] == successors[1];
            for &successor in successors {
                if is_indirect || is_twice || listing.order.get(index + 1) != Some(&successor) {
                    is_named.insert(successor);
                }
                if is_indirect && self.writer.unit.options.branch_protection.marks_targets {
                    is_landing.insert(successor);
                }
            }
        }
        for (index, &id) in listing.order.iter().enumerate() {
            let block = &listing.blocks[id];
            self.describe_block(!block.is_frameless && !block.opens_frame);
            self.writer.out.items.extend(is_named.contains(id).then(|| Item::Label(label_of(id))));
            block.labels.iter().for_each(|&label| self.define(label));
            if let Some(follower) = &mut self.follower {
                follower.enter(id, &mut self.writer.out);
            }
            if is_landing.contains(id) {
                self.writer.word(BTI_JUMP);
            }
            if block.opens_frame {
                self.prologue();
            }
            let next = listing.order.get(index + 1).copied();
            for inst in &block.insts {
                let is_silent = inst.op == Op::Jump && next == Some(block.successors[0]);
                if let (Some(rows), Some(origin), false) = (&mut self.rows, inst.origin, is_silent) {
                    self.writer.out.items.extend(rows.for_inst(self.facts, origin).map(Item::Line));
                }
                if let Some(follower) = self.follower.as_mut().filter(|_| !is_silent) {
                    follower.before(inst, &mut self.writer.out);
                }
                if inst.ends_block() {
                    self.exit(id, next)
                } else {
                    self.instruction(inst)
                }
                if let Some(follower) = &mut self.follower {
                    follower.after(inst, &mut self.writer.out);
                }
            }
        }
    }

    fn define(&mut self, label: SymbolId) {
        if self.defined.insert(label) {
            self.writer.out.push(Item::Symbol(object_symbol(label)));
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (encoder, writer) = (self.processor.encoder, &mut self.writer);
        match inst.op {
            Op::Pure | Op::Effect => writer.word(inst.filled()),
            Op::Load(base) | Op::Store(base) => {
                let (base, offset) = match base {
                    Base::Register => (inst.last().number(), inst.immediate),
                    Base::Frame(area) => self.frame.locate(area, inst.immediate),
                    Base::Symbol(symbol) => {
                        let place = Expr::from(object_symbol(symbol)).plus(inst.immediate);
                        return encoder.access_symbol(writer, inst.filled(), place);
                    }
                };
                encoder.access(writer, inst.filled(), base, offset);
            }
            Op::FrameAddress(area) => {
                let (base, offset) = self.frame.locate(area, inst.immediate);
                encoder.add(writer, inst.first().number(), base, offset);
            }
            Op::Literal(number) => {
                let bytes = &self.listing.literals[number as usize];
                let label = *self.literals.entry(bytes).or_insert_with(|| writer.out.new_label());
                encoder.literal(writer, inst, label, bytes.len());
            }
            Op::MoveStack { probes } => {
                let (stack, above) = self.frame.locate(Area::Dynamic, 0);
                let to = if probes { self.processor.scratch.number() } else { stack };
                encoder.add(writer, to, inst.last().number(), -above);
                if probes {
                    encoder.descend(writer, inst.first().number());
                }
            }
            Op::Run(number) => {
                self.listing.runs[number as usize]
                    .iter()
                    .for_each(|&word| writer.exactly(rename(self.processor, word, inst)));
            }
            Op::Assembly(number) => {
                let template = &self.listing.statements[number as usize];
                writer.out.push(Item::Comment("inline assembly".into()));
                let (offset, text) = (writer.out.items.len(), template.render(inst));
                self.statements.push(Statement { offset, text, position: template.position });
            }
            Op::Mark(label) => self.define(label),
            _ => encoder.instruction(writer, inst),
        }
        // `longjmp` comes back with a jump.
        let is_landing = matches!(inst.op, Op::Mark(_)) || (inst.calls() && self.listing.needs.returns_twice);
        if is_landing && self.writer.unit.options.branch_protection.marks_targets {
            self.writer.word(BTI_JUMP);
        }
    }

    fn exit(&mut self, id: BlockId, next: Option<BlockId>) {
        let (block, encoder) = (&self.listing.blocks[id], self.processor.encoder);
        let inst = block.exit();
        match inst.op {
            Op::Jump => self.go_to(id, block.successors[0], next),
            Op::Branch => {
                let (bits, [taken, other]) = match block.successors[..] {
                    [first, second] if next == Some(first) => (encoder.negate(inst.filled()), [second, first]),
                    _ => (inst.filled(), [block.successors[0], block.successors[1]]),
                };
                let reach = self.reach(id, taken);
                encoder.branch(&mut self.writer, bits, label_of(taken), reach);
                self.go_to(id, other, next);
            }
            Op::Table => self.table(id),
            Op::Return | Op::TailCall(_) => {
                self.epilogue(next.is_none());
                encoder.instruction(&mut self.writer, inst);
            }
            Op::Unreachable if self.writer.unit.options.machine_passes.is_some() && id != self.listing.order[0] => {}
            _ => encoder.instruction(&mut self.writer, inst),
        }
    }

    fn go_to(&mut self, from: BlockId, to: BlockId, next: Option<BlockId>) {
        if next != Some(to) {
            let reach = self.reach(from, to);
            self.processor.encoder.jump(&mut self.writer, label_of(to), reach);
        }
    }

    /// The table follows its jump.
    fn table(&mut self, id: BlockId) {
        let block = &self.listing.blocks[id];
        // The size of inline assembly is only a guess. GNU as cannot pad RISC-V code that has no short forms.
        let is_near = self.listing.statements.is_empty()
            && self.writer.shortest_word() == self.processor.function_alignment[0]
            && block.successors.iter().all(|&target| self.reach(id, target) < i16::MAX as u64);
        let (table, size) = (self.writer.out.new_label(), if is_near { 2 } else { 4 });
        self.processor.encoder.table(&mut self.writer, block.exit(), table, size);
        let out = &mut self.writer.out;
        out.items.extend([Item::align(size.into()), Item::Label(table)]);
        for &target in &block.successors {
            let distance = out.term(Operator::Subtract, label_of(target), table);
            out.push(Item::Value(size, distance));
        }
        out.push(Item::align(self.processor.function_alignment[0]));
    }

    fn end(&mut self, id: SymbolId) {
        let (unit, out) = (self.writer.unit, &mut self.writer.out);
        if let Some(follower) = &mut self.follower {
            follower.end(out);
        }
        let own_labels = unit.labels.of(id).into_iter().flat_map(|own| &own.all).copied();
        labels::anchor(out, own_labels.filter(|label| !self.defined.contains(label)), 0);
        out.items.extend([Item::Cfi(Cfi::End), Item::End(object_symbol(id))]);
        for (bytes, &label) in &self.literals {
            let section = unit.placements.constants[bytes.len().ilog2() as usize - 2];
            out.items.extend([Item::Section(section), Item::align(bytes.len() as u32), Item::Label(label)]);
            out.bytes(bytes);
        }
    }
}

/// Gives a word of a run the registers that its operands got.
fn rename(processor: &Processor, word: u32, run: &Inst) -> u32 {
    let operands = (processor.step)(word).into_iter().flat_map(|(inst, _)| inst.operands);
    operands.fold(word, |word, old| {
        let new = run.operands.iter().find(|new| new.seat == Seat::Named(old.reg.number() as u8));
        match (old.seat, new) {
            (Seat::Field(position), Some(new)) => word & !(31 << position) | new.reg.number() << position,
            _ => word,
        }
    })
}
