//! Checks of the pointers through which memory is accessed, and of what is loaded.

use super::CheckField;
use super::report::{Report, handler};
use crate::builder::{Address, POINTER};
use crate::function::Lowering;
use crate::function::place::{self, Place};
use crate::shape::{Rvalue, Scalar};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_source::Location;
use gantry_syntax::tree::{ExprId, ExprKind, Sanitizers, Subscript};
use gantry_syntax::types::Type;

#[derive(Clone, Copy)]
pub(super) enum Intent {
    Load(Location),
    Store(Location),
    /// Has the location of the store.
    Update(Location),
    Address(Location),
}

/// The runtime's numbers for what was done with a pointer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Load = 0,
    Store = 1,
    Member = 3,
}

/// What a place is, or is a member or an element of.
pub(super) struct Whole {
    pub place: ExprId,
    pub has_member: bool,
    has_subscript: bool,
}

impl Lowering<'_> {
    pub(super) fn subscript_of(&self, address: ExprId) -> Option<Subscript> {
        self.tree.sanitizer_notes.subscripts.get(&address).copied()
    }

    pub(super) fn whole_of(&self, place: ExprId) -> Whole {
        let mut whole = Whole { place, has_member: false, has_subscript: false };
        loop {
            whole.place = match self.tree[whole.place].kind {
                // After a member of variable size, the base is no record's real address.
                ExprKind::Member { field, .. } if self.tree[field].base.is_some() => return whole,
                ExprKind::Member { base, .. } => {
                    whole.has_member = true;
                    base
                }
                ExprKind::Deref(address) if let Some(subscript) = self.subscript_of(address) => {
                    whole.has_subscript = true;
                    subscript.array
                }
                ExprKind::Lane { base, .. } => {
                    whole.has_subscript = true;
                    base
                }
                ExprKind::ComplexPart { base, .. } => base,
                ExprKind::Deref(address) if let ExprKind::AddressOf(inner) = self.tree[address].kind => inner,
                _ => return whole,
            };
        }
    }

    pub(super) fn value_with_intent(&mut self, id: ExprId, place: ExprId, intent: Intent) -> Rvalue {
        self.checks.intents.insert(place, intent);
        self.plain_value(id)
    }

    /// Runs once a place is known, before anything is done with it.
    pub(in crate::function) fn check_place(&mut self, id: ExprId, place: Place) {
        if let ExprKind::Lane { base, index } = self.tree[id].kind {
            let lanes = self.builder.integer(POINTER, self.vector_of(base).lanes.into());
            let subscript = Subscript { array: base, index, may_be_end: false };
            self.check_index(subscript, lanes, self.tree[id].location);
        }
        match self.checks.intents.remove(&id).filter(|_| !place.is_atomic) {
            Some(Intent::Load(location)) => self.check_access(id, place, Use::Load, location),
            Some(Intent::Store(location)) => self.check_access(id, place, Use::Store, location),
            Some(Intent::Update(location)) => {
                self.check_access(id, place, Use::Load, self.own_location(id));
                self.check_access(id, place, Use::Store, location);
            }
            Some(Intent::Address(location)) => self.check_address(id, place, location),
            None => {}
        }
    }

    fn check_access(&mut self, id: ExprId, place: Place, used: Use, location: Location) {
        let whole = self.whole_of(id);
        if let Some(pointer) = self.pointer_to(whole.place) {
            let used = if whole.has_member { Use::Member } else { used };
            self.check_pointer(pointer, self.tree[whole.place].ty, used, location);
        }
        if let place::Location::Memory(address) = place.location
            && self.checks_for(Sanitizers::OBJECT_SIZE)
        {
            self.check_object_size(id, address, used, location);
        }
    }

    fn check_address(&mut self, id: ExprId, place: Place, location: Location) {
        let whole = self.whole_of(id);
        // A member of a constant pointer is how `offsetof` used to be written.
        let pointer = self.pointer_to(whole.place).filter(|&pointer| self.builder.known(pointer).is_none());
        let (Some(pointer), true) = (pointer, whole.has_member) else { return };
        self.check_pointer(pointer, self.tree[whole.place].ty, Use::Member, location);
        if let place::Location::Memory(address) = place.location
            && let Some(offset) = address.distance_from(self.builder.address(pointer))
        {
            let offset = self.builder.integer(POINTER, offset.into());
            self.check_offset(pointer, offset, location);
        }
    }

    /// The pointer that a place is reached through.
    pub(super) fn pointer_to(&mut self, place: ExprId) -> Option<Value> {
        let ExprKind::Deref(pointer) = self.tree[place].kind else { return None };
        self.seen(pointer).map(Rvalue::single)
    }

    pub(super) fn check_pointer(&mut self, pointer: Value, ty: Type, used: Use, location: Location) {
        let alignment = match self.types.is_vector(ty) {
            true => u64::from(self.types.alignment(ty)).min(self.unit.widest_vector(self.function)),
            false => self.types.alignment(ty).into(),
        };
        let alignment = if self.checks_for(Sanitizers::ALIGNMENT) { alignment } else { 1 };
        let report = |this: &mut Self, fails, check| {
            let data = this.mismatch_data(ty, alignment, used, location);
            let values = &[(pointer, Scalar::POINTER)];
            this.report_if(fails, Report { check, handler: handler!("type_mismatch_v1"), data, values });
        };
        if self.checks_for(Sanitizers::NULL) {
            let is_null = self.builder.compare_with(IntCC::Equal, pointer, 0);
            report(self, is_null, Sanitizers::NULL);
        }
        let excess = self.builder.binary_with(Opcode::Band, pointer, i128::from(alignment) - 1);
        report(self, excess, Sanitizers::ALIGNMENT);
    }

    fn mismatch_data(&self, ty: Type, alignment: u64, used: Use, location: Location) -> Vec<CheckField> {
        let (alignment, used) = (CheckField::Byte(alignment.ilog2() as u8), CheckField::Byte(used as u8));
        vec![self.location_field(location), self.object_type_field(ty), alignment, used]
    }

    fn check_object_size(&mut self, id: ExprId, address: Address, used: Use, location: Location) {
        let ty = self.tree[id].ty;
        let Some((start, room)) = self.object_around(id).filter(|_| self.types.size(ty) > 0) else { return };
        let pointer = self.builder.pointer(address);
        let offset = match address.distance_from(self.builder.address(start)) {
            Some(offset) => self.builder.integer(POINTER, offset.into()),
            None => self.builder.binary(Opcode::Isub, pointer, start),
        };
        let end = self.builder.binary_with(Opcode::Iadd, offset, self.types.size(ty).into());
        let is_beyond = self.builder.compare(IntCC::UnsignedGreaterThan, end, room);
        // The size says nothing of what lies before the start.
        let is_forward = self.builder.compare_with(IntCC::SignedGreaterThanOrEqual, offset, 0);
        let fails = self.builder.binary(Opcode::Band, is_beyond, is_forward);
        let (check, data) = (Sanitizers::OBJECT_SIZE, self.mismatch_data(ty, 1, used, location));
        let values = &[(pointer, Scalar::POINTER)];
        self.report_if(fails, Report { check, handler: handler!("type_mismatch_v1"), data, values });
    }

    /// The pointer that a place's address is computed from, and how many bytes there are from it on.
    fn object_around(&mut self, place: ExprId) -> Option<(Value, Value)> {
        let mut whole = self.whole_of(place);
        let mut is_indirect = whole.has_subscript;
        while let ExprKind::Deref(mut pointer) = self.tree[whole.place].kind {
            while let ExprKind::PointerAdd { pointer: inner, .. } | ExprKind::Convert(inner) = self.tree[pointer].kind
                && self.types.is_pointer(self.tree[inner].ty)
                && self.subscript_of(pointer).is_none()
            {
                pointer = inner;
            }
            whole = match (self.subscript_of(pointer), self.tree[pointer].kind) {
                (Some(Subscript { array: inner, .. }), _) | (_, ExprKind::AddressOf(inner)) => self.whole_of(inner),
                // Only passes can find the object.
                _ if !self.unit.options.optimize => return None,
                _ => {
                    let arguments = [self.seen(pointer)?.single(), self.builder.integer(I32, 0)];
                    return Some((
                        arguments[0],
                        self.builder.intrinsic_value(Intrinsic::ObjectSize, &arguments, POINTER),
                    ));
                }
            };
            is_indirect = true;
        }
        let size = self.declared_size(whole.place).filter(|_| is_indirect)?;
        let place::Location::Memory(start) = self.place(whole.place).location else { return None };
        Some((self.builder.pointer(start), self.builder.integer(POINTER, size.into())))
    }

    fn declared_size(&self, variable: ExprId) -> Option<u64> {
        let ty = match self.tree[variable].kind {
            ExprKind::Local(id) => self.tree[id].ty,
            ExprKind::Global(id) if self.tree[id].is_defined() => self.tree[id].ty,
            _ => return None,
        };
        let is_open = self.types.record(ty).is_some_and(|it| it.has_flexible_array || it.has_flexible_alternative);
        Some(self.types.size(ty)).filter(|&size| size > 0 && !is_open && !self.types.is_function(ty))
    }

    pub(super) fn check_loaded_bool(&mut self, place: ExprId, value: Rvalue, location: Location) {
        let ty = self.tree[place].ty;
        let is_in_memory = match self.tree[place].kind {
            ExprKind::Local(local) => !self.is_register(local),
            ExprKind::Member { field, .. } => self.tree[field].bit_field.is_none(),
            _ => true,
        };
        if self.types.is_bool(ty) && !ty.is_atomic() && is_in_memory && self.checks_for(Sanitizers::BOOL) {
            let fails = self.builder.compare_with(IntCC::UnsignedGreaterThan, value.single(), 1);
            let check = (Sanitizers::BOOL, handler!("load_invalid_value"));
            self.report_operation(fails, check, (ty, location), &[(value.single(), Scalar::Bool)]);
        }
    }

    /// Whether C promises that a place's address is a multiple of its size.
    pub(in crate::function) fn is_naturally_aligned(&self, mut place: ExprId) -> bool {
        // A bit-field's bytes are not those of its type.
        if matches!(self.tree[place].kind, ExprKind::Member { field, .. } if self.tree[field].bit_field.is_some()) {
            return false;
        }
        let size = self.types.size(self.tree[place].ty);
        loop {
            if u64::from(self.types.alignment(self.tree[place].ty)) < size {
                return false;
            }
            place = match self.tree[place].kind {
                ExprKind::Member { field, .. } if u64::from(self.tree[field].alignment) < size => return false,
                ExprKind::Member { base, .. } => base,
                ExprKind::Deref(address)
                    if let ExprKind::PointerAdd { pointer, .. } = self.tree[address].kind
                        && let ExprKind::AddressOf(array) = self.tree[pointer].kind =>
                {
                    array
                }
                _ => return true,
            };
        }
    }
}
