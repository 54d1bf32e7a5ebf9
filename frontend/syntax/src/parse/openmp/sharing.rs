//! Private copies of variables: `private`, `firstprivate`, `lastprivate`, `linear` and `reduction`.

use super::building::COUNT;
use super::clauses::{Clauses, Variable};
use super::reductions::PartialResult;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{BinaryOp, DeclFlags, LocalId};
use crate::types::Type;
use gantry_source::Location;

/// What a construct has to write back at its end.
#[derive(Default)]
pub(super) struct Copies {
    /// The construct's own locals start here.
    pub first_local: usize,
    /// Each variable that takes the value that its copy had in the last iteration or section.
    pub last: Vec<(Variable, LocalId)>,
    pub linear: Vec<Linear>,
    partial_results: Vec<PartialResult>,
}

/// A copy whose value follows from the iteration's number.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub variable: LocalId,
    pub start: LocalId,
    /// For a pointer, in bytes.
    pub step: LocalId,
}

impl Parser<'_, '_> {
    /// Declares the copies in the current block, where they hide the originals.
    pub(super) fn make_copies(&mut self, clauses: &Clauses, is_team_work: bool, at: Location) -> Parse<Copies> {
        let mut copies = Copies { first_local: self.unit.locals.len(), ..Copies::default() };
        for &variable in &clauses.private {
            self.private_copy(variable)?;
        }
        let mut initialized = Vec::new();
        for &variable in &clauses.first_private {
            initialized.push((variable.entity, self.initialized_copy(variable)?));
        }
        let mut reads_what_is_written = !clauses.linear.is_empty();
        for &variable in &clauses.last_private {
            let existing = initialized.iter().find(|(entity, _)| *entity == variable.entity);
            reads_what_is_written |= existing.is_some();
            let copy = existing.map_or_else(|| self.private_copy(variable), |&(_, copy)| Ok(copy))?;
            copies.last.push((variable, copy));
        }
        for &(variable, step) in &clauses.linear {
            let linear = self.linear_copy(variable, step)?;
            copies.last.push((variable, linear.variable));
            copies.linear.push(linear);
        }
        for &reduction in &clauses.reductions {
            reads_what_is_written |= reduction.reads_original();
            copies.partial_results.push(self.start_reduction(reduction)?);
        }
        if reads_what_is_written && is_team_work {
            self.run_runtime("GOMP_barrier", "v", &[], at);
        }
        Ok(copies)
    }

    /// `is_last` says whether this thread ran the last iteration or section.
    pub(super) fn write_back(&mut self, copies: &Copies, is_last: LocalId, at: Location) -> Parse<()> {
        let is_last = self.local_value(is_last, at);
        self.emit_if(is_last, |parser| {
            for &(variable, copy) in &copies.last {
                let (original, copy) = (parser.place_of(variable), parser.local_place(copy, at));
                parser.copy_object(original, copy);
            }
            Ok(())
        })
    }

    pub(super) fn finish_reductions(&mut self, copies: &Copies, is_team_work: bool, at: Location) -> Parse<()> {
        let combine = |parser: &mut Self| copies.partial_results.iter().try_for_each(|it| parser.finish_reduction(it));
        let needs_lock = is_team_work && !copies.partial_results.is_empty();
        if needs_lock { self.between_calls("GOMP_atomic", at, combine) } else { combine(self) }
    }

    pub(super) fn type_of_variable(&self, variable: Variable) -> Type {
        match variable.entity {
            Entity::Local(id) => self.unit[id].ty,
            Entity::Global(id) => self.unit[id].ty,
            _ => unreachable!("a clause names only objects"),
        }
    }

    pub(super) fn private_copy(&mut self, variable: Variable) -> Parse<LocalId> {
        let Variable { name, entity, at } = variable;
        let ty = self.type_of_variable(variable);
        if !self.types().is_complete(ty) {
            return Err(self.refuse(at, &format!("{} has an incomplete type, and so no copy", self.quote(name))));
        } else if self.scopes.ordinary_here(name).is_some() {
            return Err(self.refuse(at, &format!("{} is in more than one data clause", self.quote(name))));
        }
        let alignment = match entity {
            Entity::Local(id) => self.unit[id].alignment,
            Entity::Global(id) => self.unit[id].alignment,
            _ => 1,
        };
        let copy = self.declare_hidden(ty, at);
        let local = &mut self.unit[copy];
        (local.name, local.alignment) = (Some(name), local.alignment.max(alignment));
        local.flags |= DeclFlags::MAYBE_UNUSED;
        self.scopes.bind(name, Entity::Local(copy), at);
        Ok(copy)
    }

    pub(super) fn initialized_copy(&mut self, variable: Variable) -> Parse<LocalId> {
        let copy = self.private_copy(variable)?;
        let (to, from) = (self.local_place(copy, variable.at), self.place_of(variable));
        self.copy_object(to, from);
        Ok(copy)
    }

    fn linear_copy(&mut self, variable: Variable, step: LocalId) -> Parse<Linear> {
        let (ty, at) = (self.type_of_variable(variable), variable.at);
        if !self.types().is_integer(ty) && !self.types().is_pointer(ty) {
            return Err(self.refuse(at, "a 'linear' variable must be an integer or a pointer"));
        }
        let copy = self.initialized_copy(variable)?;
        let start = self.local_value(copy, at);
        let unit = match self.types().pointee(ty) {
            Some(element) => self.size_of(element, at),
            None => self.count(1, at),
        };
        let unit = self.hold_as(unit, COUNT);
        let step = self.compute_locals(BinaryOp::Multiply, step, unit, at);
        Ok(Linear { variable: copy, start: self.hold(start), step: self.hold(step) })
    }
}
