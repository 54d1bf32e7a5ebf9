//! The addresses of locals, symbols and thread-local variables.

use super::operation::Operation;
use super::{Disguiser, Variable};
use crate::error::Fault;
use crate::legalize::{STACK_ALIGNMENT, UNALIGNED, keep_volatile_load};
use crate::unit::{Reach, object_symbol};
use crate::x86_64::assumptions::{address_number, displacement};
use crate::x86_64::decode::other;
use crate::x86_64::inst::{Address, Area, Fixed, Inst, Operand, Place, Special};
use crate::x86_64::registers::{Class, RAX, RegSet};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, StackSlot, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Callee, InstFlags, Intrinsic, SymbolId, TlsModel};
use gantry_machine::{Format, Modifier};
use iced_x86::Code;

/// Where Windows keeps the array of each module's thread-local block.
const THREAD_BLOCKS: Address = Address::at(Place::Gs, 0x58);
/// ELF's thread pointer points at itself.
const THREAD_POINTER: Address = Address::at(Place::Fs, 0);

impl Disguiser<'_> {
    fn displacement(&mut self, address: Address) -> i32 {
        self.notes.addresses.push(address);
        displacement(self.notes.addresses.len() - 1)
    }

    pub(super) fn address_value(&mut self, address: Address) -> Value {
        let displacement = self.displacement(address);
        self.editor.ins().stack_addr(types::I64, self.notes.slot, displacement)
    }

    pub(super) fn load(&mut self, ty: Type, address: Address) -> Value {
        let pointer = self.address_value(address);
        let value = self.editor.ins().load(ty, UNALIGNED, pointer, 0);
        if !address.place.is_plain() {
            self.editor.ins().sequence_point();
        }
        value
    }

    pub(super) fn store(&mut self, address: Address, value: Value) {
        let pointer = self.address_value(address);
        self.editor.ins().store(UNALIGNED, value, pointer, 0);
    }

    /// Room in the frame, aligned to 16 bytes.
    pub(super) fn reserve(&mut self, size: u32) -> Address {
        Address::frame(Area::Locals, self.slots.prepend(size.into()) as i32)
    }

    /// Splits a value into a definition and the constant that is added to it.
    fn strip_offset(&self, mut value: Value) -> Option<(Value, InstructionData, i64)> {
        /// Keeps a long chain of additions from being walked once for each of its links.
        const LONGEST_CHAIN: usize = 6;
        let mut offset = 0i64;
        for _ in 0..LONGEST_CHAIN {
            let definition = self.editor.definition(value)?;
            let InstructionData::Binary { opcode: Opcode::Iadd, args: [left, right] } = definition else {
                return Some((value, definition, offset));
            };
            let constant = |value| match self.editor.definition(value)? {
                InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
                _ => None,
            };
            match (constant(left), constant(right)) {
                (_, Some(constant)) => (value, offset) = (left, offset.checked_add(constant)?),
                (Some(constant), _) => (value, offset) = (right, offset.checked_add(constant)?),
                _ => return Some((value, definition, offset)),
            }
        }
        None
    }

    /// The symbol, not yet rewritten, that a value is a constant distance from.
    pub(super) fn symbol_of(&self, value: Value) -> Option<(SymbolId, i64)> {
        let (_, definition, offset) = self.strip_offset(value)?;
        let (symbol, start) = self.named_symbol(definition).filter(|_| definition.opcode() != Opcode::TlsValue)?;
        Some((symbol, start.checked_add(offset)?))
    }

    fn named_symbol(&self, definition: InstructionData) -> Option<(SymbolId, i64)> {
        match definition {
            InstructionData::UnaryGlobalValue { global_value, .. } => self.editor.body.global_symbol(global_value),
            InstructionData::FuncAddr { func_ref, .. } => {
                match self.editor.body.resolve(&self.editor.dfg().ext_funcs[func_ref].name)? {
                    Callee::Symbol(symbol) => Some((symbol, 0)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn reach(&self, symbol: SymbolId) -> Reach {
        self.subject.unit.placements.symbols[symbol].reach
    }

    /// What a pointer points at, if an instruction can reach that with no register.
    pub(super) fn resolve(&mut self, pointer: Value) -> Option<Address> {
        let (root, definition, offset) = self.strip_offset(pointer)?;
        let address = match definition {
            InstructionData::Binary { .. } => *self.thread_locals.get(&self.editor.dfg().resolve_aliases(root))?,
            _ => self.constant_address(definition)?,
        };
        address.plus(offset).filter(|address| address.is_constant())
    }

    fn constant_address(&mut self, definition: InstructionData) -> Option<Address> {
        match definition {
            InstructionData::StackAddr { stack_slot, offset, .. } if stack_slot == self.notes.slot => {
                address_number(offset.into()).map(|(number, _)| self.notes.addresses[number])
            }
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                let (address, alignment) = self.slot_address(stack_slot);
                let slack = address.offset.wrapping_neg() & (alignment as i32 - 1);
                address.plus(i64::from(slack) + i64::from(offset)).filter(|_| alignment <= self.locals_alignment)
            }
            _ => {
                let (symbol, offset) = self.named_symbol(definition)?;
                let address = Address::at(Place::Symbol(object_symbol(symbol), Modifier::None), 0);
                address.plus(offset).filter(|_| self.reach(symbol) == Reach::Direct)
            }
        }
    }

    fn slot_address(&mut self, slot: StackSlot) -> (Address, u64) {
        let data = &self.editor.body.func.sized_stack_slots[slot];
        (Address::frame(Area::Locals, self.slots.offset(slot, data) as i32), 1 << data.align_shift)
    }

    /// Aligns the whole frame for the wide vectors among the locals, which saves rounding each one's address. Only a
    /// frame whose stack pointer stays in place can be, and a chain of handlers must be found from the frame pointer.
    pub(super) fn align_locals(&mut self) {
        let (body, needs) = (&*self.editor.body, &mut self.notes.needs);
        if needs.vector_size <= 16 || needs.chain.is_some() || self.subject.unit.options.machine_passes.is_none() {
            return;
        }
        let mut callees = body.func.dfg.ext_funcs.values().filter_map(|callee| body.resolve(&callee.name));
        let moves_stack =
            callees.any(|callee| matches!(callee, Callee::Intrinsic(Intrinsic::Alloca | Intrinsic::StackRestore)));
        let alignments = body.func.sized_stack_slots.values().map(|slot| 1u64 << slot.align_shift);
        if let Some(alignment) =
            alignments.filter(|alignment| matches!(alignment, 32 | 64)).max().filter(|_| !moves_stack)
        {
            (needs.alignment, needs.frame_pointer) = (needs.alignment.max(alignment as u32), true);
            self.locals_alignment = alignment;
        }
    }

    pub(super) fn find_variables(&mut self) {
        for slot in self.editor.body.func.sized_stack_slots.keys() {
            if self.slots.has(slot) {
                let (address, alignment) = self.slot_address(slot);
                let alignment = if alignment > STACK_ALIGNMENT { alignment as u32 } else { 1 };
                let size = self.editor.body.func.sized_stack_slots[slot].size;
                self.notes.variables.push(Variable { slot, address, alignment, size });
            }
        }
    }

    /// Cranelift folds a stack slot's address into a load or a store, but computes it first if the load becomes part of
    /// another instruction. A sequence point after the load prevents that.
    pub(super) fn fold_address(&mut self) -> bool {
        let inst = self.editor.inst;
        let is_volatile = self.editor.body.facts.insts[inst].flags.contains(InstFlags::VOLATILE);
        let mut stays_apart = self.editor.opcode() == Opcode::AtomicLoad || is_volatile;
        if stays_apart {
            keep_volatile_load(&mut self.editor.body.func.dfg, inst);
            self.notes.insts[inst].is_pinned = true;
        }
        if let InstructionData::Load { arg: pointer, offset, .. }
        | InstructionData::Store { args: [_, pointer], offset, .. } = self.editor.data()
            && let offset = i64::from(offset)
            && (offset != 0 || !matches!(self.editor.definition(pointer), Some(InstructionData::StackAddr { .. })))
            && let Some(address) = self.resolve(pointer)
        {
            stays_apart |= !address.place.is_plain();
            // Cranelift would add the offset to the address's number.
            let exact = match address.plus(offset) {
                Some(address) => self.address_value(address),
                None => self.editor.ins().iadd_imm_s(pointer, offset),
            };
            if let InstructionData::Load { arg: pointer, offset, .. }
            | InstructionData::Store { args: [_, pointer], offset, .. } = &mut self.editor.body.func.dfg.insts[inst]
            {
                (*pointer, *offset) = (exact, 0.into());
            }
        }
        if self.editor.opcode().can_load() && (stays_apart || self.would_need_alignment()) {
            FuncCursor::new(&mut self.editor.body.func).after_inst(inst).ins().sequence_point();
        }
        false
    }

    /// Without AVX, 16 bytes of memory must be aligned for every instruction but a move. Cranelift's tables do not
    /// always know that, so it gets no such load to fold.
    fn would_need_alignment(&self) -> bool {
        let is_whole_register = |ty: Type| ty.bytes() == 16 && !ty.is_int();
        self.editor.opcode() == Opcode::Load
            && is_whole_register(self.editor.result_type())
            && !self.subject.features.has("avx")
    }

    pub(super) fn take_address(&mut self) -> Result<bool, Fault> {
        let definition = self.editor.data();
        if definition.stack_slot() == Some(self.notes.slot) {
            return Ok(false);
        }
        if let Some(address) = self.constant_address(definition) {
            let (stack_slot, offset) = (self.notes.slot, self.displacement(address).into());
            let numbered = InstructionData::StackAddr { opcode: Opcode::StackAddr, stack_slot, offset };
            self.editor.body.func.dfg.insts[self.editor.inst] = numbered;
            return Ok(false);
        }
        let (start, offset) = match (definition, self.named_symbol(definition)) {
            (InstructionData::StackAddr { stack_slot, offset, .. }, _) => {
                (self.aligned_slot(stack_slot), offset.into())
            }
            (_, Some((symbol, offset))) => (self.symbol_address(symbol), offset),
            _ => return Err(self.fault("only a symbol's address can be taken")),
        };
        let address = if offset == 0 { start } else { self.editor.ins().iadd_imm_s(start, offset) };
        Ok(self.editor.replace(&[address]))
    }

    fn aligned_slot(&mut self, slot: StackSlot) -> Value {
        let (address, alignment) = self.slot_address(slot);
        let slack = alignment.saturating_sub(STACK_ALIGNMENT) as i32;
        let highest = self.address_value(Address { offset: address.offset + slack, ..address });
        self.editor.ins().band_imm_s(highest, -(alignment as i64))
    }

    pub(super) fn symbol_address(&mut self, symbol: SymbolId) -> Value {
        let at = |name, modifier| Address::at(Place::Symbol(name, modifier), 0);
        match self.reach(symbol) {
            Reach::Direct => self.address_value(at(object_symbol(symbol), Modifier::None)),
            Reach::Table => self.load(types::I64, at(object_symbol(symbol), Modifier::GotPcRel)),
            Reach::Import(entry) => self.load(types::I64, at(entry, Modifier::None)),
            Reach::Pointer(pointer) => {
                self.notes.pointers.push(symbol);
                self.load(types::I64, at(pointer, Modifier::None))
            }
            Reach::Thread(model) => match self.subject.unit.object.format {
                Format::Elf => self.elf_thread_local(symbol, model),
                Format::Coff => self.coff_thread_local(symbol),
            },
        }
    }

    fn elf_thread_local(&mut self, symbol: SymbolId, model: TlsModel) -> Value {
        let name = object_symbol(symbol);
        let offset = match model {
            TlsModel::LocalExec => self.address_value(Address::at(Place::Offset(name, Modifier::TpOff), 0)),
            TlsModel::InitialExec => self.load(types::I64, Address::at(Place::Symbol(name, Modifier::GotTpOff), 0)),
            TlsModel::GlobalDynamic | TlsModel::LocalDynamic => {
                let clobbers = RegSet::clobbered_by(CallConv::SystemV);
                let call =
                    Inst::special(Special::ThreadLocalCall, Fixed { writes: RAX.into(), clobbers, ..Fixed::default() });
                let mut operation = Operation::default();
                operation.push(call.at(Address::at(Place::Symbol(name, Modifier::TlsGd), 0)));
                operation.result_in(types::I64, RAX);
                return self.perform(operation)[0];
            }
        };
        let thread = self.load(types::I64, THREAD_POINTER);
        let address = self.editor.ins().iadd(thread, offset);
        if model == TlsModel::LocalExec {
            self.thread_locals.insert(address, Address::at(Place::ThreadLocal(name), 0));
        }
        address
    }

    fn coff_thread_local(&mut self, symbol: SymbolId) -> Value {
        let index = Place::Symbol(object_symbol(self.editor.helper("_tls_index")), Modifier::None);
        let index = self.load(types::I32, Address::at(index, 0));
        let index = self.editor.ins().uextend(types::I64, index);
        let distance = self.editor.ins().ishl_imm_u(index, 3);
        let blocks = self.load(types::I64, THREAD_BLOCKS);
        let entry = self.editor.ins().iadd(blocks, distance);
        let block = self.editor.ins().load(types::I64, UNALIGNED, entry, 0);
        let offset = self.address_value(Address::at(Place::Offset(object_symbol(symbol), Modifier::SectionOffset), 0));
        self.editor.ins().iadd(block, offset)
    }

    pub(super) fn prefetch(&mut self) -> bool {
        let code = match self.editor.constant(self.editor.argument(2)) {
            Some(0) => Code::Prefetchnta_m8,
            Some(1) => Code::Prefetcht2_m8,
            Some(2) => Code::Prefetcht1_m8,
            _ => Code::Prefetcht0_m8,
        };
        let mut operation = Operation::default();
        let pointer = operation.operand(self.editor.argument(0), Class::General);
        operation.push(other(code, &[Operand::Memory]).at(Address::based(pointer, 0)));
        self.perform(operation);
        self.editor.replace(&[])
    }
}
