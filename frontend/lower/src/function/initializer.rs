//! Gives automatic objects their first values.

use super::place::{Location, Place};
use super::{Entity, Lowering};
use crate::builder::{Access, Address, POINTER};
use crate::shape::{Rvalue, Shape, Vector, integer_holding};
use cranelift_codegen::ir::types::I32;
use gantry_ir::Intrinsic;
use gantry_syntax::tree::{DeclFlags, Initializer, Local, LocalId, Part};

/// Longer runs of constant bytes are copied from read-only data.
const MOST_IMMEDIATE_BYTES: usize = 32;

impl<'a> Lowering<'a> {
    pub(super) fn initialize(&mut self, id: LocalId) {
        let local = &self.tree[id];
        let location = self.local_location(id);
        let place = Place { is_atomic: false, ..self.typed_place(location, local.ty) };
        match (local.initializer.map(|initializer| &self.tree[initializer]), location) {
            (Some(&Initializer::Value(value)), _) => {
                self.lend_declaration(id, value);
                self.evaluate_into(value, place);
            }
            (Some(Initializer::Parts { zero_first, parts }), Location::Memory(address)) => {
                // Padding is cleared too, whatever the filler.
                if *zero_first || self.filler_of(local).is_some() {
                    self.fill_memory(local, address, 0);
                }
                parts.iter().for_each(|part| self.initialize_part(address, part, place.access));
            }
            (Some(Initializer::Parts { parts, .. }), _) => {
                let value = self.value_of_parts(place.shape, parts);
                self.write(place, value);
            }
            (None, _) if local.register.is_some() => {
                self.read_named_register(local, place);
            }
            (None, _) if let Some(byte) = self.filler_of(local) => self.fill_local(local, place, byte),
            // Any value will do, and this one keeps the last from staying alive around a loop.
            (None, Location::Variable(variable)) if let Some(ty) = place.shape.single_type() => {
                let zero = self.builder.constant(ty, 0);
                self.builder.assign(variable, zero);
            }
            (None, _) => {}
        }
    }

    /// The byte that `-ftrivial-auto-var-init` fills a local with.
    fn filler_of(&self, local: &Local) -> Option<u8> {
        let byte = self.unit.options.automatic_filler.filter(|_| !local.flags.contains(DeclFlags::UNINITIALIZED))?;
        Some(if self.types.is_bool(local.ty) { 0 } else { byte })
    }

    fn fill_local(&mut self, local: &Local, place: Place, byte: u8) {
        if let Location::Memory(address) = place.location {
            return self.fill_memory(local, address, byte);
        }
        let address = self.temporary(place.shape);
        self.fill_memory(local, address, byte);
        let value = self.load(address, place.shape, Access::default());
        self.write(place, value);
    }

    fn fill_memory(&mut self, local: &Local, address: Address, byte: u8) {
        let size = match local.variable_size {
            Some(size) => self.single(size),
            None if byte == 0 => return self.builder.clear(address, self.types.size(local.ty)),
            None => self.builder.integer(POINTER, self.types.size(local.ty).into()),
        };
        let arguments = [self.builder.pointer(address), self.builder.integer(I32, byte.into()), size];
        self.builder.intrinsic(Intrinsic::Memset, &arguments, None);
    }

    fn value_of_parts(&mut self, shape: Shape, parts: &'a [Part]) -> Rvalue {
        if let Shape::Vector(vector) = shape
            && parts.iter().all(|part| matches!(*part, Part::Value { value, .. } if self.shape_of(value) != shape))
        {
            return self.vector_of_parts(vector, parts);
        }
        let address = self.temporary(shape);
        self.builder.clear(address, shape.size(self.types));
        parts.iter().for_each(|part| self.initialize_part(address, part, Access::default()));
        self.load(address, shape, Access::default())
    }

    fn vector_of_parts(&mut self, vector: Vector, parts: &[Part]) -> Rvalue {
        let mut lanes = vec![self.builder.constant(vector.lane.ir(), 0); vector.lanes as usize];
        for part in parts {
            if let Part::Value { offset, value, .. } = *part {
                lanes[(offset / vector.lane.size()) as usize] = self.single(value);
            }
        }
        self.build_lanes(vector, |_, index| lanes[index as usize])
    }

    fn initialize_part(&mut self, object: Address, part: &'a Part, access: Access) {
        match *part {
            Part::Value { offset, bit_field, value } => {
                let address = object.plus(offset);
                let location = bit_field.map_or(Location::Memory(address), |field| Location::BitField(address, field));
                self.evaluate_into(value, Place { access, ..Place::at(location, self.shape_of(value)) });
            }
            Part::Bytes { offset, ref bytes } => self.store_constant_bytes(object.plus(offset), bytes, access),
            Part::Zero { offset, size } => self.builder.clear(object.plus(offset), size),
            Part::Repeat { offset, size, count } => {
                // Each copy doubles the run of finished elements.
                let (start, total) = (object.plus(offset), size * (count + 1));
                let mut done = size;
                while done < total {
                    let step = done.min(total - done);
                    self.builder.copy(start.plus(done), start, step, access.is_volatile);
                    done += step;
                }
            }
        }
    }

    fn store_constant_bytes(&mut self, mut address: Address, mut bytes: &'a [u8], access: Access) {
        if bytes.len() > MOST_IMMEDIATE_BYTES {
            let constant = self.address_of_entity(Entity::Constant { bytes, alignment: 16 });
            return self.builder.copy(address, constant, bytes.len() as u64, access.is_volatile);
        }
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at((1 << bytes.len().ilog2()).min(POINTER.bytes() as usize));
            let bits = piece.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte));
            let value = self.builder.integer(integer_holding(piece.len() as u64), bits);
            self.builder.store(value, address, access);
            (address, bytes) = (address.plus(piece.len() as u64), rest);
        }
    }
}
