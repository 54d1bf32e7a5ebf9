//! Writes a listing out as a fragment of the object.

mod data;
mod hardening;
mod special;

use super::Subject;
use super::encode::encode;
use super::frame::Frame;
use super::inst::{Inst, Op, Place, Special};
use super::listing::{BlockId, ConstantId, Exit, Listing, TableId, negate};
use super::registers::RegSet;
use super::variables::Follower;
use crate::debugging::Rows;
use crate::unit::object_symbol;
use crate::{Goal, Statement, labels};
use cranelift_codegen::entity::{EntityRef, EntitySet, SecondaryMap};
use cranelift_codegen::ir;
use gantry_ir::facts::Facts;
use gantry_ir::{FunctionFlags, SymbolId};
use gantry_machine::{Alignment, Cfi, Expr, Format, Fragment, Item, Label, Modifier, Seh};
use iced_x86::{Code, ConditionCode, Instruction, Register};
use rustc_hash::FxHashSet;

const FUNCTION_ALIGNMENT: u32 = 16;
const INT3: u8 = 0xcc;
const LOOP_ALIGNMENT: Alignment = Alignment { bytes: 16, limit: 10, fill: None };
const CACHE_LINE: u32 = 64;
/// A little more than an instruction in a loop takes on average.
const INSTRUCTION_BYTES: u32 = 5;

struct Emitter<'a> {
    subject: Subject<'a>,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    has_avx: bool,
    out: Fragment,
    statements: Vec<Statement>,
    /// The labels are those of the blocks, then those of the tables, then those of the constants.
    used_tables: EntitySet<TableId>,
    used_constants: EntitySet<ConstantId>,
    /// The symbols of the source's labels that have their place.
    placed: FxHashSet<gantry_machine::SymbolId>,
    /// Whether the code that was emitted last has the frame.
    is_framed: bool,
    /// Whether the jump that ends the current block takes its target from a table of ours, which no attacker can write.
    jumps_by_table: bool,
    /// The registers that the code names, and whether it uses the x87, once that is asked.
    used: Option<(RegSet, bool)>,
    rows: Rows,
    follower: Option<Follower<'a>>,
}

/// Which blocks are jumped to, and the source's labels that each defines.
struct Targets {
    is_target: Vec<bool>,
    names: SecondaryMap<BlockId, Vec<SymbolId>>,
}

pub fn emit<'a>(
    subject: Subject<'a>,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    follower: &mut Option<Follower<'a>>,
) -> (Fragment, Vec<Statement>) {
    let section = subject.unit.placements.symbols[subject.id].section.expect("a defined function has a section");
    let mut out = Fragment::new(section);
    out.labels = (listing.blocks.len() + listing.tables.len() + listing.constants.all.len()) as u32;
    out.items.reserve(listing.order.iter().map(|&block| listing.blocks[block].insts.len() + 2).sum::<usize>() + 32);
    let mut emitter = Emitter {
        subject,
        listing,
        frame,
        facts,
        has_avx: subject.features.has("avx"),
        out,
        statements: Vec::new(),
        used_tables: EntitySet::new(),
        used_constants: EntitySet::new(),
        placed: FxHashSet::default(),
        is_framed: false,
        jumps_by_table: false,
        used: None,
        rows: Rows::default(),
        follower: follower.take(),
    };
    emitter.function();
    emitter.read_only_data();
    *follower = emitter.follower;
    (emitter.out, emitter.statements)
}

fn block_label(block: BlockId) -> Label {
    Label::new(block.index())
}

impl<'a> Emitter<'a> {
    fn format(&self) -> Format {
        self.subject.unit.object.format
    }

    fn function(&mut self) {
        let (symbol, name) = (&self.subject.unit.module.symbols[self.subject.id], object_symbol(self.subject.id));
        let is_hot = self.subject.unit.options.machine_passes == Some(Goal::Speed)
            && !self.subject.flags.contains(FunctionFlags::COLD);
        let alignment = symbol.alignment.max(if is_hot { FUNCTION_ALIGNMENT } else { 1 });
        self.out.items.extend((alignment > 1).then(|| Item::align(alignment)));
        self.out.push(Item::Symbol(name));
        let (start, end) = self.table_bounds(name);
        self.out.push(start);
        if self.subject.unit.options.line_marks {
            self.out.items.extend(self.rows.row(symbol.position, true).map(Item::Line));
        }
        self.follow(|follower, out| follower.begin(None, out));
        if self.subject.unit.placements.symbols[self.subject.id].is_branch_target {
            self.admit_branches();
        }
        if self.subject.hardening.realigns_stack {
            self.realign(name);
        }
        self.out
            .items
            .extend(self.subject.unit.chains.get(&self.subject.id).into_iter().flat_map(|chain| chain.marks()));
        if !self.listing.blocks[self.listing.entry()].is_frameless {
            self.prologue();
        }
        self.rows.end_prologue();

        let order = &self.listing.order[..];
        let cold_start = self.listing.first_cold.and_then(|first| order.iter().position(|&block| block == first));
        let (usual, cold) = order.split_at(cold_start.unwrap_or(order.len()));
        let targets = self.find_targets([usual, cold]);
        self.blocks(usual, &targets);
        let own_labels = self.subject.unit.labels.of(self.subject.id).into_iter().flat_map(|own| &own.all).copied();
        labels::anchor(&mut self.out, own_labels.filter(|&label| !self.placed.contains(&object_symbol(label))), INT3);
        self.out.items.extend([end, Item::End(name)]);
        if let Some(part) = self.subject.unit.placements.symbols[self.subject.id].cold_part.filter(|_| !cold.is_empty())
        {
            let (start, end) = self.table_bounds(part.symbol);
            self.out.items.extend([Item::Section(part.section), Item::Symbol(part.symbol), start]);
            // Its entry of the unwind table starts as a function's does, with no frame.
            self.is_framed = false;
            self.rows.restart();
            self.follow(|follower, out| follower.begin(Some(cold[0]), out));
            self.blocks(cold, &targets);
            self.out.items.extend([end, Item::End(part.symbol)]);
        }
    }

    /// What starts and ends an entry of the unwind table.
    fn table_bounds(&self, name: gantry_machine::SymbolId) -> (Item, Item) {
        match self.format() {
            Format::Elf => (Item::Cfi(Cfi::Start), Item::Cfi(Cfi::End)),
            Format::Coff => (Item::Seh(Seh::Start(name)), Item::Seh(Seh::End)),
        }
    }

    fn find_targets(&self, parts: [&[BlockId]; 2]) -> Targets {
        let listing = self.listing;
        let mut is_target = vec![false; listing.blocks.len()];
        let mut names: SecondaryMap<BlockId, Vec<SymbolId>> = SecondaryMap::new();
        let mut seen_tables = EntitySet::new();
        let pairs = parts.into_iter().flat_map(|part| (0..part.len()).map(|index| (part[index], part.get(index + 1))));
        for (block, mut next) in pairs {
            if let Exit::Table(table) = listing.blocks[block].exit {
                if !seen_tables.insert(table) {
                    continue;
                }
                let table = &listing.tables[table];
                table.entries.iter().zip(&table.labels).for_each(|(&entry, &label)| names[entry].push(label));
                next = None;
            }
            let jumps = listing.successors(block).iter().filter(|&target| Some(target) != next);
            jumps.for_each(|target| is_target[target.index()] = true);
        }
        Targets { is_target, names }
    }

    fn blocks(&mut self, part: &[BlockId], Targets { is_target, names }: &Targets) {
        let listing = self.listing;
        for (index, &block) in part.iter().enumerate() {
            if listing.blocks[block].is_aligned {
                self.out.items.push(Item::Align(LOOP_ALIGNMENT));
                self.out.items.extend(line_alignment(listing, &part[index..]).map(Item::Align));
            }
            if is_target[block.index()] {
                self.out.items.push(Item::Label(block_label(block)));
            }
            names[block].iter().for_each(|&label| self.place(object_symbol(label)));
            if !names[block].is_empty() {
                self.admit_branches();
            }
            self.block(block, part.get(index + 1).copied());
        }
        if self.out.items.last() == Some(&Item::Cfi(Cfi::RestoreState)) {
            self.out.items.pop();
        }
        self.follow(Follower::end);
    }

    /// Defines a label here, unless a copy of this code has done so.
    fn place(&mut self, label: gantry_machine::SymbolId) {
        if self.placed.insert(label) {
            self.out.items.push(Item::Symbol(label));
        }
    }

    fn prologue(&mut self) {
        self.frame.prologue(&mut self.out);
        self.is_framed = true;
    }

    fn leave(&mut self, leave: impl FnOnce(&mut Fragment)) {
        if self.is_framed { self.frame.epilogue(&mut self.out, leave) } else { leave(&mut self.out) }
    }

    fn block(&mut self, id: BlockId, next: Option<BlockId>) {
        let block = &self.listing.blocks[id];
        if self.is_framed == block.is_frameless {
            self.is_framed = !block.is_frameless;
            self.frame.restate(&mut self.out, self.is_framed);
        }
        self.jumps_by_table = matches!(block.exit, Exit::Table(table) if self.listing.tables[table].labels.is_empty());
        self.follow(|follower, _| follower.enter(id));
        for inst in &block.insts {
            self.mark_origin(inst.origin.expand());
            let is_framed = self.is_framed;
            self.follow(|follower, out| follower.before(inst, is_framed, out));
            match inst.op {
                Op::Special(special, _) => self.special(special, inst),
                Op::Bytes(bytes) => {
                    self.out.bytes(&self.listing.bytes[bytes.start as usize..][..bytes.length as usize])
                }
                _ => {
                    let item = self.item(inst);
                    self.out.push(item);
                }
            }
            self.follow(|follower, out| follower.after(inst, out));
        }
        let jumps = match block.exit {
            Exit::Jump(target) => [None, Some((ConditionCode::None, target))],
            Exit::Branch { condition, targets: [taken, other], .. } if Some(taken) == next => {
                [None, Some((negate(condition), other))]
            }
            Exit::Branch { condition, targets: [taken, other], .. } => {
                [Some((condition, taken)), Some((ConditionCode::None, other))]
            }
            Exit::Table(_) => return,
            Exit::End => return self.dead_end(block.insts.last(), next.is_none()),
        };
        for (condition, target) in jumps.into_iter().flatten().filter(|&(_, target)| Some(target) != next) {
            self.mark_origin(block.origin.expand());
            let is_framed = self.is_framed;
            self.follow(|follower, out| follower.step(block.origin.expand(), is_framed, out));
            self.out.push(Item::Jump(condition, block_label(target).into()));
        }
    }

    /// The address after a call that never returns must still be inside the function, and must not look like an
    /// epilogue to Windows. An empty function must not share its address with the next.
    fn dead_end(&mut self, last: Option<&Inst>, ends_function: bool) {
        let leaves =
            last.is_some_and(|inst| [Special::Return, Special::TailCall, Special::Trap].iter().any(|&it| inst.is(it)));
        let needs_filler = match self.format() {
            Format::Coff => true,
            Format::Elf => ends_function && !last.is_some_and(|inst| inst.is(Special::Call)),
        };
        if !leaves && needs_filler {
            self.out.push(Item::Instruction(Instruction::with(Code::Int3)));
        }
    }

    fn mark_origin(&mut self, origin: Option<ir::Inst>) {
        if let Some(origin) = origin.filter(|_| self.subject.unit.options.line_marks) {
            self.out.items.extend(self.rows.for_inst(self.facts, origin).map(Item::Line));
        }
    }

    fn follow(&mut self, tell: impl FnOnce(&mut Follower<'a>, &mut Fragment)) {
        if let Some(follower) = &mut self.follower {
            tell(follower, &mut self.out);
        }
    }

    fn table_label(&self, table: TableId) -> Label {
        Label::new(self.listing.blocks.len() + table.index())
    }

    fn constant_label(&self, constant: ConstantId) -> Label {
        Label::new(self.listing.blocks.len() + self.listing.tables.len() + constant.index())
    }

    fn item(&mut self, inst: &Inst) -> Item {
        let address = self.frame.resolve(inst.address);
        let has_short_masks = inst.op == Op::Mov && inst.names_mask() && !self.subject.features.has("avx512bw");
        let size = if has_short_masks { 2 } else { inst.size };
        let mut instruction = encode(&Inst { size, ..inst.at(address) }, self.has_avx);
        let (start, is_relative) = match address.place {
            Place::Zero | Place::Frame(_) => return Item::Instruction(instruction),
            Place::Fs | Place::Gs => {
                instruction.set_segment_prefix(if address.place == Place::Fs { Register::FS } else { Register::GS });
                return Item::Instruction(instruction);
            }
            Place::Symbol(symbol, modifier) => (Expr::from(symbol).with(modifier), true),
            Place::Constant(constant) => {
                self.used_constants.insert(constant);
                (self.constant_label(constant).into(), true)
            }
            Place::Table(table) => {
                self.used_tables.insert(table);
                (self.table_label(table).into(), true)
            }
            Place::Offset(symbol, modifier) => (Expr::from(symbol).with(modifier), false),
            Place::ThreadLocal(symbol) => {
                instruction.set_segment_prefix(Register::FS);
                (Expr::from(symbol).with(Modifier::TpOff), false)
            }
        };
        if is_relative {
            instruction.set_memory_base(Register::RIP);
        }
        instruction.set_memory_displ_size(8);
        Item::with_displacement(instruction, start.plus(address.offset.into()))
    }
}

/// Padding that moves a tight loop, which starts these blocks, to the next line of the cache if it would straddle two.
/// The processor would need one more cycle to fetch each iteration.
fn line_alignment(listing: &Listing, blocks: &[BlockId]) -> Option<Alignment> {
    let mut size = 0;
    for &block in blocks {
        size += INSTRUCTION_BYTES * (listing.blocks[block].insts.len() as u32 + 1);
        if size > CACHE_LINE {
            return None;
        }
        if listing.successors(block).contains(&blocks[0]) {
            return Some(Alignment { bytes: CACHE_LINE, limit: size - 1, fill: None });
        }
    }
    None
}
