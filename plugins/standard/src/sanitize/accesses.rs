//! The bytes that an instruction reads and writes.

use gantry_plugin::*;
use smallvec::SmallVec;

/// What an address is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Slot(Slot),
    Symbol(Symbol),
    Value(Value),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub inst: Inst,
    /// The first byte is at `pointer + displacement`, which is `root + offset`.
    pub pointer: Value,
    pub displacement: i64,
    pub root: Root,
    pub offset: i64,
    pub size: u32,
    pub is_write: bool,
    /// Whether the address is a multiple of the size.
    pub is_aligned: bool,
}

impl Access {
    pub fn new(f: &Function, inst: Inst, (pointer, displacement): (Value, i64), size: u32, is_write: bool) -> Access {
        let (root, offset) = root_of(f, pointer);
        let offset = offset.wrapping_add(displacement);
        let is_aligned = size == 1 || f.opcode(inst).is_atomic() || f.inst_flags(inst).contains(InstFlags::ALIGNED);
        Access { inst, pointer, displacement, root, offset, size, is_write, is_aligned }
    }

    pub fn is_within_object(&self, f: &Function) -> bool {
        let size = match self.root {
            Root::Slot(slot) => f.slot(slot).size.into(),
            Root::Symbol(symbol) => f.symbols().info(symbol).size,
            Root::Value(_) => return false,
        };
        u64::try_from(self.offset).is_ok_and(|offset| offset + u64::from(self.size) <= size)
    }

    pub fn covers(&self, other: &Access) -> bool {
        let start = u32::try_from(other.offset.wrapping_sub(self.offset)).ok().filter(|_| self.root == other.root);
        start.is_some_and(|start| u64::from(start) + u64::from(other.size) <= self.size.into())
    }
}

pub fn root_of(f: &Function, mut pointer: Value) -> (Root, i64) {
    let mut offset = 0i64;
    loop {
        let (op, args) = f.definition(pointer);
        let root = match (op.opcode, args) {
            (Opcode::Iadd, &[base, added]) if let Some(added) = f.int_constant(added) => {
                (pointer, offset) = (base, offset.wrapping_add(added));
                continue;
            }
            (Opcode::StackAddr, _) => Root::Slot(Slot(op.entity)),
            (Opcode::SymbolValue | Opcode::TlsValue, _) => Root::Symbol(Symbol(op.entity)),
            _ => return (Root::Value(pointer), offset),
        };
        return (root, offset.wrapping_add(op.imm));
    }
}

/// The accesses of a fixed size, each with the index of the argument that holds its address.
pub fn of(f: &Function, inst: Inst) -> SmallVec<[(usize, Access); 2]> {
    let (op, args) = (f.op(inst), f.args(inst));
    let mut found = SmallVec::new();
    let mut add = |index: usize, displacement: i64, size: u32, is_write: bool| {
        if size > 0 {
            found.push((index, Access::new(f, inst, (args[index], displacement), size, is_write)));
        }
    };
    if let (Some(index), Some((_, displacement, size))) = (op.opcode.address_index(), f.memory_operand(inst)) {
        let is_write = !op.opcode.is_load() && op.opcode != Opcode::AtomicLoad;
        add(index, displacement, size, is_write);
    } else if let Some(size) = copied_size(f, inst) {
        if op.intrinsic() != Some(Intrinsic::Memset) {
            add(1, 0, size, false);
        }
        add(0, 0, size, true);
    } else if let Some(signature) = op.signature() {
        let params = f.signature(signature).params;
        let first = args.len() - params.len();
        for (index, param) in params.iter().enumerate().filter(|(_, param)| param.purpose == Purpose::StructArgument) {
            add(first + index, 0, param.size, false);
        }
    }
    found
}

pub fn is_copy_or_fill(op: Op) -> bool {
    matches!(op.intrinsic(), Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset))
}

/// The size of a copy or a fill, if it is constant.
pub fn copied_size(f: &Function, inst: Inst) -> Option<u32> {
    if is_copy_or_fill(f.op(inst)) { f.int_constant(f.args(inst)[2])?.try_into().ok() } else { None }
}

/// The slot whose lifetime an instruction starts or ends, and whether it starts it.
pub fn lifetime_mark(f: &Function, inst: Inst) -> Option<(Slot, bool)> {
    let starts = match f.op(inst).intrinsic()? {
        Intrinsic::LifetimeStart => true,
        Intrinsic::LifetimeEnd => false,
        _ => return None,
    };
    if let (Root::Slot(slot), _) = root_of(f, f.args(inst)[0]) { Some((slot, starts)) } else { None }
}
