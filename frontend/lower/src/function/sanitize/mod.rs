//! The checks of `-fsanitize=undefined`, and the lifetimes that `-fsanitize=address` follows.
//!
//! A function with checks sends every expression through [`Lowering::checked_value`], which adds to the ordinary
//! lowering. A check that fails calls the runtime as GCC's code calls libubsan, and names the column that GCC names.

mod accesses;
mod arithmetic;
mod calls;
mod conversions;
mod jumps;
mod locations;
mod report;
mod subscripts;
mod type_names;

pub(super) use jumps::Jumps;
pub(crate) use report::{CheckData, CheckField};

use super::Lowering;
use crate::shape::Rvalue;
use accesses::Intent;
use gantry_source::Location;
use gantry_syntax::tree::{Builtin, ExprId, ExprKind, Sanitizers};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

#[derive(Default)]
pub(super) struct Checks {
    /// Whether the function is to get the checks of `-fsanitize=address` too.
    pub of_addresses: bool,
    /// The others that apply here.
    enabled: Sanitizers,
    /// What each expression gave when it was last lowered.
    values: FxHashMap<ExprId, Rvalue>,
    /// What is about to be done with a place.
    intents: FxHashMap<ExprId, Intent>,
    /// The operations that are done in a narrower type, where they may wrap.
    wrapping: FxHashSet<ExprId>,
    /// The operations that take the location of what uses them.
    locations: FxHashMap<ExprId, Location>,
    /// That of the innermost operation around the expression being lowered.
    enclosing: Option<Location>,
}

impl Checks {
    pub fn new(enabled: Sanitizers) -> Checks {
        Checks {
            of_addresses: enabled.contains(Sanitizers::ADDRESS),
            enabled: enabled & Sanitizers::OF_UNDEFINED_BEHAVIOUR,
            ..Checks::default()
        }
    }

    #[inline]
    pub fn are_on(&self) -> bool {
        !self.enabled.is_empty()
    }
}

impl Lowering<'_> {
    fn checks_for(&self, check: Sanitizers) -> bool {
        self.checks.enabled.contains(check) && self.builder.is_reachable()
    }

    /// Whether every variable that a pointer may lead to has its lifetime marked.
    pub(super) fn follows_scopes(&self) -> bool {
        self.checks.of_addresses && self.unit.options.sanitizing.follows_scopes
    }

    pub(super) fn checked_value(&mut self, id: ExprId) -> Rvalue {
        let (outer, location) = (self.checks.enclosing, self.check_location(id));
        self.lend_location(id, location);
        if !matches!(self.tree[id].kind, ExprKind::Convert(_)) {
            self.checks.enclosing = Some(location);
        }
        let value = self.value_with_checks(id, location);
        self.checks.enclosing = outer;
        self.checks.values.insert(id, value);
        value
    }

    fn value_with_checks(&mut self, id: ExprId, location: Location) -> Rvalue {
        match self.tree[id].kind {
            ExprKind::Load(place) => {
                let value = self.value_with_intent(id, place, Intent::Load(location));
                self.check_loaded_bool(place, value, location);
                value
            }
            ExprKind::AddressOf(place) => self.value_with_intent(id, place, Intent::Address(location)),
            ExprKind::Assign { place, .. } => {
                let value = self.value_with_intent(id, place, Intent::Store(self.tree[id].location));
                self.check_array_length(place);
                value
            }
            ExprKind::Update { place, value, .. } => {
                self.note_updated_bit_field(place, value);
                if self.tree[place].ty.is_atomic() {
                    self.note_narrowed(self.without_conversion(value), false);
                }
                self.value_with_intent(id, place, Intent::Update(location))
            }
            ExprKind::Convert(operand) => self.checked_conversion(id, operand),
            ExprKind::Negate(operand) => self.checked_negation(id, operand, location),
            ExprKind::PointerAdd { .. } if let Some(subscript) = self.subscript_of(id) => {
                Rvalue::Single(self.checked_subscript(id, subscript))
            }
            ExprKind::Binary { .. } | ExprKind::Compare { .. } | ExprKind::PointerAdd { .. } | ExprKind::Comma(..) => {
                self.checked_chain(id)
            }
            // C does not evaluate their operands.
            ExprKind::Builtin { builtin: Builtin::ConstantP | Builtin::ObjectSize, .. } => self.unchecked_value(id),
            _ => self.plain_value(id),
        }
    }

    fn without_conversion(&self, expr: ExprId) -> ExprId {
        if let ExprKind::Convert(operand) = self.tree[expr].kind { operand } else { expr }
    }

    fn unchecked_value(&mut self, id: ExprId) -> Rvalue {
        let enabled = std::mem::take(&mut self.checks.enabled);
        let value = self.plain_value(id);
        self.checks.enabled = enabled;
        value
    }

    /// Whether a value that is thrown away may be left out, as in `(void)p->member`, where `p` may be null.
    #[inline]
    pub(super) fn is_idle(&self, expr: ExprId) -> bool {
        self.checks.are_on() && !self.tree.has_side_effects(expr)
    }

    /// The value of an operand that has just been lowered, or that was folded into its user.
    fn seen(&mut self, expr: ExprId) -> Option<Rvalue> {
        match self.tree.constant(expr) {
            Some(_) => Some(self.plain_value(expr)),
            None => self.checks.values.get(&expr).copied(),
        }
    }

    /// Left operands may nest without limit, so this follows them with a loop.
    fn checked_chain(&mut self, last: ExprId) -> Rvalue {
        let mut links = SmallVec::<[(ExprId, ExprId); 4]>::new();
        let mut first = last;
        while let Some(operand) = super::expression::chained_operand(self.tree[first].kind)
            && self.subscript_of(first).is_none()
        {
            self.checks.enclosing = Some(self.check_location(first));
            links.push((first, operand));
            first = operand;
        }
        let mut value = self.value(first);
        for (link, left) in links.into_iter().rev() {
            let location = self.check_location(link);
            self.checks.enclosing = Some(location);
            value = match self.tree[link].kind {
                ExprKind::Binary { .. } => self.checked_binary(link, value, location),
                ExprKind::Compare { op, right, .. } => self.comparison(op, link, (left, value), right),
                ExprKind::PointerAdd { index, scale, .. } => {
                    Rvalue::Single(self.checked_pointer_add(value.single(), index, scale, location))
                }
                ExprKind::Comma(_, right) => self.value(right),
                _ => unreachable!("nothing else has a chained operand"),
            };
            self.mark_expression(link);
            self.checks.values.insert(link, value);
        }
        value
    }
}
