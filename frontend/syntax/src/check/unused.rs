//! Warnings about what is declared or computed and never used.

use crate::parser::Parser;
use crate::scope::Entity;
use crate::tree::*;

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
                {
                    warning!(self, UNUSED_RESULT, location, "the result of {} is ignored", self.quote(self.unit[id].name));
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
                if !location.is_in_macro() && self.parenthesized != Some(expr) && self.unevaluated == 0 && !self.is_invalid(last) =>
            {
                warning!(self, UNUSED_VALUE, location, "the value computed is not used");
            }
            _ => {}
        }
        value
    }

    /// Takes back the read that naming a variable counted as.
    fn note_write_only(&mut self, place: ExprId) {
        let mut object = self.outermost_object(place);
        while let ExprKind::Deref(address) = self.unit[object].kind
            && let ExprKind::PointerAdd { pointer, .. } = self.unit[address].kind
            && let ExprKind::AddressOf(array) = self.unit[pointer].kind
        {
            object = self.outermost_object(array);
        }
        if let ExprKind::Local(id) = self.unit[object].kind {
            self.unit[id].reads = self.unit[id].reads.saturating_sub(1);
        }
    }

    /// Reports on the variables of the scope that is about to end.
    pub(crate) fn report_unused_variables(&mut self) {
        for index in 0..self.scopes.innermost().len() {
            let binding = self.scopes.innermost()[index];
            let (flags, is_read) = match binding.entity {
                Entity::Local(id) => (self.unit[id].flags, self.unit[id].reads > 0 || self.unit[id].ty.is_volatile()),
                Entity::Global(id) if self.unit[id].linkage == Linkage::None => (self.unit[id].flags, true),
                Entity::Typedef(ty) if self.lint_notes.unused_typedefs.contains(&ty) && !self.has_errors => {
                    let (name, location) = (binding.name, binding.location);
                    warning!(self, UNUSED_LOCAL_TYPEDEFS, location, "the typedef {} is not used", self.quote(name));
                    continue;
                }
                _ => continue,
            };
            let is_referenced = flags.contains(DeclFlags::REFERENCED);
            // Code that was skipped after an error may have used it.
            if is_referenced && is_read
                || flags.intersects(DeclFlags::MAYBE_UNUSED | DeclFlags::USED)
                || self.has_errors
            {
                continue;
            }
            let (name, location) = (binding.name, binding.location);
            match (flags.contains(DeclFlags::PARAMETER), is_referenced) {
                (true, true) => {}
                (true, false) => warning!(self, UNUSED_PARAMETER, location, "unused parameter {}", self.quote(name)),
                (false, false) => warning!(self, UNUSED_VARIABLE, location, "unused variable {}", self.quote(name)),
                (false, true) => {
                    warning!(
                        self,
                        UNUSED_BUT_SET_VARIABLE,
                        location,
                        "variable {} is set but not used",
                        self.quote(name)
                    );
                }
            }
        }
    }

    pub(super) fn report_unused_globals(&mut self) {
        let excuses = DeclFlags::REFERENCED
            | DeclFlags::MAYBE_UNUSED
            | DeclFlags::USED
            | DeclFlags::INLINE
            | DeclFlags::CONSTEXPR;
        for id in self.unit.globals.keys() {
            let global = &self.unit[id];
            let Global { name, ty, location, linkage, flags, .. } = *global;
            let runs_by_itself =
                global.attributes.as_ref().is_some_and(|it| it.constructor.or(it.destructor).is_some());
            if linkage != Linkage::Internal || flags.intersects(excuses) || runs_by_itself || ty.is_volatile() {
                continue;
            }
            if flags.contains(DeclFlags::READ_ONLY) {
                // A header's constants are there for whoever wants them.
                if self.has_optional_warnings() && self.pp.context.sources.is_in_main_file(location) {
                    warning!(self, UNUSED_CONST_VARIABLE, location, "{} is defined but not used", self.quote(name));
                }
            } else if !self.types().is_function(ty) {
                warning!(self, UNUSED_VARIABLE, location, "{} is defined but not used", self.quote(name));
            } else if global.is_defined() {
                warning!(self, UNUSED_FUNCTION, location, "{} is defined but not used", self.quote(name));
            } else {
                warning!(
                    self,
                    UNUSED_FUNCTION,
                    location,
                    "{} is declared 'static' but never defined",
                    self.quote(name)
                );
            }
        }
    }
}
