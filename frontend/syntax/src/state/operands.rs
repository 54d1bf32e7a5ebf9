//! What the tree loses of how an expression was written, since it drops parentheses and folds constants.

use crate::tree::ExprId;
use gantry_source::Location;

#[derive(Default)]
pub(crate) struct Operands {
    /// The expression that the latest `)` closed.
    parenthesized: Option<ExprId>,
    irregularities: Irregularities,
    /// The latest cast that gave an integer constant from irregular operands.
    irregular_cast: Option<(ExprId, Location)>,
}

/// Counts the operands that ISO C keeps out of an integer constant expression, even where they fold away.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Irregularities(u32);

impl Operands {
    #[inline]
    pub fn note_parentheses(&mut self, expr: ExprId) {
        self.parenthesized = Some(expr);
    }

    #[inline]
    pub fn is_parenthesized(&self, expr: ExprId) -> bool {
        self.parenthesized == Some(expr)
    }

    #[inline]
    pub fn irregularities(&self) -> Irregularities {
        self.irregularities
    }

    #[inline]
    pub fn note_irregular(&mut self) {
        self.irregularities.0 += 1;
    }

    #[inline]
    pub fn excuse_since(&mut self, before: Irregularities) {
        self.irregularities = before;
    }

    pub fn note_irregular_cast(&mut self, cast: ExprId, location: Location) {
        self.irregular_cast = Some((cast, location));
    }

    /// The location tells the cast from an expression that has reused its node.
    pub fn is_irregular_cast(&self, expr: ExprId, location: Location) -> bool {
        self.irregular_cast == Some((expr, location))
    }
}
