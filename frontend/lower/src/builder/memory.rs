//! Addresses, and loads and stores through them.

use super::{Builder, POINTER};
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{
    Block, GlobalValue, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, StackSlot, StackSlotData,
    StackSlotKind, Type, Value,
};
use gantry_ir::facts::AccessType;
use gantry_ir::{InstFlags, Intrinsic};

/// An address whose constant part is kept apart, to go in the instruction that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    base: Base,
    offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Base {
    Pointer(Value),
    Slot(StackSlot),
    Symbol(GlobalValue),
}

impl Address {
    pub fn of_symbol(symbol: GlobalValue) -> Address {
        Address { base: Base::Symbol(symbol), offset: 0 }
    }

    pub fn of_slot(slot: StackSlot) -> Address {
        Address { base: Base::Slot(slot), offset: 0 }
    }

    /// The slot that it is the start of.
    pub fn slot(self) -> Option<StackSlot> {
        if let (Base::Slot(slot), 0) = (self.base, self.offset) { Some(slot) } else { None }
    }

    /// `None` unless it is a constant.
    pub fn distance_from(self, other: Address) -> Option<i64> {
        (self.base == other.base).then(|| self.offset.wrapping_sub(other.offset))
    }

    /// The offset wraps, so a negative one may be given as its two's complement.
    pub fn plus(self, offset: u64) -> Address {
        Address { offset: self.offset.wrapping_add_unsigned(offset), ..self }
    }
}

impl From<Value> for Address {
    fn from(pointer: Value) -> Address {
        Address { base: Base::Pointer(pointer), offset: 0 }
    }
}

/// What is known about an access. The default is an ordinary access that may alias anything.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Access {
    pub is_volatile: bool,
    /// Said only for the sake of `-fsanitize=address`.
    pub is_aligned: bool,
    pub ty: AccessType,
}

impl Builder {
    pub const MEMORY_FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

    pub fn new_slot(&mut self, size: u32, alignment: u64) -> StackSlot {
        // Distinct objects have distinct addresses, even empty ones.
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, size.max(1), alignment.trailing_zeros() as u8);
        self.body.func.create_sized_stack_slot(slot)
    }

    /// Whether the address is in a slot, and not certain to be a multiple of `alignment`.
    pub fn is_misaligned(&self, address: Address, alignment: u64) -> bool {
        let Base::Slot(slot) = address.base else { return false };
        1 << self.body.func.sized_stack_slots[slot].align_shift < alignment
            || !address.offset.unsigned_abs().is_multiple_of(alignment)
    }

    pub fn pointer(&mut self, address: Address) -> Value {
        let base = match address.base {
            Base::Pointer(pointer) => pointer,
            Base::Symbol(symbol) => self.ins().symbol_value(POINTER, symbol),
            Base::Slot(slot) => {
                let size = self.body.func.sized_stack_slots[slot].size;
                match i32::try_from(address.offset).ok().filter(|&offset| (offset as u32) < size) {
                    Some(offset) => return self.ins().stack_addr(POINTER, slot, offset),
                    None => self.ins().stack_addr(POINTER, slot, 0),
                }
            }
        };
        self.binary_with(Opcode::Iadd, base, address.offset.into())
    }

    /// Takes a pointer apart, the reverse of [`Self::pointer`].
    pub fn address(&self, pointer: Value) -> Address {
        if let Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [base, offset] }) = self.definition(pointer)
            && let Some(offset) = self.known(offset)
        {
            return self.base_address(base).plus(offset as u64);
        }
        self.base_address(pointer)
    }

    fn base_address(&self, pointer: Value) -> Address {
        match self.definition(pointer) {
            Some(InstructionData::StackAddr { stack_slot, offset, .. }) => {
                Address::of_slot(stack_slot).plus(i64::from(offset) as u64)
            }
            Some(InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value }) => {
                Address::of_symbol(global_value)
            }
            _ => pointer.into(),
        }
    }

    /// The operands of a load or store. Accesses within a block share the address of a slot or symbol.
    fn operands(&mut self, address: Address) -> (Value, i32) {
        let Ok(offset) = i32::try_from(address.offset) else { return (self.pointer(address), 0) };
        let current = self.current;
        if let Some(&mut Some((block, base))) = self.shared_address(address.base)
            && Some(block) == current
        {
            return (base, offset);
        }
        let base = match address.base {
            Base::Pointer(pointer) => pointer,
            _ => self.pointer(Address { offset: 0, ..address }),
        };
        if let Some(shared) = self.shared_address(address.base) {
            *shared = current.map(|block| (block, base));
        }
        (base, offset)
    }

    fn shared_address(&mut self, base: Base) -> Option<&mut Option<(Block, Value)>> {
        match base {
            Base::Pointer(_) => None,
            Base::Slot(slot) => Some(&mut self.slot_addresses[slot]),
            Base::Symbol(symbol) => Some(&mut self.symbol_addresses[symbol]),
        }
    }

    pub fn load(&mut self, ty: Type, address: Address, access: Access) -> Value {
        let (base, offset) = self.operands(address);
        let (opcode, flags) = (Opcode::Load, self.memory_flags);
        let load = self.append(InstructionData::Load { opcode, flags, arg: base, offset: offset.into() }, ty);
        self.describe(load, access);
        self.body.func.dfg.first_result(load)
    }

    pub fn store(&mut self, value: Value, address: Address, access: Access) {
        let (base, offset) = self.operands(address);
        let (opcode, flags, args) = (Opcode::Store, self.memory_flags, [value, base]);
        let store =
            self.append(InstructionData::Store { opcode, flags, args, offset: offset.into() }, self.type_of(value));
        self.describe(store, access);
    }

    fn describe(&mut self, inst: Inst, access: Access) {
        let facts = self.facts(inst);
        facts.access = access.ty;
        facts.flags.set(InstFlags::VOLATILE, access.is_volatile);
        facts.flags.set(InstFlags::ALIGNED, access.is_aligned);
    }

    /// Loads exactly `size` bytes into an integer of type `ty`, whose other bits are zero.
    pub fn load_bytes(&mut self, ty: Type, address: Address, size: u32, access: Access) -> Value {
        let mut value = None;
        for (offset, piece) in pieces(size) {
            let loaded = self.load(piece, address.plus(offset.into()), access);
            let widened = self.resize(ty, loaded, false);
            value = Some(match value {
                None => widened,
                Some(lower) => {
                    let raised = self.binary_with(Opcode::Ishl, widened, (offset * 8).into());
                    self.binary(Opcode::Bor, lower, raised)
                }
            });
        }
        value.unwrap_or_else(|| self.integer(ty, 0))
    }

    /// Stores exactly the low `size` bytes of an integer.
    pub fn store_bytes(&mut self, value: Value, address: Address, size: u32, access: Access) {
        for (offset, piece) in pieces(size) {
            let lowered = if offset == 0 { value } else { self.binary_with(Opcode::Ushr, value, (offset * 8).into()) };
            let narrowed = self.resize(piece, lowered, false);
            self.store(narrowed, address.plus(offset.into()), access);
        }
    }

    /// The two ranges are the same or do not overlap.
    pub fn copy(&mut self, to: Address, from: Address, size: u64, is_volatile: bool) {
        if size == 0 || (to == from && !is_volatile) {
            return;
        }
        let size = self.integer(POINTER, size.into());
        self.copy_bytes(to, from, size, is_volatile);
    }

    pub fn copy_bytes(&mut self, to: Address, from: Address, size: Value, is_volatile: bool) {
        let arguments = [self.pointer(to), self.pointer(from), size];
        let call = self.intrinsic(Intrinsic::Memcpy, &arguments, None);
        self.facts(call).flags.set(InstFlags::VOLATILE, is_volatile);
    }

    pub fn clear(&mut self, address: Address, size: u64) {
        if size > 0 {
            let arguments = [self.pointer(address), self.integer(I32, 0), self.integer(POINTER, size.into())];
            self.intrinsic(Intrinsic::Memset, &arguments, None);
        }
    }
}

/// The offsets and types of the fewest accesses that cover up to 16 bytes.
fn pieces(size: u32) -> impl Iterator<Item = (u32, Type)> {
    (0..5).rev().filter(move |log| size & (1 << log) != 0).map(move |log| {
        let offset = size & !((2 << log) - 1);
        (offset, Type::int(8 << log).unwrap_or(I8))
    })
}
