//! Where locals and temporaries live.

use super::Lowering;
use crate::StackProtector;
use crate::builder::{Access, Address, POINTER, Variable};
use crate::shape::Shape;
use cranelift_codegen::ir::{StackSlot, Value};
use gantry_ir::bindings::Part;
use gantry_ir::facts::SlotFacts;
use gantry_ir::source::SourceFlags;
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{Body, BodyFlags, DeclFlags, Local, LocalId};
use gantry_syntax::types::{Type, TypeKind};

/// Beyond this, offsets in the frame would not fit in an instruction.
pub(super) const LARGEST_OBJECT: u64 = 1 << 30;
/// Passes can split a slot up to this size into values, so it is best not shared or marked.
pub(super) const LARGEST_SPLIT_SLOT: u64 = 64;

#[derive(Clone, Copy)]
pub(super) enum Storage {
    Variable(Variable),
    Memory(Address),
    /// A variable-length array, whose address the variable holds.
    Allocated(Variable),
}

pub(super) struct Frame {
    /// By the local's index within the function. Each gets its storage when it is first named.
    storage: Vec<Option<Storage>>,
    /// The temporaries of the statements under way, which later statements may use again.
    busy_temporaries: Vec<StackSlot>,
    free_temporaries: Vec<StackSlot>,
}

impl Frame {
    pub fn new(source: &Body) -> Frame {
        Frame { storage: vec![None; source.locals.len()], busy_temporaries: Vec::new(), free_temporaries: Vec::new() }
    }

    /// Each local that has been given memory, and its address.
    pub fn homes(&self, source: &Body) -> impl Iterator<Item = (LocalId, Address)> {
        source.locals.clone().zip(&self.storage).filter_map(|(index, storage)| match storage {
            Some(Storage::Memory(address)) => Some((LocalId::new(index), *address)),
            _ => None,
        })
    }

    pub fn temporaries_in_use(&self) -> usize {
        self.busy_temporaries.len()
    }

    pub fn release_temporaries(&mut self, still_in_use: usize) {
        self.free_temporaries.extend(self.busy_temporaries.drain(still_in_use..));
    }
}

impl Lowering<'_> {
    pub(super) fn storage(&mut self, id: LocalId) -> Storage {
        let Some(&known) = self.frame.storage.get(id.index().wrapping_sub(self.source.locals.start)) else {
            self.error("the size of this array depends on a variable outside the function");
            return self.allocate(id);
        };
        known.unwrap_or_else(|| {
            let storage = self.allocate(id);
            self.set_storage(id, storage);
            storage
        })
    }

    pub(super) fn set_storage(&mut self, id: LocalId, storage: Storage) {
        self.frame.storage[id.index() - self.source.locals.start] = Some(storage);
    }

    fn allocate(&mut self, id: LocalId) -> Storage {
        let local = &self.tree[id];
        if local.variable_size.is_some() && self.unit.options.variables_in_memory {
            // Its name goes to the slot of `expose_array`. A debugger is told of neither home if there are two.
            return Storage::Allocated(self.builder.new_variable(POINTER));
        }
        if local.variable_size.is_some() {
            return Storage::Allocated(self.variable_for(id, POINTER, Part::Address));
        }
        self.check_fixed_size(self.shape(local.ty));
        if let Some(ty) = self.shape(local.ty).single_type().filter(|_| !self.needs_memory(local)) {
            return Storage::Variable(self.variable_for(id, ty, Part::Whole));
        }
        let alignment = crate::module::object_alignment(self.types, local.ty, local.alignment);
        Storage::Memory(self.slot_for(id, self.types.size(local.ty), alignment.into()))
    }

    fn variable_for(&mut self, id: LocalId, ty: cranelift_codegen::ir::Type, part: Part) -> Variable {
        let (local, variable) = (&self.tree[id], self.builder.new_variable(ty));
        if let Some(name) = local.name.filter(|_| self.tracks_variables()) {
            let position = self.position(local.location);
            self.builder.name_variable(variable, self.unit.context.names.text(name), position, part);
        }
        variable
    }

    pub(super) fn tracks_variables(&self) -> bool {
        self.unit.options.tracks_variables || self.wants(SourceFlags::VARIABLES)
    }

    /// Says that a parameter stays where its caller put it.
    pub(super) fn expose_address(&mut self, id: LocalId, address: Value) {
        if self.tracks_variables() {
            let variable = self.variable_for(id, POINTER, Part::Address);
            self.builder.note_address(variable, address);
        }
    }

    /// A slot that a debugger knows by the local's name, or for a hidden local by `$` and its index.
    fn slot_for(&mut self, id: LocalId, size: u64, alignment: u64) -> Address {
        let (local, slot) = (&self.tree[id], self.new_slot(size, alignment));
        let variable = match local.name {
            Some(name) => self.unit.context.names.text(name).to_owned(),
            None if self.is_array_length(local) => format!("${}", id.index()),
            None => return Address::of_slot(slot),
        };
        let is_here = local.location == self.location && !self.wants(SourceFlags::POSITIONS);
        let position = if is_here { self.builder.position } else { self.position(local.location) };
        self.builder.body.facts.slots[slot] = SlotFacts { variable, position };
        Address::of_slot(slot)
    }

    /// Leaves the address of a variable-length array where a debugger can find it.
    pub(super) fn expose_array(&mut self, id: LocalId, pointer: Value) {
        if self.unit.options.variables_in_memory {
            let slot = self.slot_for(id, POINTER.bytes().into(), POINTER.bytes().into());
            self.builder.store(pointer, slot, Access::default());
        }
    }

    /// Whether it may be one of the hidden locals that hold the lengths of arrays.
    fn is_array_length(&self, local: &Local) -> bool {
        local.name.is_none() && self.types.plain(local.ty) == self.types.size_type
    }

    fn needs_memory(&self, local: &Local) -> bool {
        // Programs that were only ever built without optimization expect `longjmp` to keep their assignments.
        let is_watched = self.unit.options.variables_in_memory
            || self.source.flags.intersects(BodyFlags::CALLS_RETURNS_TWICE | BodyFlags::HAS_TRY);
        local.flags.contains(DeclFlags::ADDRESS_TAKEN)
            || local.ty.is_volatile()
            || local.ty.is_atomic()
            || (is_watched && (local.name.is_some() || self.is_array_length(local)))
    }

    pub(super) fn new_slot(&mut self, size: u64, alignment: u64) -> StackSlot {
        if size > LARGEST_OBJECT {
            self.error(format!("an object of {size} bytes is too large for the stack; the limit is 1 GiB"));
        }
        self.builder.new_slot(size.min(LARGEST_OBJECT) as u32, alignment)
    }

    /// Memory for a value until the end of the statement.
    pub(super) fn temporary(&mut self, shape: Shape) -> Address {
        self.check_fixed_size(shape);
        self.temporary_bytes(shape.size(self.types), shape.alignment(self.types))
    }

    /// Only a declaration makes room for a record of variable size.
    pub(super) fn check_fixed_size(&mut self, shape: Shape) {
        if matches!(shape, Shape::Aggregate(ty) if self.types.has_variable_size(ty)) {
            self.error(
                "a struct or union of variable size can be assigned, but not passed, returned or used as a value",
            );
        }
    }

    pub(super) fn temporary_bytes(&mut self, size: u64, alignment: u64) -> Address {
        if self.unit.options.optimize && size <= LARGEST_SPLIT_SLOT {
            return Address::of_slot(self.new_slot(size, alignment));
        }
        let slots = &self.builder.body.func.sized_stack_slots;
        let fits = |&slot: &StackSlot| u64::from(slots[slot].size) == size && 1 << slots[slot].align_shift >= alignment;
        let slot = match self.frame.free_temporaries.iter().rposition(fits) {
            Some(index) => self.frame.free_temporaries.swap_remove(index),
            None => self.new_slot(size, alignment),
        };
        self.frame.busy_temporaries.push(slot);
        Address::of_slot(slot)
    }

    pub(super) fn needs_stack_protector(&self) -> bool {
        let (function, level) = (self.function, self.unit.options.stack_protector);
        if level == StackProtector::None || function.flags.intersects(DeclFlags::NO_STACK_PROTECTOR | DeclFlags::NAKED)
        {
            return false;
        }
        let mut locals = self.source.locals.clone().map(|index| &self.tree[LocalId::new(index)]);
        let grows = self.source.flags.intersects(BodyFlags::CALLS_ALLOCA | BodyFlags::HAS_VARIABLE_ARRAY);
        function.flags.contains(DeclFlags::STACK_PROTECT)
            || match level {
                StackProtector::None | StackProtector::Explicit => false,
                StackProtector::Buffers => grows || locals.any(|local| self.holds_buffer(local.ty)),
                StackProtector::Strong => grows || locals.any(|local| local.flags.contains(DeclFlags::ADDRESS_TAKEN)),
                StackProtector::All => true,
            }
    }

    fn holds_buffer(&self, ty: Type) -> bool {
        match self.types.kind(ty) {
            TypeKind::Array { element, .. } if self.types.size(element) == 1 => {
                self.types.size(ty) >= self.unit.options.smallest_guarded_buffer
            }
            TypeKind::Array { element, .. } => self.holds_buffer(element),
            TypeKind::Record(id) => self.types.records[id].field_ids().any(|id| self.holds_buffer(self.tree[id].ty)),
            _ => false,
        }
    }
}
