//! Writes a listing out as a fragment of the object.

use super::Subject;
use super::encode::encode;
use super::frame::{Frame, grow_stack, put};
use super::inst::{Address, Inst, Op, Operand, Place, Special};
use super::listing::{BlockId, Exit, Listing, negate};
use super::registers::{R11, RAX, RDI, RSP};
use crate::unit::object_symbol;
use crate::{Goal, Statement};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir;
use gantry_ir::facts::Facts;
use gantry_ir::{FunctionFlags, Position};
use gantry_machine::{Alignment, Cfi, Expr, Format, Fragment, Item, Label, LineFlags, LineMark, Modifier, Seh};
use iced_x86::{Code, ConditionCode, Instruction, Register};

const FUNCTION_ALIGNMENT: u32 = 16;
const LOOP_ALIGNMENT: Alignment = Alignment { bytes: 16, limit: 10, fill: None };

struct Emitter<'a> {
    subject: Subject<'a>,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    has_avx: bool,
    out: Fragment,
    statements: Vec<Statement>,
    /// The labels are those of the blocks, then those of the tables, then those of the constants.
    used_tables: Vec<bool>,
    used_constants: Vec<bool>,
    /// Whether the code that was emitted last has the frame.
    is_framed: bool,
    marked: Position,
    next_mark_flags: LineFlags,
}

pub fn emit(subject: Subject, listing: &Listing, frame: &Frame, facts: &Facts) -> (Fragment, Vec<Statement>) {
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
        used_tables: vec![false; listing.tables.len()],
        used_constants: vec![false; listing.constants.all.len()],
        is_framed: false,
        marked: Position::default(),
        next_mark_flags: LineFlags::empty(),
    };
    emitter.function();
    emitter.read_only_data();
    (emitter.out, emitter.statements)
}

fn block_label(block: BlockId) -> Label {
    Label::new(block.index())
}

impl Emitter<'_> {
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
        let (start, end) = match self.format() {
            Format::Elf => (Item::Cfi(Cfi::Start), Item::Cfi(Cfi::End)),
            Format::Coff => (Item::Seh(Seh::Start(name)), Item::Seh(Seh::End)),
        };
        self.out.push(start);
        self.mark(symbol.position);
        if !self.listing.blocks[self.listing.entry()].is_frameless {
            self.prologue();
        }
        (self.marked, self.next_mark_flags) = (Position::default(), LineFlags::PROLOGUE_END);

        let order = &self.listing.order;
        let mut is_target = vec![false; self.listing.blocks.len()];
        for (index, &block) in order.iter().enumerate() {
            let is_table = matches!(self.listing.blocks[block].exit, Exit::Table(_));
            let jumps = self
                .listing
                .successors(block)
                .iter()
                .filter(|&target| is_table || Some(target) != order.get(index + 1));
            jumps.for_each(|target| is_target[target.index()] = true);
        }
        for (index, &block) in order.iter().enumerate() {
            self.out.items.extend(self.listing.blocks[block].is_aligned.then_some(Item::Align(LOOP_ALIGNMENT)));
            self.out.items.extend(is_target[block.index()].then_some(Item::Label(block_label(block))));
            self.block(block, order.get(index + 1).copied());
        }
        if self.out.items.last() == Some(&Item::Cfi(Cfi::RestoreState)) {
            self.out.items.pop();
        }
        self.out.items.extend([end, Item::End(name)]);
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
        for inst in &block.insts {
            self.mark_origin(inst.origin.expand());
            match inst.op {
                Op::Special(special, _) => self.special(special, inst),
                _ => {
                    let item = self.item(inst);
                    self.out.push(item);
                }
            }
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
            self.out.push(Item::Jump(condition, block_label(target).into()));
        }
    }

    /// The address after a call that never returns must still be inside the function, and must not look like an
    /// epilogue to Windows. An empty function must not share its address with the next.
    fn dead_end(&mut self, last: Option<&Inst>, ends_function: bool) {
        let leaves =
            last.is_some_and(|inst| [Special::Return, Special::TailCall, Special::Trap].iter().any(|&it| inst.is(it)));
        let needs_filler =
            self.format() == Format::Coff || (ends_function && !last.is_some_and(|inst| inst.is(Special::Call)));
        if !leaves && needs_filler {
            self.out.push(Item::Instruction(Instruction::with(Code::Int3)));
        }
    }

    fn mark_origin(&mut self, origin: Option<ir::Inst>) {
        if let Some(origin) = origin.filter(|_| self.subject.unit.options.line_marks) {
            self.mark(self.facts.insts[origin].position);
        }
    }

    fn mark(&mut self, position: Position) {
        if self.subject.unit.options.line_marks && position.is_known() && position != self.marked {
            // The object's first file is the compilation itself.
            let mut mark = LineMark::new(position.file.as_u32() + 1, position.line, position.column);
            mark.site = position.inlined_at.expand().map_or(0, |site| site.as_u32() + 1);
            mark.flags |= std::mem::take(&mut self.next_mark_flags);
            self.out.push(Item::Line(mark));
            self.marked = position;
        }
    }

    fn table_label(&self, table: usize) -> Label {
        Label::new(self.listing.blocks.len() + table)
    }

    fn constant_label(&self, constant: usize) -> Label {
        self.table_label(self.listing.tables.len() + constant)
    }

    fn item(&mut self, inst: &Inst) -> Item {
        let address = self.frame.resolve(inst.address);
        let mut instruction = encode(&inst.at(address), self.has_avx);
        let (start, is_relative) = match address.place {
            Place::Zero | Place::Frame(_) => return Item::Instruction(instruction),
            Place::Fs | Place::Gs => {
                instruction.set_segment_prefix(if address.place == Place::Fs { Register::FS } else { Register::GS });
                return Item::Instruction(instruction);
            }
            Place::Symbol(symbol, modifier) => (Expr::from(symbol).with(modifier), true),
            Place::Constant(constant) => {
                self.used_constants[constant as usize] = true;
                (self.constant_label(constant as usize).into(), true)
            }
            Place::Table(table) => {
                self.used_tables[table as usize] = true;
                (self.table_label(table as usize).into(), true)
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

    fn special(&mut self, special: Special, inst: &Inst) {
        let direct = match (inst.operands[0], inst.address.place) {
            (Operand::None, Place::Symbol(symbol, modifier)) => Some(Expr::from(symbol).with(modifier)),
            _ => None,
        };
        let bare = |code| Item::Instruction(Instruction::with(code));
        let item = match special {
            Special::Call | Special::Jump => direct.map_or_else(|| self.item(inst), Item::call),
            Special::Prologue => return self.prologue(),
            Special::Return => return self.leave(|out| out.push(bare(Code::Retnq))),
            Special::TailCall => return self.tail_call(inst, direct),
            Special::Barrier => return,
            Special::Bytes => {
                return self.out.bytes(&self.listing.bytes[inst.immediate as usize..][..inst.address.offset as usize]);
            }
            Special::Trap => bare(Code::Ud2),
            Special::ThreadLocalCall => self.thread_local_call(inst.address),
            Special::Assembly => {
                let template = &self.listing.statements[inst.immediate as usize];
                let text = template.render(|address| self.frame.resolve(address));
                return self.statements.push(Statement {
                    offset: self.out.items.len(),
                    text,
                    position: template.position,
                });
            }
            Special::GrowStack => return grow_stack(&mut self.out),
            Special::SaveStack => return put(&mut self.out, Inst::copy(RAX, RSP)),
            Special::RestoreStack => self.item(&Inst::new(Op::Mov, 8, RSP, inst.operands[0]).at(inst.address)),
            Special::CopyBytes => Item::Instruction(Instruction::with_rep_movsb(64).expect("addresses have 64 bits")),
        };
        self.out.push(item);
    }

    fn tail_call(&mut self, inst: &Inst, direct: Option<Expr>) {
        /// `jmp *%r11` with a REX.W prefix, by which Windows knows that it ends an epilogue.
        const MARKED_JUMP: [u8; 3] = [0x49, 0xff, 0xe3];
        let jump = match direct {
            Some(target) => Some(Item::jump(target)),
            None if inst.operands[0] == Operand::Memory => Some(self.item(inst)),
            None if self.format() == Format::Coff => None,
            None => Some(self.item(&Inst::new(inst.op, 8, R11, Operand::None))),
        };
        self.leave(|out| match jump {
            Some(jump) => out.push(jump),
            None => out.bytes(&MARKED_JUMP),
        });
    }

    /// The prefixes pad the sequence to the 16 bytes that a linker may replace.
    fn thread_local_call(&mut self, variable: Address) -> Item {
        self.out.bytes(&[0x66]);
        let argument = self.item(&Inst::lea(RDI, variable));
        self.out.push(argument);
        self.out.bytes(&[0x66, 0x66, 0x48]);
        let helper = self.subject.unit.module.symbols.find("__tls_get_addr").expect("every helper is declared");
        Item::call(Expr::from(object_symbol(helper)).with(Modifier::Plt))
    }

    fn read_only_data(&mut self) {
        let placements = self.subject.unit.placements;
        // Tables in a shared section would keep a function alive that has a section of its own.
        let tables = if self.out.section == placements.text { placements.read_only } else { self.out.section };
        for (index, table) in self.listing.tables.iter().enumerate().filter(|&(index, _)| self.used_tables[index]) {
            let (base, targets) = (self.table_label(index), table.entries.iter().copied().map(block_label));
            if table.is_absolute {
                self.out.items.extend([Item::Section(placements.relocated), Item::align(8), Item::Label(base)]);
                self.out.items.extend(targets.map(|target| Item::Value(8, target.into())));
            } else {
                self.out.items.extend([Item::Section(tables), Item::align(4), Item::Label(base)]);
                self.out.push(Item::JumpTable { base, targets: targets.collect() });
            }
        }
        for (index, bytes) in
            self.listing.constants.all.iter().enumerate().filter(|&(index, _)| self.used_constants[index])
        {
            let mergeable = [4, 8, 16].iter().position(|&size| size == bytes.len());
            let section = mergeable.map_or(placements.read_only, |kind| placements.constants[kind]);
            let alignment = Item::align(bytes.len().next_power_of_two().min(16) as u32);
            self.out.items.extend([Item::Section(section), alignment, Item::Label(self.constant_label(index))]);
            self.out.bytes(bytes);
        }
    }
}
