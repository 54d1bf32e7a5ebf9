//! The columns that reports name.
//!
//! GCC reports the place of a statement of its own IR. So an operation whose result goes straight into a variable, or
//! into an argument, has the place of that assignment or call, and a variable has that of the operation which reads it.

use crate::function::Lowering;
use crate::shape::Shape;
use gantry_source::Location;
use gantry_syntax::tree::{DeclFlags, ExprId, ExprKind, LocalId};

impl Lowering<'_> {
    pub(super) fn check_location(&self, id: ExprId) -> Location {
        if let Some(&lent) = self.checks.locations.get(&id) {
            return lent;
        }
        let borrows = match self.tree[id].kind {
            ExprKind::Load(_) => self.is_variable_read(id),
            ExprKind::Update { place, operand: None, is_postfix: false, .. } => self.is_prefix_operator(id, place),
            _ => false,
        };
        self.checks.enclosing.filter(|_| borrows).unwrap_or_else(|| self.own_location(id))
    }

    pub(super) fn own_location(&self, id: ExprId) -> Location {
        match self.tree[id].kind {
            ExprKind::Load(place) => self.own_location(place),
            // An array that decays has no operator.
            ExprKind::AddressOf(place) if self.tree[id].location == self.tree[place].location => self.start_of(place),
            _ => self.tree.sanitizer_notes.locations.get(&id).copied().unwrap_or(self.tree[id].location),
        }
    }

    fn is_prefix_operator(&self, update: ExprId, place: ExprId) -> bool {
        self.unit.context.sources.is_before(self.tree[update].location, self.tree[place].location)
    }

    pub(super) fn is_variable_read(&self, id: ExprId) -> bool {
        let ExprKind::Load(place) = self.tree[id].kind else { return false };
        matches!(self.tree[place].kind, ExprKind::Local(_) | ExprKind::Global(_))
    }

    /// Of a chain of members and subscripts.
    fn start_of(&self, mut id: ExprId) -> Location {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Member { base, .. } => base,
                ExprKind::PointerAdd { pointer, .. } => pointer,
                ExprKind::Deref(inner) | ExprKind::Load(inner) | ExprKind::AddressOf(inner) => inner,
                _ => return self.tree[id].location,
            };
        }
    }

    /// GCC checks a conversion as it parses it. Unless the operand has an operator, it then knows only the line.
    pub(super) fn conversion_location(&self, operand: ExprId) -> Location {
        let location = self.own_location(operand);
        if !self.is_variable_read(operand) && self.tree.constant(operand).is_none() {
            return location;
        }
        let sources = &self.unit.context.sources;
        let location = sources.call_site(location);
        let Some((line, offset)) = sources.line_text(location) else { return location };
        let indentation = line.len() - line.trim_ascii_start().len();
        location.minus(offset.saturating_sub(indentation))
    }

    /// Gives an expression's location to the operands that it takes directly.
    pub(super) fn lend_location(&mut self, id: ExprId, location: Location) {
        let tree = self.tree;
        match tree[id].kind {
            ExprKind::Assign { place, value } => {
                let is_direct = match tree[place].kind {
                    ExprKind::Local(local) if self.is_register(local) => true,
                    _ => self.is_whole_copy(value) && !tree[place].ty.is_volatile(),
                };
                if is_direct {
                    self.lend_to(value, tree[id].location);
                }
            }
            ExprKind::Update { value, .. } => {
                self.checks.locations.insert(self.without_conversion(value), location);
            }
            ExprKind::Call { arguments, .. } => {
                tree[arguments].iter().for_each(|&argument| self.lend_to(argument, tree[id].location));
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| self.lend_to(arm, self.own_location(id)));
            }
            _ => {}
        }
    }

    /// Does the same for the declaration of a local with this initializer.
    pub(in crate::function) fn lend_declaration(&mut self, local: LocalId, value: ExprId) {
        if self.checks.are_on() && (self.is_register(local) || self.is_whole_copy(value)) {
            self.lend_to(value, self.tree[local].location);
        }
    }

    /// A conversion that changes no bits is no operation of its own.
    fn lend_to(&mut self, mut value: ExprId, location: Location) {
        while let ExprKind::Convert(operand) = self.tree[value].kind
            && self.shape_of(operand) == self.shape_of(value)
            && self.types.is_pointer(self.tree[operand].ty) == self.types.is_pointer(self.tree[value].ty)
        {
            value = operand;
        }
        if !matches!(self.tree[value].kind, ExprKind::Update { .. }) {
            self.checks.locations.insert(value, location);
        }
    }

    /// Whether GCC keeps it in SSA form.
    pub(super) fn is_register(&self, id: LocalId) -> bool {
        let local = &self.tree[id];
        self.types.is_scalar(local.ty) && !local.ty.is_volatile() && !local.flags.contains(DeclFlags::ADDRESS_TAKEN)
    }

    /// Whether it reads a record, or all that a pointer points to.
    fn is_whole_copy(&self, value: ExprId) -> bool {
        let ExprKind::Load(place) = self.tree[value].kind else { return false };
        let is_pointee = matches!(self.tree[place].kind, ExprKind::Deref(to) if self.subscript_of(to).is_none());
        is_pointee || matches!(self.shape_of(value), Shape::Aggregate(_))
    }
}
