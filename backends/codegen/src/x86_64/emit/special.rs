//! The instructions that stand for a sequence, or for nothing.

use super::Emitter;
use crate::Statement;
use crate::unit::object_symbol;
use crate::x86_64::frame::{grow_stack, put};
use crate::x86_64::inst::{Address, Inst, Op, Operand, Place, Special};
use crate::x86_64::registers::{R11, RAX, RBP, RCX, RDI, RSP};
use gantry_ir::FunctionFlags;
use gantry_machine::{Expr, Format, Item, Modifier};
use iced_x86::{Code, Instruction, MemoryOperand, Register};

/// The words of `__builtin_setjmp`'s buffer.
const SAVED_FRAME: Address = Address::based(RCX, 0);
const SAVED_PLACE: Address = Address::based(RCX, 8);
const SAVED_STACK: Address = Address::based(RCX, 16);
/// With a shadow stack, as in GCC, its pointer takes the third word and the stack pointer the fourth.
const SAVED_SHADOW: Address = SAVED_STACK;
const SAVED_STACK_WITH_SHADOW: Address = Address::based(RCX, 24);

impl Emitter<'_> {
    pub(super) fn special(&mut self, special: Special, inst: &Inst) {
        let direct = match (inst.operands[0], inst.address.place) {
            (Operand::None, Place::Symbol(symbol, modifier)) => Some(Expr::from(symbol).with(modifier)),
            _ => None,
        };
        let bare = |code| Item::Instruction(Instruction::with(code));
        let item = match special {
            Special::Call => return self.call(inst, direct),
            Special::Jump => self.branch(inst, self.jumps_by_table),
            Special::Prologue => return self.prologue(),
            Special::Return => {
                self.zero_registers(inst.fixed().reads);
                return self.leave(|out| out.push(bare(Code::Retnq)));
            }
            Special::TailCall => return self.tail_call(inst, direct),
            Special::Barrier => return,
            Special::Label => {
                let Place::Symbol(label, _) = inst.address.place else { unreachable!("a label has a name") };
                self.place(label);
                return self.admit_branches();
            }
            Special::SetJump => return self.set_jump(),
            Special::LongJump => return self.long_jump(),
            Special::ClearUpperHalves => bare(Code::VEX_Vzeroupper),
            Special::GrowStack if self.frame.alignment() > 16 => {
                grow_stack(&mut self.out);
                return self.frame.align_stack(&mut self.out);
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

    fn branch(&mut self, inst: &Inst, is_untracked: bool) -> Item {
        let item = self.item(inst);
        if is_untracked { self.untracked(item) } else { item }
    }

    fn call(&mut self, inst: &Inst, direct: Option<Expr>) {
        let call = direct.map_or_else(|| self.branch(inst, inst.immediate != 0), Item::call);
        self.out.push(call);
        // `longjmp` comes back by an indirect jump.
        let Place::Symbol(callee, _) = inst.address.place else { return };
        let callee = self.subject.unit.module.symbols.get(gantry_ir::SymbolId::from_u32(callee.as_u32()));
        if callee.is_some_and(|callee| callee.function_flags().contains(FunctionFlags::RETURNS_TWICE)) {
            self.admit_branches();
        }
    }

    fn tail_call(&mut self, inst: &Inst, direct: Option<Expr>) {
        /// `jmp *%r11` with a REX.W prefix, by which Windows knows that it ends an epilogue.
        const MARKED_JUMP: [u8; 3] = [0x49, 0xff, 0xe3];
        let jump = match direct {
            Some(target) => Some(Item::jump(target)),
            None if inst.operands[0] == Operand::Memory => Some(self.item(inst)),
            None => match self.format() {
                Format::Coff => None,
                Format::Elf => Some(self.branch(&Inst::new(inst.op, 8, R11, Operand::None), inst.immediate != 0)),
            },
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

    fn saved_stack(&self) -> Address {
        if self.subject.unit.options.protection.returns { SAVED_STACK_WITH_SHADOW } else { SAVED_STACK }
    }

    fn set_jump(&mut self) {
        let (again, done) = (self.out.new_label(), self.out.new_label());
        let lea = Instruction::with2(
            Code::Lea_r64_m,
            Register::RAX,
            MemoryOperand::with_base_displ_size(Register::RIP, 0, 8),
        );
        self.out.push(Item::with_displacement(lea.expect("it takes an address"), again));
        for (word, reg) in [(SAVED_FRAME, RBP), (SAVED_PLACE, RAX), (self.saved_stack(), RSP)] {
            put(&mut self.out, Inst::store(word, reg));
        }
        if self.subject.unit.options.protection.returns {
            self.read_shadow_pointer();
            put(&mut self.out, Inst::store(SAVED_SHADOW, RAX));
        }
        put(&mut self.out, Inst::constant(RAX, 0));
        self.out.items.extend([Item::jump(done), Item::Label(again)]);
        self.admit_branches();
        put(&mut self.out, Inst::constant(RAX, 1));
        self.out.push(Item::Label(done));
    }

    /// The stack pointer comes last, since the buffer may lie below it.
    fn long_jump(&mut self) {
        if self.subject.unit.options.protection.returns {
            self.unwind_shadow_stack(SAVED_SHADOW);
        }
        for (word, reg) in [(SAVED_PLACE, RAX), (SAVED_FRAME, RBP), (self.saved_stack(), RSP)] {
            put(&mut self.out, Inst::load(reg, word));
        }
        self.out
            .push(Item::Instruction(Instruction::with1(Code::Jmp_rm64, Register::RAX).expect("it takes a register")));
    }
}
