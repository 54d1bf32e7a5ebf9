//! The clauses of a directive. An expression in one is evaluated as it is read, into a hidden local.

use super::building::COUNT;
use super::reductions::Reduction;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{DeclFlags, ExprId, LocalId};
use crate::types::Type;
use gantry_preprocess::TokenKind;
use gantry_source::{Location, Name};

/// An object that a clause names.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub name: Name,
    pub entity: Entity,
    pub at: Location,
}

#[derive(Default)]
pub(super) struct Clauses {
    pub private: Vec<Variable>,
    pub first_private: Vec<Variable>,
    pub last_private: Vec<Variable>,
    /// Each with its step.
    pub linear: Vec<(Variable, LocalId)>,
    pub reductions: Vec<Reduction>,
    pub shared: Vec<Variable>,
    /// `default(shared)` or `default(none)`.
    pub shares_all: bool,
    pub copy_in: Vec<Variable>,
    pub copy_private: Vec<Variable>,
    pub condition: Option<LocalId>,
    pub threads: Option<LocalId>,
    /// The `omp_proc_bind_t` of `proc_bind`.
    pub binding: u32,
    /// As the runtime's functions spell it.
    pub schedule: Option<&'static str>,
    pub chunk: Option<LocalId>,
    pub collapse: Option<usize>,
    pub is_ordered: bool,
    pub no_wait: bool,
    pub is_final: Option<LocalId>,
    pub priority: Option<LocalId>,
    pub grain_size: Option<LocalId>,
    pub tasks: Option<LocalId>,
    pub no_group: bool,
    /// The addresses in `depend`.
    pub reads: Vec<LocalId>,
    pub writes: Vec<LocalId>,
}

impl Parser<'_, '_> {
    /// Reads to the end of the directive. `allowed` has lists of names, with spaces between.
    pub(super) fn clauses(&mut self, allowed: &[&str]) -> Parse<Clauses> {
        let mut clauses = Clauses::default();
        while !self.eat(TokenKind::Semicolon) {
            let at = self.token().location;
            let name = self.directive_word()?;
            if !allowed.iter().flat_map(|list| list.split(' ')).any(|known| known == name) {
                return Err(self.refuse(at, &format!("the clause '{name}' is not supported on this directive")));
            }
            self.clause(&name, &mut clauses)?;
            self.eat(TokenKind::Comma);
        }
        Ok(clauses)
    }

    fn clause(&mut self, name: &str, clauses: &mut Clauses) -> Parse<()> {
        match name {
            "nogroup" => clauses.no_group = true,
            "nowait" => clauses.no_wait = true,
            "ordered" if self.at(TokenKind::LeftParen) => {
                return Err(self.refuse(self.token().location, "'ordered' with a count of loops is not supported"));
            }
            "ordered" => clauses.is_ordered = true,
            // Permissions and hints.
            "untied" | "mergeable" | "threads" | "simd" | "seq_cst" | "acq_rel" | "acquire" | "release" | "relaxed" => {
            }
            "aligned" | "safelen" | "simdlen" | "nontemporal" | "hint" => self.skip_parentheses()?,
            _ => {
                self.expect(TokenKind::LeftParen)?;
                self.clause_arguments(name, clauses)?;
                self.expect(TokenKind::RightParen)?;
            }
        }
        Ok(())
    }

    fn clause_arguments(&mut self, name: &str, clauses: &mut Clauses) -> Parse<()> {
        match name {
            "private" => clauses.private.extend(self.used_variables()?),
            "firstprivate" => clauses.first_private.extend(self.used_variables()?),
            "lastprivate" => clauses.last_private.extend(self.used_variables()?),
            "shared" => clauses.shared.extend(self.used_variables()?),
            "copyin" => clauses.copy_in.extend(self.used_variables()?),
            "copyprivate" => clauses.copy_private.extend(self.used_variables()?),
            "linear" => self.linear_clause(clauses)?,
            "reduction" => clauses.reductions.extend(self.reduction_clause()?),
            "default" => clauses.shares_all = self.choice(&[("shared", true), ("none", true)])?,
            "if" => clauses.condition = Some(self.if_clause()?),
            "final" => clauses.is_final = Some(self.truth_argument()?),
            "num_threads" => clauses.threads = Some(self.integer_argument()?),
            "priority" => clauses.priority = Some(self.integer_argument()?),
            "grainsize" => clauses.grain_size = Some(self.integer_argument()?),
            "num_tasks" => clauses.tasks = Some(self.integer_argument()?),
            "proc_bind" => {
                clauses.binding = self.choice(&[("master", 2), ("primary", 2), ("close", 3), ("spread", 4)])?
            }
            "schedule" => self.schedule_clause(clauses)?,
            "collapse" => clauses.collapse = Some(self.collapse_clause()?),
            "depend" => self.depend_clause(clauses)?,
            _ => unreachable!("a directive allows the unknown clause '{name}'"),
        }
        Ok(())
    }

    pub(super) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Parse<T> {
        let chosen = choices.iter().find(|(word, _)| self.eat_word(word));
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            let words: Vec<String> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
            self.expected(&words.join(" or "))
        })
    }

    pub(super) fn variable(&mut self) -> Parse<Variable> {
        let (name, at) = self.identifier()?;
        let entity = self.scopes.ordinary(name).map(|binding| binding.entity);
        match entity {
            Some(entity @ Entity::Local(_)) => Ok(Variable { name, entity, at }),
            Some(entity @ Entity::Global(id)) if !self.types().is_function(self.unit[id].ty) => {
                Ok(Variable { name, entity, at })
            }
            _ => Err(self.refuse(at, &format!("{} is not a variable", self.quote(name)))),
        }
    }

    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(TokenKind::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn variables(&mut self) -> Parse<Vec<Variable>> {
        self.list(Self::variable)
    }

    /// A variable that a clause names gets no warning that it is unused.
    pub(super) fn used_variable(&mut self) -> Parse<Variable> {
        let variable = self.variable()?;
        match variable.entity {
            Entity::Local(id) => self.unit[id].flags |= DeclFlags::MAYBE_UNUSED,
            Entity::Global(id) => self.unit[id].flags |= DeclFlags::MAYBE_UNUSED,
            _ => {}
        }
        Ok(variable)
    }

    fn used_variables(&mut self) -> Parse<Vec<Variable>> {
        self.list(Self::used_variable)
    }

    pub(super) fn place_of(&mut self, variable: Variable) -> ExprId {
        match variable.entity {
            Entity::Local(id) => self.local_place(id, variable.at),
            Entity::Global(id) => self.global_reference(id, variable.at),
            _ => unreachable!("a clause names only objects"),
        }
    }

    pub(super) fn integer_argument(&mut self) -> Parse<LocalId> {
        let value = self.value_expression()?;
        if !self.types().is_integer(self.type_of(value)) && !self.is_invalid(value) {
            return Err(self.refuse(self.location_of(value), "the clause needs an integer here"));
        }
        Ok(self.hold_as(value, COUNT))
    }

    fn truth_argument(&mut self) -> Parse<LocalId> {
        let value = self.value_expression()?;
        let condition = self.condition(value);
        Ok(self.hold_as(condition, Type::BOOL))
    }

    fn if_clause(&mut self) -> Parse<LocalId> {
        if self.peek().kind == TokenKind::Colon {
            self.choice(&[("parallel", ()), ("task", ()), ("taskloop", ())])?;
            self.advance();
        }
        self.truth_argument()
    }

    fn linear_clause(&mut self, clauses: &mut Clauses) -> Parse<()> {
        let variables = self.used_variables()?;
        let step = if self.eat_colon() { self.integer_argument()? } else { self.hold_count(1, variables[0].at) };
        clauses.linear.extend(variables.into_iter().map(|variable| (variable, step)));
        Ok(())
    }

    fn schedule_clause(&mut self, clauses: &mut Clauses) -> Parse<()> {
        // Every schedule here is monotonic, which serves whichever is asked for.
        while ["monotonic", "nonmonotonic", "simd"].iter().any(|modifier| self.eat_word(modifier)) {
            if !self.eat(TokenKind::Comma) {
                self.expect(TokenKind::Colon)?;
            }
        }
        let kinds = ["static", "dynamic", "guided", "runtime"].map(|kind| (kind, kind));
        clauses.schedule = Some(if self.eat_word("auto") { "static" } else { self.choice(&kinds)? });
        if clauses.schedule != Some("runtime") && self.eat(TokenKind::Comma) {
            clauses.chunk = Some(self.integer_argument()?);
        }
        Ok(())
    }

    fn collapse_clause(&mut self) -> Parse<usize> {
        let at = self.token().location;
        match self.constant_expression("the argument of 'collapse'")? {
            Some((count @ 1..=64, _)) => Ok(count as usize),
            _ => Err(self.refuse(at, "the argument of 'collapse' must be from 1 to 64")),
        }
    }
}
