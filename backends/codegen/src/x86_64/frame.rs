//! The layout of a function's frame, its prologue and epilogue, and their unwind marks.
//!
//! From the top down: the return address, the pushed registers, the saved `xmm` registers, the locals, the spills,
//! and the outgoing arguments. On ELF `rbp` points at its own saved value. Windows can unwind only if nothing is saved
//! below where it points, so there it is set after all the pushes.

use super::Subject;
use super::encode::encode;
use super::inst::{Address, Alu, Area, Inst, Op, Operand, Place, Special};
use super::listing::Listing;
use super::registers::{Class, R11, RAX, RBP, RSP, Reg, RegSet};
use crate::Goal;
use crate::error::Fault;
use cranelift_codegen::isa::CallConv;
use gantry_ir::{FunctionFlags, Position};
use gantry_machine::{Cfi, Format, Fragment, Item, Seh, dwarf_register};
use iced_x86::{Code, ConditionCode, Instruction};

/// Fewer bytes than this lie between two places at which the stack is touched, so that it cannot skip its guard page.
const PAGE: i32 = 4096;
const RED_ZONE: i32 = 128;

pub struct Frame {
    format: Format,
    has_pointer: bool,
    is_dynamic: bool,
    /// Beyond 16, the prologue ends by rounding the stack pointer down, and the locals and spills go with it.
    alignment: i32,
    chain: Option<Address>,
    /// In order, with `rbp` first if it is the frame pointer.
    pushed: Vec<Reg>,
    vectors: Vec<Reg>,
    /// How far the prologue lowers the stack pointer after the pushes.
    size: i32,
    /// These are offsets from the stack pointer after the prologue.
    saved_vectors: i32,
    pointer: i32,
    locals: i32,
    spills: i32,
    outgoing_end: i32,
}

impl Frame {
    pub fn new(subject: Subject, listing: &Listing) -> Result<Frame, Fault> {
        let needs = &listing.needs;
        let (mut changed, mut is_leaf) = (RegSet::EMPTY, !needs.is_dynamic && needs.alignment <= 16);
        for inst in listing.insts() {
            changed |= inst.real_registers().1;
            is_leaf &= !(inst.is(Special::Call) || inst.is(Special::ThreadLocalCall) || inst.is(Special::Assembly));
        }
        let is_naked = subject.flags.contains(FunctionFlags::NAKED);
        let has_pointer = needs.frame_pointer && !is_naked;
        if has_pointer && changed.contains(RBP) {
            return Err(Fault::at(
                Position::default(),
                "inline assembly cannot use 'rbp', which is the frame pointer here",
            ));
        }
        let saved =
            if is_naked { RegSet::EMPTY } else { changed - RegSet::clobbered_by(needs.convention) - subject.reserved };
        let general = (saved & RegSet::of_class(Class::General)).iter();
        let mut pushed: Vec<Reg> = has_pointer.then_some(RBP).into_iter().chain(general).collect();
        let vectors: Vec<Reg> = (saved & RegSet::of_class(Class::Vector)).iter().collect();

        let round = |size: u32| size.next_multiple_of(16) as i32;
        let outgoing_end = round(needs.outgoing);
        let spills = (outgoing_end as u32 + needs.spills.0).next_multiple_of(needs.alignment) as i32;
        let locals =
            ((spills + round(needs.spills.1)) as u32 + needs.locals.0).next_multiple_of(needs.alignment) as i32;
        let saved_vectors = locals + round(needs.locals.1);
        let contents = saved_vectors + 16 * vectors.len() as i32;
        let mut padding = if pushed.len().is_multiple_of(2) && (contents > 0 || !is_leaf) { 8 } else { 0 };
        // Saving one more register takes fewer bytes than moving the stack pointer does.
        if subject.unit.options.machine_passes == Some(Goal::Size) && (contents, padding, is_naked) == (0, 8, false) {
            let kept = (needs.registers & RegSet::of_class(Class::General)) - RegSet::clobbered_by(needs.convention);
            if let Some(spare) = (kept - subject.reserved).iter().find(|reg| !pushed.contains(reg)) {
                pushed.push(spare);
                padding = 0;
            }
        }
        let size = if is_naked { 0 } else { contents + padding };

        let format = subject.unit.object.format;
        let has_red_zone = match format {
            Format::Elf => subject.unit.options.red_zone && needs.convention == CallConv::SystemV,
            Format::Coff => false,
        };
        let sunk = if has_red_zone && is_leaf && size <= RED_ZONE { size } else { 0 };
        let pointer = match format {
            Format::Elf => size + 8 * (pushed.len() as i32 - 1),
            Format::Coff if vectors.is_empty() && needs.chain.is_none() => size,
            Format::Coff => saved_vectors,
        };
        Ok(Frame {
            format,
            has_pointer,
            is_dynamic: needs.is_dynamic,
            alignment: if has_pointer { needs.alignment as i32 } else { 16 },
            chain: needs.chain,
            pushed,
            vectors,
            size: size - sunk,
            saved_vectors: saved_vectors - sunk,
            pointer: pointer - sunk,
            locals: locals - sunk,
            spills: spills - sunk,
            outgoing_end,
        })
    }

    /// The distance from the stack pointer after the prologue up to the caller's.
    fn depth(&self) -> i32 {
        self.size + 8 * (self.pushed.len() as i32 + 1)
    }

    /// Roughly, and without the instruction that leaves.
    pub fn epilogue_length(&self) -> u32 {
        let pops: u32 = self.pushed.iter().map(|reg| if reg.index() < 8 { 1 } else { 2 }).sum();
        let adjustment = match self.size {
            0 => 0,
            ..128 => 4,
            _ => 7,
        };
        pops + adjustment + 8 * self.vectors.len() as u32
    }

    fn fixed_address(&self, offset: i32) -> Address {
        if self.has_pointer { Address::based(RBP, offset - self.pointer) } else { Address::based(RSP, offset) }
    }

    /// Gives an address in the frame its base register.
    pub fn resolve(&self, address: Address) -> Address {
        let Place::Frame(area) = address.place else { return address };
        let is_aligned = self.alignment > 16 && !self.is_dynamic && self.chain.is_none();
        let start = match area {
            Area::Incoming => self.fixed_address(self.depth()),
            Area::Locals if is_aligned => Address::based(RSP, self.locals),
            Area::Spills if is_aligned => Address::based(RSP, self.spills),
            Area::Locals => self.fixed_address(self.locals),
            Area::Spills => self.fixed_address(self.spills),
            Area::FramePointer => self.fixed_address(self.pointer),
            Area::Outgoing => Address::based(RSP, 0),
            Area::Dynamic => Address::based(RSP, self.outgoing_end),
        };
        Address { place: Place::Zero, base: start.base, offset: start.offset.wrapping_add(address.offset), ..address }
    }

    fn vector_slots(&self) -> impl Iterator<Item = (Reg, i32)> {
        self.vectors.iter().copied().zip((self.saved_vectors..).step_by(16))
    }

    pub fn prologue(&self, out: &mut Fragment) {
        match self.format {
            Format::Elf => self.elf_prologue(out),
            Format::Coff => self.coff_prologue(out),
        }
        if self.alignment > 16 {
            if self.size % PAGE + 2 * self.alignment >= PAGE {
                touch(out, Address::based(RSP, 0));
            }
            self.align_stack(out);
        }
    }

    pub fn alignment(&self) -> i32 {
        self.alignment
    }

    pub fn align_stack(&self, out: &mut Fragment) {
        put(out, Inst::with_immediate(Op::Alu(Alu::And), 8, RSP, (-self.alignment).into()));
    }

    fn elf_prologue(&self, out: &mut Fragment) {
        for (depth, &reg) in (16..).step_by(8).zip(&self.pushed) {
            push_or_pop(out, Code::Push_r64, reg);
            if !self.has_pointer || reg == RBP {
                out.push(Item::Cfi(Cfi::DefCfaOffset(depth)));
            }
            out.push(Item::Cfi(Cfi::Offset(dwarf(reg), -depth)));
            if self.has_pointer && reg == RBP {
                put(out, Inst::copy(RBP, RSP));
                out.push(Item::Cfi(Cfi::DefCfaRegister(dwarf(RBP))));
            }
        }
        let mark = |out: &mut Fragment, cfi| {
            if !self.has_pointer {
                out.items.push(Item::Cfi(cfi));
            }
        };
        let probed = self.size / PAGE * PAGE;
        if probed > 0 {
            put(out, Inst::lea(R11, Address::based(RSP, -probed)));
            mark(out, Cfi::DefCfa(dwarf(R11), self.depth() - self.size + probed));
            let again = out.here();
            adjust_stack(out, -PAGE);
            touch(out, Address::based(RSP, 0));
            put(out, Inst::new(Op::Cmp, 8, RSP, R11));
            out.push(Item::Jump(ConditionCode::ne, again.into()));
            mark(out, Cfi::DefCfaRegister(dwarf(RSP)));
        }
        if self.size > probed {
            adjust_stack(out, probed - self.size);
            mark(out, Cfi::DefCfaOffset(self.depth()));
        }
        for (reg, offset) in self.vector_slots() {
            put(out, Inst::store(self.fixed_address(offset), reg));
            out.push(Item::Cfi(Cfi::Offset(dwarf(reg), offset - self.depth())));
        }
    }

    /// Tells ELF's unwinder that the code from here on has the frame or lacks it, unlike the code just before.
    pub fn restate(&self, out: &mut Fragment, is_framed: bool) {
        out.push(Item::Cfi(match is_framed {
            true if self.has_pointer => Cfi::DefCfa(dwarf(RBP), 16),
            true => Cfi::DefCfaOffset(self.depth()),
            false => Cfi::DefCfaOffset(8),
        }));
        let pushed = self.pushed.iter().copied().zip((2..).map(|count| -8 * count));
        for (reg, offset) in pushed.chain(self.vector_slots().map(|(reg, offset)| (reg, offset - self.depth()))) {
            out.push(Item::Cfi(if is_framed { Cfi::Offset(dwarf(reg), offset) } else { Cfi::Restore(dwarf(reg)) }));
        }
    }

    fn coff_prologue(&self, out: &mut Fragment) {
        let allocate = |out: &mut Fragment, size: i32| {
            if size > 0 {
                adjust_stack(out, -size);
                out.push(Item::Seh(Seh::Allocate(size as u32)));
            }
        };
        for &reg in &self.pushed {
            push_or_pop(out, Code::Push_r64, reg);
            out.push(Item::Seh(Seh::PushRegister(reg.to_iced(8))));
        }
        if self.size >= PAGE {
            // The stack pointer stays where the unwinder expects it.
            put(out, Inst::constant(R11, 0));
            let again = out.here();
            put(out, Inst::with_immediate(Op::Alu(Alu::Sub), 8, R11, PAGE.into()));
            touch(out, Address { index: Some(R11), ..Address::based(RSP, 0) });
            put(out, Inst::with_immediate(Op::Cmp, 8, R11, (-self.size).into()));
            out.push(Item::Jump(ConditionCode::g, again.into()));
        }
        let base = if self.has_pointer { self.pointer } else { 0 };
        allocate(out, self.size - base);
        if self.has_pointer {
            put(out, Inst::copy(RBP, RSP));
            out.push(Item::Seh(Seh::SetFrame(RBP.to_iced(8), 0)));
        }
        for (reg, offset) in self.vector_slots() {
            put(out, Inst::store(self.fixed_address(offset), reg));
            out.push(Item::Seh(Seh::Save(reg.to_iced(16), (offset - base) as u32)));
        }
        allocate(out, base);
        if let Some(cell) = self.chain {
            put(out, Inst::with_immediate(Op::Mov, 8, Operand::Memory, 0).at(self.resolve(cell)));
        }
        out.push(Item::Seh(Seh::EndPrologue));
    }

    /// Undoes the prologue, and then lets `leave` return or jump.
    pub fn epilogue(&self, out: &mut Fragment, leave: impl FnOnce(&mut Fragment)) {
        let has_marks = match self.format {
            Format::Elf => self.depth() > 8,
            // The unwinder recognizes an epilogue by its instructions.
            Format::Coff => false,
        };
        let mark = |out: &mut Fragment, cfi| {
            if has_marks {
                out.items.push(Item::Cfi(cfi));
            }
        };
        mark(out, Cfi::RememberState);
        for (reg, offset) in self.vector_slots() {
            put(out, Inst::load(reg, self.fixed_address(offset)));
        }
        if self.is_dynamic || self.alignment > 16 {
            put(out, Inst::lea(RSP, self.fixed_address(self.size)));
        } else if self.size > 0 {
            adjust_stack(out, self.size);
            if !self.has_pointer {
                mark(out, Cfi::DefCfaOffset(self.depth() - self.size));
            }
        }
        for (index, &reg) in self.pushed.iter().enumerate().rev() {
            push_or_pop(out, Code::Pop_r64, reg);
            match self.has_pointer {
                true if reg == RBP => mark(out, Cfi::DefCfa(dwarf(RSP), 8)),
                true => {}
                false => mark(out, Cfi::DefCfaOffset(8 * (index as i32 + 1))),
            }
        }
        leave(out);
        mark(out, Cfi::RestoreState);
    }
}

/// Lowers the stack pointer by `rax`.
pub fn grow_stack(out: &mut Fragment) {
    let rest = out.new_label();
    let again = out.here();
    touch(out, Address::based(RSP, 0));
    put(out, Inst::with_immediate(Op::Cmp, 8, RAX, PAGE.into()));
    out.push(Item::Jump(ConditionCode::b, rest.into()));
    adjust_stack(out, -PAGE);
    put(out, Inst::with_immediate(Op::Alu(Alu::Sub), 8, RAX, PAGE.into()));
    out.push(Item::jump(again));
    out.push(Item::Label(rest));
    put(out, Inst::new(Op::Alu(Alu::Sub), 8, RSP, RAX));
    touch(out, Address::based(RSP, 0));
}

pub fn put(out: &mut Fragment, inst: Inst) {
    out.push(Item::Instruction(encode(&inst, false)));
}

/// Only reads, since another thread may be writing what an earlier `alloca` gave.
fn touch(out: &mut Fragment, address: Address) {
    put(out, Inst::with_immediate(Op::Cmp, 4, Operand::Memory, 0).at(address));
}

fn adjust_stack(out: &mut Fragment, by: i32) {
    put(out, Inst::with_immediate(Op::Alu(if by < 0 { Alu::Sub } else { Alu::Add }), 8, RSP, by.abs().into()));
}

fn push_or_pop(out: &mut Fragment, code: Code, reg: Reg) {
    out.push(Item::Instruction(Instruction::with1(code, reg.to_iced(8)).expect("it takes a register")));
}

fn dwarf(reg: Reg) -> u16 {
    dwarf_register(reg.to_iced(8)).expect("DWARF numbers every register")
}
