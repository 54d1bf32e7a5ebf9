//! The code that `-fcf-protection`, `-fzero-call-used-regs` and `-mstackrealign` add.

use super::Emitter;
use crate::x86_64::disguise::argument_registers;
use crate::x86_64::frame::put;
use crate::x86_64::inst::{Address, Alu, Area, Inst, Op, Operand, Place, Special};
use crate::x86_64::registers::{Class, R11, RAX, RBP, RDX, RSP, Reg, RegSet};
use gantry_ir::{FunctionFlags, ZeroedRegisters};
use gantry_machine::{Cfi, Format, Item, Seh, SymbolId};
use iced_x86::{Code, ConditionCode, Instruction, Register};

/// Room for a Windows callee to keep its arguments. The first word also tells the body where the caller's stack is.
const THUNK_ROOM: i64 = 32;
/// DWARF's numbers.
const FRAME_POINTER: u16 = 6;
const STACK_POINTER: u16 = 7;

impl Emitter<'_> {
    fn add(&mut self, code: Code) {
        self.out.push(Item::Instruction(Instruction::with(code)));
    }

    fn add_with(&mut self, code: Code, register: Register) {
        self.out.push(Item::Instruction(Instruction::with1(code, register).expect("it takes a register")));
    }

    /// Lets an indirect branch arrive here.
    pub(super) fn admit_branches(&mut self) {
        if self.subject.unit.options.protection.branches {
            self.add(Code::Endbr64);
        }
    }

    /// Gives an indirect branch the `notrack` prefix, by which it may arrive anywhere.
    pub(super) fn untracked(&self, mut item: Item) -> Item {
        let instruction = match &mut item {
            _ if !self.subject.unit.options.protection.branches => return item,
            Item::Instruction(instruction) => instruction,
            Item::Symbolic(symbolic) => &mut symbolic.instruction,
            _ => return item,
        };
        if !instruction.has_segment_prefix() {
            instruction.set_segment_prefix(Register::DS);
        }
        item
    }

    /// Gives `rax` the pointer into the shadow stack, or 0 if the process has none.
    pub(super) fn read_shadow_pointer(&mut self) {
        put(&mut self.out, Inst::constant(RAX, 0));
        self.add_with(Code::Rdsspq_r64, Register::RAX);
    }

    /// Pops the shadow stack back to the pointer that is saved at this address.
    pub(super) fn unwind_shadow_stack(&mut self, saved: Address) {
        let done = self.out.new_label();
        put(&mut self.out, Inst::constant(RDX, 1));
        let again = self.out.here();
        self.read_shadow_pointer();
        put(&mut self.out, Inst::new(Op::Test, 8, RAX, RAX));
        self.out.push(Item::Jump(ConditionCode::e, done.into()));
        put(&mut self.out, Inst::new(Op::Cmp, 8, RAX, Operand::Memory).at(saved));
        self.out.push(Item::Jump(ConditionCode::ae, done.into()));
        self.add_with(Code::Incsspq_r64, Register::RDX);
        self.out.items.extend([Item::jump(again), Item::Label(done)]);
    }

    /// Comes before the epilogue, which sets only registers that the caller expects back.
    pub(super) fn zero_registers(&mut self, results: RegSet) {
        let choice = self.subject.zeroed_registers();
        if choice == ZeroedRegisters::Skip {
            return;
        }
        let convention = self.listing.needs.convention;
        let mut registers = (RegSet::clobbered_by(convention) & self.listing.needs.registers) - results;
        let (used, uses_x87) = *self.used.get_or_insert_with(|| used_registers(self.listing.insts()));
        for (applies, kept) in [
            (choice.only_used(), used),
            (choice.only_general(), RegSet::of_class(Class::General)),
            (choice.only_arguments(), argument_registers(convention)),
        ] {
            registers = if applies { registers & kept } else { registers };
        }
        for reg in registers.iter() {
            let item = self.zero(reg);
            self.out.push(item);
        }
        if choice == ZeroedRegisters::All || choice == ZeroedRegisters::Used && uses_x87 {
            // A complex result takes two of the eight.
            let free = if self.subject.flags.contains(FunctionFlags::X87_RESULT) { 6 } else { 8 };
            (0..free).for_each(|_| self.add(Code::Fldz));
            (0..free).for_each(|_| self.add_with(Code::Fstp_sti, Register::ST0));
        }
    }

    fn zero(&mut self, reg: Reg) -> Item {
        let (code, register) = match reg.class {
            Class::General => return self.item(&Inst::new(Op::Zero, 4, reg, Operand::None)),
            Class::Vector if RegSet::BASIC.contains(reg) => {
                return self.item(&Inst::new(Op::Zero, 16, reg, Operand::None));
            }
            Class::Vector => (Code::EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, reg.to_iced(64)),
            Class::Mask => (Code::VEX_Kxorw_kr_kr_kr, reg.to_iced(8)),
        };
        Item::Instruction(Instruction::with3(code, register, register, register).expect("it takes three registers"))
    }

    /// A frame of its own that aligns the stack and calls the rest of the function, which so has an ordinary one.
    pub(super) fn realign(&mut self, name: SymbolId) {
        let is_elf = self.format() == Format::Elf;
        let body = self.out.new_label();
        // A body that reads its caller's stack finds that only through this frame.
        if !self.listing.insts().any(|inst| inst.address.place == Place::Frame(Area::Incoming)) {
            put(&mut self.out, Inst::lea(R11, Address::based(RSP, 8)));
            put(&mut self.out, Inst::with_immediate(Op::Test, 1, R11, 15));
            self.out.push(Item::Jump(ConditionCode::e, body.into()));
        }
        self.add_with(Code::Push_r64, Register::RBP);
        self.out.items.extend(match self.format() {
            Format::Elf => vec![Item::Cfi(Cfi::DefCfaOffset(16)), Item::Cfi(Cfi::Offset(FRAME_POINTER, -16))],
            Format::Coff => vec![Item::Seh(Seh::PushRegister(Register::RBP))],
        });
        put(&mut self.out, Inst::copy(RBP, RSP));
        self.out.items.extend(match self.format() {
            Format::Elf => vec![Item::Cfi(Cfi::DefCfaRegister(FRAME_POINTER))],
            Format::Coff => vec![Item::Seh(Seh::SetFrame(Register::RBP, 0)), Item::Seh(Seh::EndPrologue)],
        });
        put(&mut self.out, Inst::with_immediate(Op::Alu(Alu::And), 8, RSP, -16));
        put(&mut self.out, Inst::with_immediate(Op::Alu(Alu::Sub), 8, RSP, THUNK_ROOM));
        put(&mut self.out, Inst::store(Address::based(RSP, 0), RBP));
        self.out.push(Item::call(body));
        put(&mut self.out, Inst::copy(RSP, RBP));
        self.add_with(Code::Pop_r64, Register::RBP);
        self.out.items.extend(is_elf.then_some(Item::Cfi(Cfi::DefCfa(STACK_POINTER, 8))));
        self.add(Code::Retnq);
        let (start, end) = self.table_bounds(name);
        self.out.items.extend([end, Item::Label(body), start]);
    }
}

/// With whether any is of the x87. What a call destroys is its callee's business.
fn used_registers<'a>(insts: impl Iterator<Item = &'a Inst>) -> (RegSet, bool) {
    let (mut used, mut uses_x87) = (RegSet::EMPTY, false);
    for inst in insts {
        let (reads, changes) = inst.real_registers();
        used |= match inst.op {
            Op::Special(Special::Call, fixed) => reads | fixed.writes,
            _ => reads | changes,
        };
        uses_x87 |=
            matches!(inst.op, Op::Other(form) if form.code.cpuid_features().contains(&iced_x86::CpuidFeature::FPU));
    }
    (used, uses_x87)
}
