//! The types through which memory is accessed, for passes to tell accesses apart (C17 6.5p7).

use super::Lowering;
use crate::shape::{Scalar, Shape};
use gantry_ir::facts::AccessType;
use gantry_syntax::tree::{ExprId, ExprKind, FieldId};
use gantry_syntax::types::Type;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// Integers take the classes 1 to 16, by their size, and real types those from here on.
const FIRST_FLOAT_CLASS: u8 = 17;
const POINTER_CLASS: u8 = 30;
const BIT_FIELD_CLASS: u8 = 31;

impl Lowering<'_> {
    pub(super) fn access_type(&self, place: ExprId, shape: Shape) -> AccessType {
        let (Shape::Scalar(scalar) | Shape::Complex(scalar)) = shape else { return AccessType::default() };
        if !self.unit.options.optimize || !self.unit.options.strict_aliasing || self.is_punned(place) {
            return AccessType::default();
        }
        let field = if let ExprKind::Member { field, .. } = self.tree[place].kind { Some(field) } else { None };
        let without_member = |class| AccessType { scalar: class, member: 0 };
        let class = match scalar {
            _ if field.is_some_and(|field| self.tree[field].bit_field.is_some()) => {
                return without_member(BIT_FIELD_CLASS);
            }
            // A character that is a member cannot be part of an object of another type. Programs do reach such
            // members through any struct that starts the same way, though.
            Scalar::Integer { bits: ..=8, .. } => return without_member(field.is_some().into()),
            Scalar::Float(format) => FIRST_FLOAT_CLASS + format as u8,
            _ if !self.types.is_arithmetic(self.tree[place].ty) => POINTER_CLASS,
            _ => scalar.size() as u8,
        };
        AccessType { scalar: class, member: self.innermost_member(place).map_or(0, |field| self.member_hash(field)) }
    }

    /// Whether the way to the place leads through a union, a `may_alias` type, or a cast of an object's address.
    /// C does not allow the last, but programs that do it expect it to work.
    fn is_punned(&self, mut place: ExprId) -> bool {
        loop {
            if self.hides_type(self.tree[place].ty) {
                return true;
            }
            place = match self.tree[place].kind {
                ExprKind::Member { base, .. } | ExprKind::ComplexPart { base, .. } => base,
                ExprKind::Lane { .. } => return true,
                ExprKind::Deref(pointer) => match self.addressed_place(pointer) {
                    Some((_, true)) => return true,
                    Some((outer, false)) => outer,
                    None => return false,
                },
                _ => return false,
            };
        }
    }

    fn hides_type(&self, ty: Type) -> bool {
        self.types.may_alias(ty) || self.types.record(ty).is_some_and(|record| record.is_union)
    }

    /// The place whose address a pointer is plainly derived from, and whether a cast lies between them.
    fn addressed_place(&self, mut pointer: ExprId) -> Option<(ExprId, bool)> {
        let mut is_cast = false;
        loop {
            pointer = match self.tree[pointer].kind {
                ExprKind::AddressOf(place) => return Some((place, is_cast)),
                ExprKind::PointerAdd { pointer, .. } => pointer,
                ExprKind::Convert(operand) => {
                    is_cast = true;
                    operand
                }
                _ => return None,
            };
        }
    }

    /// The member that the place is, or that it is an element of.
    fn innermost_member(&self, mut place: ExprId) -> Option<FieldId> {
        loop {
            place = match self.tree[place].kind {
                ExprKind::Member { field, .. } => return Some(field),
                ExprKind::Deref(pointer) => self
                    .addressed_place(pointer)
                    .map(|(array, _)| array)
                    .filter(|&array| self.types.is_array(self.tree[array].ty))?,
                _ => return None,
            };
        }
    }

    /// Depends only on what two compatible declarations of the struct have in common.
    fn member_hash(&self, field: FieldId) -> u32 {
        let field = &self.tree[field];
        let mut hasher = FxHasher::default();
        let tag = self.types.records[field.record].tag.map(|tag| self.unit.context.names.text(tag));
        (tag, field.offset).hash(&mut hasher);
        (hasher.finish() as u32).max(1)
    }
}
