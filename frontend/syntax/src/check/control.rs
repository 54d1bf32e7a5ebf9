//! Labels, jumps, `switch` and `return`.

use super::Purpose;
use super::outer_labels::Landings;
use crate::EntityRef;
use crate::parse::AttributeSet;
use crate::parser::Parser;
use crate::tree::*;
use crate::types::{Integer, Signature, Type, TypeKind};
use gantry_source::{Location, Name};
use rustc_hash::FxHashMap;

/// What the parser knows of the function whose body it is in.
pub(crate) struct FunctionState {
    /// `None` outside any body.
    pub id: Option<GlobalId>,
    pub result: Type,
    pub flags: BodyFlags,
    pub first_local: usize,
    pub first_label: usize,
    pub name_string: Option<ExprId>,
    /// Attributes that were read before it was known that a declaration follows.
    pub leading_attributes: Option<AttributeSet>,
    pub loops: u32,
    pub jump: Jump,
    pub guarded: crate::parse::Guarded,
    pub local_labels: Vec<(Name, LabelId)>,
    pub address_taken_labels: Vec<LabelId>,
    pub landings: Landings,
    /// How many scopes are open in its outermost block.
    pub depth: usize,
    labels_by_name: FxHashMap<Name, LabelId>,
    labels: Vec<LabelState>,
    /// Each barrier, with the next one out.
    barriers: Vec<(Barrier, Option<usize>)>,
    has_construct: bool,
    gotos: Vec<(LabelId, Jump, Location)>,
    switches: Vec<SwitchState>,
}

/// What a jump from or to the current point has to reckon with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Jump {
    pub guard: Option<LocalId>,
    barrier: Option<usize>,
}

/// The start of a region that no jump may enter.
#[derive(Clone, Copy)]
pub(crate) enum Barrier {
    VariablyModified,
    StatementExpression,
    Try,
    /// An OpenMP construct, which no jump may leave either. It has the loops and switches that are open at its start.
    Structured {
        loops: u32,
        switches: usize,
        is_loop_body: bool,
    },
}

#[derive(Clone, Copy, Default)]
struct LabelState {
    is_defined: bool,
    is_used: bool,
    is_maybe_unused: bool,
    barrier: Option<usize>,
}

struct SwitchState {
    switch: Switch,
    /// Of the value before and after its promotion.
    original: Type,
    integer: Option<Integer>,
    barrier: Option<usize>,
}

impl FunctionState {
    pub fn new(id: Option<GlobalId>, signature: Option<&Signature>, first_local: usize, first_label: usize) -> Self {
        FunctionState {
            id,
            result: signature.map_or(Type::INVALID, |signature| signature.result),
            flags: BodyFlags::empty(),
            first_local,
            first_label,
            name_string: None,
            leading_attributes: None,
            loops: 0,
            jump: Jump::default(),
            guarded: Default::default(),
            local_labels: Vec::new(),
            address_taken_labels: Vec::new(),
            landings: Landings::default(),
            depth: 0,
            labels_by_name: FxHashMap::default(),
            labels: Vec::new(),
            barriers: Vec::new(),
            has_construct: false,
            gotos: Vec::new(),
            switches: Vec::new(),
        }
    }

    /// Passes over the labels of a function that was defined within this one.
    pub fn skip_labels_to(&mut self, end: usize) {
        if self.id.is_some() {
            self.labels.resize(end - self.first_label, LabelState { is_maybe_unused: true, ..LabelState::default() });
        }
    }

    pub fn is_in_switch(&self) -> bool {
        !self.switches.is_empty()
    }

    pub fn open_switches(&self) -> usize {
        self.switches.len()
    }

    /// The innermost OpenMP construct around a point with this barrier.
    fn construct_around(&self, barrier: Option<usize>) -> Option<usize> {
        let mut barriers =
            std::iter::successors(barrier.filter(|_| self.has_construct), |&index| self.barriers[index].1);
        barriers.find(|&index| matches!(self.barriers[index].0, Barrier::Structured { .. }))
    }

    /// Whether a `break` or `continue` here would leave an OpenMP construct.
    fn exit_leaves_construct(&self, is_break: bool) -> bool {
        let barrier = self.construct_around(self.jump.barrier).map(|index| self.barriers[index].0);
        let Some(Barrier::Structured { loops, switches, is_loop_body }) = barrier else { return false };
        loops == self.loops && if is_break { switches == self.switches.len() } else { !is_loop_body }
    }

    fn label(&mut self, id: LabelId) -> &mut LabelState {
        &mut self.labels[id.index() - self.first_label]
    }
}

impl Parser<'_, '_> {
    pub(crate) fn raise_barrier(&mut self, barrier: Barrier) {
        let function = &mut self.function;
        let outer = function.jump.barrier.replace(function.barriers.len());
        function.barriers.push((barrier, outer));
        function.has_construct |= matches!(barrier, Barrier::Structured { .. });
    }

    /// Reports a jump between points with these innermost barriers, if it passes one inward.
    fn check_jump(&mut self, from: Option<usize>, to: Option<usize>, location: Location) {
        if self.function.construct_around(from) != self.function.construct_around(to) {
            return error!(self, location, "jump into or out of an OpenMP construct");
        }
        let Some(to) = to else { return };
        let barriers = &self.function.barriers;
        if std::iter::successors(from, |&index| barriers[index].1).all(|index| index != to) {
            match barriers[to].0 {
                Barrier::VariablyModified => error!(self, location, "jump into the scope of a variably modified type"),
                Barrier::StatementExpression => error!(self, location, "jump into a statement expression"),
                Barrier::Structured { .. } => {}
                Barrier::Try => error!(self, location, "jump into a '__try' statement"),
            }
        }
    }

    pub(crate) fn new_label(&mut self, name: Option<Name>, location: Location) -> LabelId {
        self.function.labels.push(LabelState::default());
        let kind = if name.is_some() { LabelKind::Named } else { LabelKind::Case };
        self.unit.labels.push(Label { kind, name, location, guard: None, is_side_entrance: false, address_index: None })
    }

    pub(crate) fn place_label(&mut self, id: LabelId, location: Location) {
        let jump = self.function.jump;
        (self.unit[id].location, self.unit[id].guard) = (location, jump.guard);
        let state = self.function.label(id);
        (state.is_defined, state.barrier) = (true, jump.barrier);
        self.emit(StmtKind::Label(id), location);
    }

    fn label_named(&mut self, name: Name, location: Location) -> LabelId {
        let local = self.function.local_labels.iter().rfind(|(own, _)| *own == name).map(|&(_, id)| id);
        local.or_else(|| self.function.labels_by_name.get(&name).copied()).unwrap_or_else(|| {
            let id = self.new_label(Some(name), location);
            self.function.labels_by_name.insert(name, id);
            id
        })
    }

    pub(crate) fn declare_local_label(&mut self, name: Name, location: Location) {
        let id = self.new_label(Some(name), location);
        self.function.local_labels.push((name, id));
        if self.scopes.depth() == self.function.depth {
            self.reserve_landing(name, location);
        }
    }

    pub(crate) fn define_label(&mut self, name: Name, location: Location, is_maybe_unused: bool) {
        let id = self.label_named(name, location);
        if self.function.label(id).is_defined {
            return self.report_clash(
                location,
                format!("duplicate label {}", self.quote(name)),
                self.unit[id].location,
            );
        }
        self.function.label(id).is_maybe_unused = is_maybe_unused;
        self.function.flags |= BodyFlags::HAS_NAMED_LABELS;
        self.place_label(id, location);
    }

    pub(crate) fn jump_to(&mut self, name: Name, location: Location) -> LabelId {
        let id = self.label_named(name, location);
        self.function.label(id).is_used = true;
        self.function.gotos.push((id, self.function.jump, location));
        id
    }

    pub(crate) fn goto(&mut self, name: Name, location: Location) -> StmtKind {
        let function = &self.function;
        let is_own = function.labels_by_name.contains_key(&name) || function.local_labels.iter().any(|it| it.0 == name);
        let outward = if is_own { None } else { self.jump_out(name, location) };
        outward.unwrap_or_else(|| StmtKind::Goto(self.jump_to(name, location)))
    }

    /// A jump from outside every barrier and every guard's scope.
    pub(super) fn jump_from_start_to(&mut self, name: Name, location: Location) -> LabelId {
        let here = std::mem::take(&mut self.function.jump);
        let label = self.jump_to(name, location);
        self.function.jump = here;
        label
    }

    pub(crate) fn label_address(&mut self, name: Name, location: Location) -> ExprId {
        if self.function.id.is_none() {
            return invalid!(self, location, "label {} is named outside any function", self.quote(name));
        }
        self.extension(location, "taking the address of a label");
        let id = self.label_named(name, location);
        self.function.label(id).is_used = true;
        if self.unit[id].address_index.is_none() {
            self.unit[id].address_index = Some(self.function.address_taken_labels.len() as u32);
            self.function.address_taken_labels.push(id);
        }
        let ty = self.unit.types.pointer_to(Type::VOID);
        self.node(ExprKind::LabelAddress(id), ty, location)
    }

    pub(crate) fn computed_goto(&mut self, target: ExprId) -> StmtKind {
        let target = self.value(target);
        let ty = self.type_of(target);
        if !self.types().is_pointer(ty) && !self.unit.is_null_pointer_constant(target) && !self.is_invalid(target) {
            error!(self, self.location_of(target), "a computed 'goto' needs a pointer, not {}", self.show(ty));
        }
        let pointer = self.unit.types.pointer_to(Type::VOID);
        self.function.flags |= BodyFlags::HAS_COMPUTED_GOTO;
        StmtKind::ComputedGoto(self.convert(target, pointer))
    }

    /// Checks the function's labels and jumps, now that all have been seen.
    pub(crate) fn check_labels(&mut self) {
        for index in 0..self.function.labels.len() {
            let state = self.function.labels[index];
            let Label { name: Some(name), location, .. } = self.unit[LabelId::new(self.function.first_label + index)]
            else {
                continue;
            };
            if state.is_used && !state.is_defined {
                let defined = self.unit.labels.values().skip(self.function.first_label).zip(&self.function.labels);
                let names = defined.filter(|(_, state)| state.is_defined).filter_map(|(label, _)| label.name);
                let advice = match self.function.id.is_some_and(|id| self.unit[id].flags.contains(DeclFlags::NESTED)) {
                    true if self.function.guarded.is_outlined() => {
                        "; a jump out of a '__finally' block or a filter is not supported".to_owned()
                    }
                    true => {
                        "; a 'goto' can leave a nested function only for a '__label__' of an outermost block".to_owned()
                    }
                    false => self.suggestion(name, names.map(|name| self.text(name))),
                };
                error!(self, location, "label {} is used but not defined{advice}", self.quote(name));
            } else if !state.is_used && !state.is_maybe_unused && !self.has_errors() {
                warning!(self, UNUSED_LABEL, location, "label {} is defined but not used", self.quote(name));
            }
        }
        for (label, from, location) in std::mem::take(&mut self.function.gotos) {
            let to = self.function.label(label).barrier;
            self.check_jump(from.barrier, to, location);
            let mut guards = std::iter::successors(from.guard, |&local| self.unit[local].outer_guard);
            let enters_scope = self.unit[label].guard.is_some_and(|own| !guards.any(|guard| guard == own));
            self.unit[label].is_side_entrance |= enters_scope;
        }
    }

    pub(crate) fn loop_exit(&mut self, is_break: bool, location: Location) -> StmtKind {
        if self.function.exit_leaves_construct(is_break) {
            error!(self, location, "jump out of an OpenMP construct");
            return StmtKind::Empty;
        }
        let leaves_function = self.function.loops == 0 && (!is_break || self.function.switches.is_empty());
        if leaves_function && self.function.guarded.is_outlined() {
            error!(self, location, "a jump out of a '__finally' block or a filter is not supported");
            return StmtKind::Empty;
        }
        if self.function.loops == 0 && !is_break {
            error!(self, location, "'continue' is not within a loop");
        } else if self.function.loops == 0 && self.function.switches.is_empty() {
            error!(self, location, "'break' is not within a loop or 'switch'");
        }
        if is_break { StmtKind::Break } else { StmtKind::Continue }
    }

    /// Gives the promoted value.
    pub(crate) fn start_switch(&mut self, value: ExprId) -> ExprId {
        let value = self.value(value);
        let original = self.type_of(value);
        if !self.types().is_integer(original) && !self.is_invalid(value) {
            error!(self, self.location_of(value), "the value of a 'switch' is {}, not an integer", self.show(original));
        }
        let promoted = self.promote_argument(value);
        let integer = self.types().integer(self.type_of(promoted));
        let barrier = self.function.jump.barrier;
        self.function.switches.push(SwitchState { switch: Switch::default(), original, integer, barrier });
        promoted
    }

    pub(crate) fn switch_label(&mut self, location: Location) -> LabelId {
        match self.function.switches.last() {
            Some(state) => self.check_jump(state.barrier, self.function.jump.barrier, location),
            None => error!(self, location, "the label is not within a 'switch' statement"),
        }
        let id = self.new_label(None, location);
        self.place_label(id, location);
        id
    }

    pub(crate) fn add_default(&mut self, label: LabelId, location: Location) {
        if let Some(earlier) = self.function.switches.last_mut().and_then(|state| state.switch.default.replace(label)) {
            self.report_clash(
                location,
                "multiple 'default' labels in one 'switch'".to_owned(),
                self.unit[earlier].location,
            );
        }
    }

    pub(crate) fn add_case(&mut self, range: Option<(u128, u128)>, label: LabelId, location: Location) {
        let (Some(state), Some((low, high))) = (self.function.switches.last_mut(), range) else { return };
        let Some(integer) = state.integer else { return };
        let (low, high) = (integer.wrap(low), integer.wrap(high));
        if integer.compare(low, high).is_gt() {
            return warning!(self, PLAIN, location, "the case range is empty");
        }
        state.switch.cases.push(Case { low, high, label, location });
        let original = state.original;
        let is_outside =
            |narrow: Integer| narrow.bits < integer.bits && !narrow.holds(low, integer) && !narrow.holds(high, integer);
        if low == high && self.types().integer(original).is_some_and(is_outside) {
            warning!(
                self,
                SWITCH_OUTSIDE_RANGE,
                location,
                "the case value is outside the range of {}",
                self.show(original)
            );
        }
    }

    pub(crate) fn finish_switch(&mut self, location: Location) -> SwitchId {
        let Some(SwitchState { mut switch, original, integer: Some(integer), .. }) = self.function.switches.pop()
        else {
            return self.unit.switches.push(Switch::default());
        };
        switch.cases.sort_by(|a, b| integer.compare(a.low, b.low));
        for pair in switch.cases.windows(2).filter(|pair| integer.compare(pair[0].high, pair[1].low).is_ge()) {
            let is_in_order = !self.pp.context.sources.is_before(pair[1].location, pair[0].location);
            let (earlier, later) = if is_in_order { (pair[0], pair[1]) } else { (pair[1], pair[0]) };
            self.report_clash(
                later.location,
                format!("duplicate case value {}", integer.show(pair[1].low)),
                earlier.location,
            );
        }
        if let (TypeKind::Enum(id), None) = (self.types().kind(original), switch.default) {
            self.check_enumerators_handled(id, &switch.cases, integer, location);
        }
        self.unit.switches.push(switch)
    }

    fn check_enumerators_handled(&mut self, id: EnumId, cases: &[Case], integer: Integer, location: Location) {
        if !self.is_enabled(&crate::warnings::SWITCH, location) {
            return;
        }
        for (name, value) in self.types().enums[id].enumerators.clone() {
            let value = integer.wrap(value as u128);
            let next = cases.partition_point(|case| integer.compare(case.high, value).is_lt());
            if cases.get(next).is_none_or(|case| integer.compare(case.low, value).is_gt()) {
                warning!(
                    self,
                    SWITCH,
                    location,
                    "the enumeration value {} is not handled in the 'switch'",
                    self.quote(name)
                );
            }
        }
    }

    pub(crate) fn return_statement(&mut self, value: Option<ExprId>, location: Location) -> StmtKind {
        if self.function.guarded.is_outlined() {
            error!(self, location, "'return' within a '__finally' block or a filter is not supported");
            return StmtKind::Empty;
        }
        if self.function.construct_around(self.function.jump.barrier).is_some() {
            error!(self, location, "'return' within an OpenMP construct");
            return StmtKind::Empty;
        }
        let result = self.function.result;
        let returns_nothing = self.types().is_void(result);
        let Some(value) = value.map(|value| self.value(value)) else {
            if !returns_nothing && !self.types().is_invalid(result) {
                let message = "'return' with no value, in a function that returns one";
                if self.edition() >= gantry_preprocess::Edition::C99 {
                    warning!(self, RETURN_MISMATCH, location, "{message}");
                } else {
                    warning!(self, RETURN_TYPE, location, "{message}");
                }
            }
            return StmtKind::Return(None);
        };
        if returns_nothing {
            if self.types().is_void(self.type_of(value)) || self.is_invalid(value) {
                self.extension(location, "'return' with an expression in a function returning 'void'");
            } else {
                warning!(self, RETURN_MISMATCH, location, "'return' with a value, in a function returning 'void'");
            }
            return StmtKind::Return(Some(self.convert(value, Type::VOID)));
        }
        if let ExprKind::AddressOf(place) = self.unit[value].kind
            && let ExprKind::Local(_) | ExprKind::CompoundLiteral(_) = self.unit[self.unit.outermost_object(place)].kind
            && self.types().is_pointer(result)
        {
            warning!(
                self,
                RETURN_LOCAL_ADDRESS,
                self.location_of(value),
                "the function returns the address of a local variable"
            );
        }
        StmtKind::Return(Some(self.convert_for(Purpose::Return, value, result)))
    }
}
