//! What is declared and never used.

use super::Linter;
use crate::scope::Entity;
use crate::tree::*;
use crate::warnings::{UNUSED, UNUSED_PARAMETER_BY_NAME};
use gantry_source::Location;

impl Linter<'_> {
    /// Reports on the variables of the scope that is about to end.
    pub(crate) fn report_unused_variables(&mut self) {
        for binding in self.scopes.innermost() {
            let (flags, is_read) = match binding.entity {
                Entity::Local(id) if self.is_excused_by_type(&self.unit[id]) => continue,
                Entity::Local(id) => (self.unit[id].flags, self.unit[id].reads > 0 || self.unit[id].ty.is_volatile()),
                Entity::Global(id) if self.unit[id].linkage == Linkage::None => (self.unit[id].flags, true),
                Entity::Typedef(ty) if self.notes.unused_typedefs.contains(&ty) && !self.has_errors => {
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
                (true, false) if !self.minds_unused_parameters(location) => {}
                (true, false) => warning!(self, UNUSED_PARAMETER, location, "unused parameter {}", self.quote(name)),
                (false, false) if flags.contains(DeclFlags::NESTED) => {
                    warning!(self, UNUSED_FUNCTION, location, "{} is defined but not used", self.quote(name))
                }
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

    fn is_excused_by_type(&self, local: &Local) -> bool {
        !local.flags.contains(DeclFlags::PARAMETER) && self.excused_types.contains(&local.ty.unqualified())
    }

    /// `-Wextra` asks for them only together with `-Wunused`.
    fn minds_unused_parameters(&self, location: Location) -> bool {
        self.is_enabled(&UNUSED, location) || self.is_enabled(&UNUSED_PARAMETER_BY_NAME, location)
    }

    pub(crate) fn report_unused_globals(&mut self) {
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
                if self.has_optional_warnings() && self.context.sources.is_in_main_file(location) {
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
