//! Places: expressions that name storage, and reading and writing it.

use super::frame::Storage;
use super::{Entity, Lowering};
use crate::builder::{Access, Address, Variable};
use crate::shape::{Rvalue, Scalar, Shape, Vector};
use cranelift_codegen::ir::{Opcode, Value};
use gantry_ir::source::SourceFlags;
use gantry_syntax::tree::{Expr, ExprId, ExprKind, GlobalId, LocalId};
use gantry_syntax::types::{BitField, Type};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub location: Location,
    pub shape: Shape,
    pub access: Access,
    pub is_atomic: bool,
    /// What names it, if a plugin asks.
    pub expr: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub(super) enum Location {
    /// Where a `void` goes.
    Nowhere,
    Variable(Variable),
    /// A global register variable.
    Register(GlobalId),
    Memory(Address),
    BitField(Address, BitField),
    /// A lane of a vector that is held in a variable.
    Lane {
        variable: Variable,
        vector: Vector,
        index: Value,
    },
}

impl Place {
    /// Ordinary memory, which may alias anything.
    pub fn memory(address: Address, shape: Shape) -> Place {
        Place::at(Location::Memory(address), shape)
    }

    pub fn at(location: Location, shape: Shape) -> Place {
        Place { location, shape, access: Access::default(), is_atomic: false, expr: None }
    }

    pub fn is_plain(&self) -> bool {
        !self.access.is_volatile && !self.is_atomic
    }
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        let location = self.location_of(id);
        let mut place = self.typed_place(location, self.tree[id].ty);
        if !matches!(location, Location::Variable(_)) {
            place.access.ty = self.access_type(id, place.shape);
            place.expr = self.wants(SourceFlags::ACCESSES).then_some(id);
        }
        place.access.is_aligned = self.checks.of_addresses && self.is_naturally_aligned(id);
        if self.checks.are_on() {
            self.check_place(id, place);
        }
        place
    }

    pub(super) fn typed_place(&self, location: Location, ty: Type) -> Place {
        let access = Access { is_volatile: ty.is_volatile() || self.is_within_try(), ..Access::default() };
        Place { location, shape: self.shape(ty), access, is_atomic: ty.is_atomic(), expr: None }
    }

    pub(super) fn local_location(&mut self, local: LocalId) -> Location {
        match self.storage(local) {
            Storage::Variable(variable) => Location::Variable(variable),
            Storage::Memory(address) => Location::Memory(address),
            Storage::Allocated(pointer) => Location::Memory(self.builder.read(pointer).into()),
        }
    }

    fn location_of(&mut self, id: ExprId) -> Location {
        let Expr { kind, ty, .. } = self.tree[id];
        Location::Memory(match kind {
            ExprKind::Local(local) => return self.local_location(local),
            ExprKind::CompoundLiteral(local) => {
                self.initialize(local);
                return self.local_location(local);
            }
            ExprKind::Global(global) if self.tree[global].register().is_some() => return Location::Register(global),
            ExprKind::Global(global) => self.address_of_entity(Entity::Global(global)),
            ExprKind::String(string) => self.address_of_entity(Entity::string(&self.tree[string])),
            ExprKind::Deref(pointer) => self.pointee(pointer),
            ExprKind::Member { base, field } => {
                let field = &self.tree[field];
                let address = self.base_address(base).plus(field.offset);
                return field.bit_field.map_or(Location::Memory(address), |bits| Location::BitField(address, bits));
            }
            ExprKind::ComplexPart { base, imaginary } => {
                self.base_address(base).plus(if imaginary { self.types.size(ty) } else { 0 })
            }
            ExprKind::Lane { base, index } => return self.lane_location(base, index),
            _ => {
                let value = self.value(id);
                self.spill(value, self.shape(ty))
            }
        })
    }

    /// What a pointer points to.
    pub(super) fn pointee(&mut self, pointer: ExprId) -> Address {
        let pointer = self.single(pointer);
        self.builder.address(pointer)
    }

    fn base_address(&mut self, base: ExprId) -> Address {
        let location = self.location_of(base);
        self.address_of(Place::at(location, self.shape_of(base)))
    }

    fn lane_location(&mut self, base: ExprId, index: ExprId) -> Location {
        let vector = self.vector_of(base);
        let (base, index) = (self.location_of(base), self.single(index));
        if let Location::Variable(variable) = base {
            return Location::Lane { variable, vector, index };
        }
        let base = self.address_of(Place::at(base, Shape::Vector(vector)));
        Location::Memory(self.lane_address(base, vector, index))
    }

    pub(super) fn lane_address(&mut self, base: Address, vector: Vector, index: Value) -> Address {
        let offset = self.builder.binary_with(Opcode::Imul, index, vector.lane.size().into());
        if let Some(offset) = self.builder.known(offset) {
            return base.plus(offset as u64);
        }
        let base = self.builder.pointer(base);
        self.builder.binary(Opcode::Iadd, base, offset).into()
    }

    /// For a place that is not in memory, the address of a copy.
    pub(super) fn address_of(&mut self, place: Place) -> Address {
        if let Location::Memory(address) = place.location {
            return address;
        }
        let value = self.read(place);
        self.spill(value, place.shape)
    }

    /// An address from which the value can be read.
    pub(super) fn spill(&mut self, value: Rvalue, shape: Shape) -> Address {
        if let Rvalue::Memory(address) = value { address } else { self.copy_to_temporary(value, shape) }
    }

    /// The value, safe from later changes to the object that it was read from.
    pub(super) fn snapshot(&mut self, value: Rvalue, shape: Shape) -> Rvalue {
        if let Rvalue::Memory(_) = value { Rvalue::Memory(self.copy_to_temporary(value, shape)) } else { value }
    }

    pub(super) fn copy_to_temporary(&mut self, value: Rvalue, shape: Shape) -> Address {
        let temporary = self.temporary(shape);
        self.store(value, temporary, shape, Access::default());
        temporary
    }

    /// A new place in which values from several branches can meet.
    pub(super) fn meeting_place(&mut self, shape: Shape) -> Place {
        let location = match shape.single_type() {
            Some(ty) => Location::Variable(self.builder.new_variable(ty)),
            None if shape == Shape::Void => Location::Nowhere,
            None => Location::Memory(self.temporary(shape)),
        };
        Place::at(location, shape)
    }

    pub(super) fn read(&mut self, place: Place) -> Rvalue {
        if let Some(expr) = place.expr {
            return self.traced_read(place, expr);
        }
        match place.location {
            Location::Nowhere => Rvalue::Void,
            Location::Variable(variable) => Rvalue::Single(self.builder.read(variable)),
            Location::Register(global) => self.read_global_register(global, place.shape),
            Location::Memory(address) if place.is_atomic => self.atomic_load(address, place.shape),
            Location::Memory(address) => self.load(address, place.shape, place.access),
            Location::BitField(address, field) => Rvalue::Single(self.read_bit_field(address, field, place)),
            Location::Lane { variable, vector, index } => {
                let whole = Rvalue::Single(self.builder.read(variable));
                Rvalue::Single(self.lane_at(whole, vector, index))
            }
        }
    }

    /// Gives the value that the place then holds.
    pub(super) fn write(&mut self, place: Place, value: Rvalue) -> Rvalue {
        if let Some(expr) = place.expr {
            return self.traced_write(place, expr, value);
        }
        match place.location {
            Location::Nowhere => {}
            Location::Variable(variable) => self.builder.assign(variable, value.single()),
            Location::Register(global) => self.write_global_register(global, value.single()),
            Location::Memory(address) if place.is_atomic => self.atomic_store(address, place.shape, value),
            Location::Memory(address) => {
                self.store(value, address, place.shape, place.access);
                if matches!(value, Rvalue::Memory(_)) && place.is_plain() {
                    return Rvalue::Memory(address);
                }
            }
            Location::BitField(address, field) => {
                return Rvalue::Single(self.write_bit_field(address, field, place, value.single()));
            }
            Location::Lane { variable, vector, index } => {
                let whole = self.builder.read(variable);
                let changed = self.with_lane(whole, vector, index, value.single());
                self.builder.assign(variable, changed);
            }
        }
        value
    }

    pub(super) fn load(&mut self, address: Address, shape: Shape, access: Access) -> Rvalue {
        match shape {
            Shape::Void => Rvalue::Void,
            Shape::Scalar(scalar) => Rvalue::Single(self.load_scalar(address, scalar, access)),
            Shape::Complex(part) => Rvalue::Complex(
                self.load_scalar(address, part, access),
                self.load_scalar(address.plus(part.size()), part, access),
            ),
            _ if let Some(ty) = shape.single_type() => Rvalue::Single(self.builder.load(ty, address, access)),
            _ if access.is_volatile => {
                let copy = self.temporary(shape);
                self.builder.copy(copy, address, shape.size(self.types), true);
                Rvalue::Memory(copy)
            }
            _ => Rvalue::Memory(address),
        }
    }

    pub(super) fn load_scalar(&mut self, address: Address, scalar: Scalar, access: Access) -> Value {
        let value = self.builder.load(scalar.ir(), address, access);
        self.wrap(scalar, value)
    }

    pub(super) fn store(&mut self, value: Rvalue, address: Address, shape: Shape, access: Access) {
        match value {
            Rvalue::Void => {}
            Rvalue::Single(value) => self.builder.store(value, address, access),
            Rvalue::Complex(real, imaginary) => {
                self.builder.store(real, address, access);
                self.builder.store(imaginary, address.plus(shape.size(self.types) / 2), access);
            }
            Rvalue::Memory(source) if let Some(ty) = self.neon_register_type(shape) => {
                let first = self.inst_count();
                let whole = self.builder.load(ty, source, Access::default());
                self.trace_use(first, source);
                self.builder.store(whole, address, access);
            }
            Rvalue::Memory(source) => {
                let first = self.inst_count();
                match self.variable_size_of(shape) {
                    Some(size) => self.builder.copy_bytes(address, source, size, access.is_volatile),
                    None => self.builder.copy(address, source, shape.size(self.types), access.is_volatile),
                }
                self.trace_use(first, source);
            }
        }
    }

    fn variable_size_of(&mut self, shape: Shape) -> Option<Value> {
        let Shape::Aggregate(ty) = shape else { return None };
        let location = self.local_location(self.types.record(ty)?.variable_size?);
        Some(self.read(Place::at(location, Shape::POINTER)).single())
    }
}
