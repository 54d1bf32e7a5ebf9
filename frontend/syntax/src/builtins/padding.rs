//! `__builtin_clear_padding`, which becomes a store to each byte that has padding bits.

use super::Call;
use crate::parser::Parser;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{FloatFormat, Type, TypeKind, Types};
use rustc_hash::FxHashSet;

const MAX_SIZE: u64 = 1 << 16;

/// The bytes of an x87 value.
const X87_BYTES: usize = 10;

impl Parser<'_, '_> {
    pub(super) fn clear_padding(&mut self, call: &Call) -> Option<ExprId> {
        let ([pointer], at) = (self.values(call)?, call.location);
        let types = self.types();
        let is_suitable = |&ty: &Type| {
            types.is_complete(ty) && !types.has_variable_size(ty) && !ty.is_const() && types.size(ty) <= MAX_SIZE
        };
        let Some(ty) = types.pointee(self.type_of(pointer)).filter(is_suitable) else {
            return self.bad_argument(
                call,
                pointer,
                &format!("a pointer to a modifiable object of at most {MAX_SIZE} bytes"),
            );
        };
        let mut mask = ValueBits { types, bytes: vec![0; types.size(ty) as usize], seen: FxHashSet::default() };
        mask.add(ty, 0);
        let (mask, byte_pointer) = (mask.bytes, self.unit.types.pointer_to(Type::UNSIGNED_CHAR));
        let bytes = self.convert(pointer, byte_pointer);
        let (mut all, start) = self.store_in_temporary(bytes);
        for (offset, kept) in (0..).zip(mask).filter(|&(_, kept)| kept != u8::MAX) {
            let (index, kept) = (self.constant(offset, Type::INT, at), self.constant(kept.into(), Type::INT, at));
            let byte = self.subscript(start, index, at);
            let store = self.compound_assignment(BinaryOp::And, byte, kept, at);
            all = self.node(ExprKind::Comma(all, store), self.type_of(store), at);
        }
        Some(self.convert(all, Type::VOID))
    }
}

/// The bits of an object that are a part of some member's value.
struct ValueBits<'a> {
    types: &'a Types,
    bytes: Vec<u8>,
    /// Keeps unions of unions from being walked once for each path.
    seen: FxHashSet<(Type, usize)>,
}

impl ValueBits<'_> {
    fn add(&mut self, ty: Type, offset: usize) {
        let (types, size) = (self.types, self.types.size(ty) as usize);
        if size == 0 || !self.seen.insert((types.plain(ty), offset)) {
            return;
        }
        match (types.kind(ty), types.element(ty)) {
            (_, Some(element)) => {
                (offset..offset + size).step_by(types.size(element) as usize).for_each(|at| self.add(element, at));
            }
            (TypeKind::Record(id), _) => {
                for field in types.records[id].field_ids().map(|field| types.fields[field]) {
                    let start = offset + field.offset as usize;
                    match field.bit_field {
                        None => self.add(field.ty, start),
                        Some(bits) if field.name.is_some() => {
                            self.add_bits(start * 8 + usize::from(bits.shift), bits.width)
                        }
                        Some(_) => {}
                    }
                }
            }
            _ if types.float_format(ty) == Some(FloatFormat::X87) => self.bytes[offset..][..X87_BYTES].fill(u8::MAX),
            _ => self.bytes[offset..][..size].fill(u8::MAX),
        }
    }

    fn add_bits(&mut self, first: usize, count: u8) {
        (first..first + usize::from(count)).for_each(|bit| self.bytes[bit / 8] |= 1 << (bit % 8));
    }
}
