//! Questions about expressions that need nothing but the tree.

use super::{ExprId, ExprKind, TranslationUnit};
use crate::types::{BitField, Type};
use gantry_source::Name;

impl TranslationUnit {
    pub fn has_side_effects(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        let mut waiting = vec![expr];
        while let Some(expr) = waiting.pop() {
            match self[expr].kind {
                Assign { .. } | Update { .. } | Call { .. } | Statements { .. } | CompoundLiteral(_) => return true,
                Builtin { builtin, .. } if !builtin.is_pure() => return true,
                Load(place) if self[place].ty.is_volatile() => return true,
                _ => self.push_operands(expr, &mut waiting),
            }
        }
        false
    }

    /// C17 6.3.2.3p3.
    pub(crate) fn is_null_pointer_constant(&self, expr: ExprId) -> bool {
        let (types, ty) = (&self.types, self[expr].ty);
        let is_void_pointer = || types.pointee(ty).is_some_and(|to| types.canonical(to) == Type::VOID);
        self.constant(expr) == Some(0) && (types.is_integer(ty) || is_void_pointer())
    }

    #[inline]
    pub(crate) fn bit_field_of_value(&self, mut expr: ExprId) -> Option<BitField> {
        loop {
            match self[expr].kind {
                ExprKind::Load(place) | ExprKind::Assign { place, .. } | ExprKind::Update { place, .. } => {
                    return self.bit_field_of_place(place);
                }
                ExprKind::Comma(_, last) | ExprKind::Statements { value: Some(last), .. } => expr = last,
                _ => return None,
            }
        }
    }

    #[inline]
    pub(crate) fn bit_field_of_place(&self, place: ExprId) -> Option<BitField> {
        if let ExprKind::Member { field, .. } = self[place].kind { self[field].bit_field } else { None }
    }

    /// What a place is a member, lane or part of; that may be a value.
    pub(crate) fn outermost_object(&self, mut place: ExprId) -> ExprId {
        while let ExprKind::Member { base, .. } | ExprKind::Lane { base, .. } | ExprKind::ComplexPart { base, .. } =
            self[place].kind
        {
            place = base;
        }
        place
    }

    pub(crate) fn is_lvalue(&self, expr: ExprId) -> bool {
        self[self.outermost_object(expr)].kind.is_place() && !self.types.is_function(self[expr].ty)
    }

    pub(crate) fn without_conversions(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self[expr].kind {
            expr = operand;
        }
        expr
    }

    /// The bytes of the narrow string literal that a pointer is, up to its first zero.
    pub(crate) fn literal_text(&self, pointer: ExprId) -> Option<&[u8]> {
        let ExprKind::AddressOf(place) = self[self.without_conversions(pointer)].kind else { return None };
        let ExprKind::String(id) = self[place].kind else { return None };
        self[id].bytes.split(|&byte| byte == 0).next().filter(|_| self[id].element_size == 1)
    }

    /// The name of the variable or function that a place is.
    pub(crate) fn name_of_place(&self, place: ExprId) -> Option<Name> {
        match self[place].kind {
            ExprKind::Local(id) => self[id].name,
            ExprKind::Global(id) => self[id].name,
            _ => None,
        }
    }
}
