//! Expressions whose values are thrown away.

use crate::parser::Parser;
use crate::tree::*;
use crate::warnings::UNUSED_RESULT;
use gantry_source::Diagnostic;

impl Parser<'_, '_> {
    /// An expression that is evaluated only for its effects, as a value.
    pub(crate) fn discarded(&mut self, expr: ExprId) -> ExprId {
        let value = self.value(expr);
        let mut last = value;
        while let ExprKind::Comma(_, right) = self.unit[last].kind {
            last = right;
        }
        let Expr { kind, ty, location } = self.unit[last];
        match kind {
            ExprKind::Assign { place, .. } => self.note_write_only(place),
            ExprKind::Call { callee, .. } => {
                let flags = DeclFlags::WARN_UNUSED_RESULT | DeclFlags::NO_DISCARD;
                if let Some(id) = self.unit.direct_callee(callee).filter(|&id| self.unit[id].flags.intersects(flags))
                    && !self.types().is_void(ty)
                    && self.surroundings.is_evaluated()
                {
                    let message = format!("the result of {} is ignored", self.quote(self.unit[id].name));
                    self.warn_if_emitted(Diagnostic::warning(&UNUSED_RESULT, location, message));
                }
            }
            ExprKind::Load(place) if self.type_of(place).is_volatile() => {}
            ExprKind::Constant(_)
            | ExprKind::Load(_)
            | ExprKind::AddressOf(_)
            | ExprKind::Negate(_)
            | ExprKind::Complement(_)
            | ExprKind::Not(_)
            | ExprKind::Binary { .. }
            | ExprKind::Compare { .. }
            | ExprKind::PointerAdd { .. }
                // A macro may be meant for use both as a statement and as a value.
                if !location.is_in_macro() && !self.operands.is_parenthesized(expr) && self.surroundings.is_evaluated() && !self.is_invalid(last) =>
            {
                warning!(self, UNUSED_VALUE, location, "the value computed is not used");
            }
            _ => {}
        }
        value
    }

    /// Takes back the read that naming a variable counted as.
    fn note_write_only(&mut self, place: ExprId) {
        let mut object = self.unit.outermost_object(place);
        while let ExprKind::Deref(address) = self.unit[object].kind
            && let ExprKind::PointerAdd { pointer, .. } = self.unit[address].kind
            && let ExprKind::AddressOf(array) = self.unit[pointer].kind
        {
            object = self.unit.outermost_object(array);
        }
        if let ExprKind::Local(id) = self.unit[object].kind {
            self.unit[id].reads = self.unit[id].reads.saturating_sub(1);
        }
    }
}
