//! What instructions read and write.

use super::address::{Address, Root, Terms};
use super::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// Equal for addresses that differ only in their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Base(u32);

impl Handle for Base {
    fn new(index: usize) -> Base {
        Base(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub base: Base,
    pub offset: i64,
    /// `None` if it is not constant.
    pub size: Option<u32>,
    /// The object that it lies in, and its C type.
    access: Access,
    /// Those of its object, if that has a name.
    flags: DataFlags,
}

impl Region {
    /// Whether only this function's own loads, stores and copies can touch it.
    pub fn is_private(&self) -> bool {
        self.access.pointer.is_private
    }

    /// Whether it is private, and no caller could look at it either.
    pub fn is_local(&self) -> bool {
        self.is_private() && self.access.pointer.kind != ObjectKind::RestrictParameter
    }

    /// Whether it lies in an object that is never written.
    pub fn is_constant(&self) -> bool {
        self.flags.contains(DataFlags::READ_ONLY)
    }

    pub fn slot(&self) -> Option<Slot> {
        (self.access.pointer.kind == ObjectKind::Slot).then_some(Slot(self.access.pointer.object))
    }

    /// Where another region starts in this one, if it lies wholly within it.
    pub fn position_of(&self, inner: &Region) -> Option<u32> {
        let start = u32::try_from(inner.offset.wrapping_sub(self.offset)).ok().filter(|_| self.base == inner.base)?;
        (start.checked_add(inner.size?)? <= self.size?).then_some(start)
    }

    pub fn is_same(&self, other: &Region) -> bool {
        self.size == other.size && self.position_of(other) == Some(0)
    }

    /// The same bytes, accessed through any type. A store may change the type of allocated memory, so types show only
    /// that a load does not see an earlier store. Moving a store up, or any access down past one, needs this.
    pub fn untyped(mut self) -> Region {
        self.access.ty = AccessType::default();
        self
    }
}

/// The memory that an instruction reads, or writes.
#[derive(Clone, Copy, Debug)]
pub enum Touch {
    Nothing,
    Region(Region),
    /// Anything that is not private.
    Shared,
}

impl Touch {
    pub fn region(self) -> Option<Region> {
        if let Touch::Region(region) = self { Some(region) } else { None }
    }
}

/// An instruction that has to do with memory, or that may keep what follows it from running.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub inst: Inst,
    pub reads: Touch,
    pub writes: Touch,
    /// Whether it must stay as it is and where it is.
    pub is_ordered: bool,
}

impl Event {
    /// What it writes, or failing that what it reads.
    pub fn subject(&self) -> &Touch {
        if matches!(self.writes, Touch::Nothing) { &self.reads } else { &self.writes }
    }

    pub fn subject_mut(&mut self) -> &mut Touch {
        if matches!(self.writes, Touch::Nothing) { &mut self.reads } else { &mut self.writes }
    }
}

pub struct Memory {
    aliasing: Aliasing,
    bases: FxHashMap<Terms, Base>,
    terms: Vec<Terms>,
    /// The `restrict` scopes that have a start; `None` until an access needs to know.
    scopes: Option<Vec<u16>>,
    /// Whether the accesses at hand all lie within one execution of each scope.
    trusts_scopes: bool,
}

impl Memory {
    pub fn new(f: &Function) -> Memory {
        Memory {
            aliasing: f.aliasing(),
            bases: FxHashMap::default(),
            terms: Vec::new(),
            scopes: None,
            trusts_scopes: false,
        }
    }

    pub fn aliasing(&self) -> &Aliasing {
        &self.aliasing
    }

    /// Says that the events from here on are those of one loop, and are compared only with each other.
    pub fn enter_loop(&mut self, f: &Function, blocks: &[Block]) {
        let insts = || blocks.iter().flat_map(|&block| f.insts(block));
        let starts_scope = |&inst: &Inst| f.op(inst).intrinsic() == Some(Intrinsic::ScopeStart);
        self.trusts_scopes =
            insts().any(|inst| f.facts(inst).restricted.scope != 0) && !insts().any(|inst| starts_scope(&inst));
        if self.trusts_scopes && self.scopes.is_none() {
            let starts = f.blocks().flat_map(|block| f.insts(block)).filter(starts_scope);
            let mut scopes: Vec<u16> = starts.map(|start| f.facts(start).restricted.scope).collect();
            scopes.sort_unstable();
            self.scopes = Some(scopes);
        }
    }

    fn is_trusted(&self, restricted: RestrictScope) -> bool {
        self.trusts_scopes && self.scopes.as_ref().is_some_and(|scopes| scopes.binary_search(&restricted.scope).is_ok())
    }

    pub fn address(&self, region: &Region) -> Address {
        Address { terms: self.terms[region.base.index()], offset: region.offset }
    }

    /// A region of the same object, type and size at another address.
    pub fn moved(&mut self, region: &Region, to: &Address) -> Region {
        Region { base: self.intern(to.terms), offset: to.offset, ..*region }
    }

    fn intern(&mut self, terms: Terms) -> Base {
        *self.bases.entry(terms).or_insert_with(|| {
            self.terms.push(terms);
            Base::new(self.terms.len() - 1)
        })
    }

    fn region(&mut self, f: &Function, pointer: Value, offset: i64, size: Option<u32>, ty: AccessType) -> Region {
        let address = Address::of(f, pointer, offset);
        let mut pointer = self.aliasing.pointer(pointer);
        let named = (pointer.kind == ObjectKind::Symbol).then(|| f.symbols().info(Symbol(pointer.object)));
        let mut flags = named.map_or(DataFlags::EMPTY, |info| info.data_flags);
        // An object with no room to be indexed, such as a linker's symbol, is a base from which others are found.
        let is_anchor =
            named.is_some_and(|info| info.size <= size.unwrap_or(1).into()) && address.fixed_root().is_none();
        if is_anchor && !flags.contains(DataFlags::UNADDRESSED) {
            (pointer, flags) = (Pointer { kind: ObjectKind::Escaped, object: 0, ..pointer }, DataFlags::EMPTY);
        }
        let access = Access { pointer, size: Access::UNKNOWN_SIZE, ty, ..Access::default() };
        Region { base: self.intern(address.terms), offset: address.offset, size, access, flags }
    }

    /// The events of a block, in order.
    pub fn events(&mut self, f: &Function, block: Block) -> Vec<Event> {
        f.insts(block).filter_map(|inst| self.event(f, inst)).collect()
    }

    pub fn event(&mut self, f: &Function, inst: Inst) -> Option<Event> {
        let op = f.op(inst);
        if op.opcode.is_terminator() && !op.opcode.is_call() || is_literal(op.opcode) {
            return None;
        }
        let mut event = Event { inst, reads: Touch::Nothing, writes: Touch::Nothing, is_ordered: is_volatile(f, inst) };
        if op.opcode.is_load() || op.opcode.is_store() {
            let (pointer, offset, size) = f.memory_operand(inst)?;
            let facts = f.facts(inst);
            let mut region = self.region(f, pointer, offset, Some(size), facts.access);
            if self.is_trusted(facts.restricted) {
                region.access.restricted = facts.restricted;
            }
            if op.opcode.is_load() {
                event.reads = Touch::Region(region);
            } else {
                event.writes = Touch::Region(region);
            }
            return Some(event);
        }
        let args = f.args(inst);
        let mut bytes =
            |pointer: Value, size: Option<u32>| Touch::Region(self.region(f, pointer, 0, size, AccessType::default()));
        let length = || f.int_constant(args[2]).and_then(|size| size.try_into().ok());
        match op.intrinsic() {
            Some(Intrinsic::Memcpy | Intrinsic::Memmove) => {
                (event.writes, event.reads) = (bytes(args[0], length()), bytes(args[1], length()));
            }
            Some(Intrinsic::Memset) => event.writes = bytes(args[0], length()),
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
                event.writes = bytes(args[0], f.definition(args[0]).0.slot().map(|slot| f.slot(slot).size));
            }
            Some(Intrinsic::Prefetch | Intrinsic::ScopeStart) => return None,
            _ => {
                let effects = f.effects(inst);
                if !effects.intersects(Effects::READS | Effects::WRITES | Effects::ORDERED) {
                    return None;
                }
                event.is_ordered = !effects.is_removable();
                // An atomic access or a fence shows this thread what others wrote, and them what it wrote.
                let synchronizes = op.opcode.is_atomic() || op.opcode == Opcode::Fence;
                let frees = op.intrinsic() == Some(Intrinsic::StackRestore);
                if effects.contains(Effects::WRITES) || synchronizes || frees {
                    event.writes = Touch::Shared;
                }
                if effects.contains(Effects::READS) || synchronizes || !op.opcode.is_call() {
                    event.reads = Touch::Shared;
                }
            }
        }
        Some(event)
    }

    /// Whether two regions may share a byte, while the values in their addresses stay as they are.
    pub fn may_overlap(&self, a: &Region, b: &Region) -> bool {
        if a.base != b.base {
            return self.may_ever_overlap(a, b);
        }
        let ends_before =
            |a: &Region, b: &Region| a.size.is_some_and(|size| b.offset.wrapping_sub(a.offset) >= size.into());
        !ends_before(a, b) && !ends_before(b, a)
    }

    /// Whether they may share a byte whatever those values are: this goes by their objects and types alone.
    pub fn may_ever_overlap(&self, a: &Region, b: &Region) -> bool {
        let is_out_of_reach = |a: &Region, b: &Region| {
            a.flags.contains(DataFlags::UNADDRESSED)
                && matches!(b.access.pointer.kind, ObjectKind::Parameter | ObjectKind::Escaped)
        };
        if is_out_of_reach(a, b) || is_out_of_reach(b, a) {
            return false;
        }
        let detached = |region: &Region, base| Access {
            pointer: Pointer { base, offset: 0, ..region.access.pointer },
            ..region.access
        };
        self.aliasing.overlap(&detached(a, Value(0)), &detached(b, Value(1))) != Overlap::Never
    }

    pub fn touches(&self, touch: &Touch, region: &Region) -> bool {
        match touch {
            Touch::Nothing => false,
            Touch::Region(other) => self.may_overlap(other, region),
            Touch::Shared => !region.is_private(),
        }
    }
}

/// Whether reading `size` bytes at an address never faults.
pub fn is_always_readable(f: &Function, address: &Address, size: u32) -> bool {
    let object_size = match address.fixed_root() {
        // A check would report the read of a slot that is out of scope.
        Some(Root::Slot(_)) if crate::sanitize::needs_checks(&f.symbols(), f.symbol()) => 0,
        Some(Root::Slot(slot)) => f.slot(slot).size.into(),
        Some(Root::Symbol(symbol)) => {
            let info = f.symbols().info(symbol);
            if info.kind == SymbolKind::Data && info.linkage != Linkage::Weak { info.size } else { 0 }
        }
        _ => 0,
    };
    u64::try_from(address.offset).is_ok_and(|offset| offset + u64::from(size) <= object_size)
}

/// Whether an instruction is a `load` or a `store` with nothing special about it.
pub fn is_plain_access(f: &Function, inst: Inst) -> bool {
    let op = f.op(inst);
    matches!(op.opcode, Opcode::Load | Opcode::Store)
        && !is_volatile(f, inst)
        && !op.mem_flags().contains(MemFlags::BIG)
}

/// The type that a plain access loads or stores.
pub fn accessed_type(f: &Function, inst: Inst) -> Type {
    if f.opcode(inst) == Opcode::Load { f.op(inst).ty } else { f.ty(f.args(inst)[0]) }
}

/// The bits of a `ty` in memory that is filled with one byte.
pub fn repeated_byte(ty: Type, byte: i64) -> u128 {
    u128::from_le_bytes([byte as u8; 16]) >> 128u32.saturating_sub(ty.bits())
}

/// Some bytes of an object that never changes, unless they hold a pointer.
pub fn constant_bytes(f: &Function, symbol: Symbol, offset: u64, size: u64) -> Option<Vec<u8>> {
    let (symbols, mut bytes) = (f.symbols(), vec![0; size as usize]);
    let is_known = is_constant_data(symbols.info(symbol)) && symbols.read_data(symbol, offset, &mut bytes);
    (is_known && symbols.relocations(symbol, offset, size).is_empty()).then_some(bytes)
}

pub fn is_constant_data(info: SymbolInfo) -> bool {
    info.is_final() && info.data_flags.contains(DataFlags::READ_ONLY)
}
