//! Warnings about valid code that is likely a mistake.
//!
//! A warning that GCC does not give would break a build with `-Werror`, so each check keeps to the cases that are
//! plain, and most keep out of macros. Where a check costs time, its caller asks `has_optional_warnings` first.

mod certain;
mod fallthrough;
mod flow;
mod format;
mod indentation;
mod operands;
mod sequence;
mod unused;

use crate::check::FunctionState;
use crate::parse::Pragmas;
use crate::parser::Parser;
use crate::report;
use crate::scope::Scopes;
use crate::tree::{DeclFlags, ExprId, GlobalId, StmtId, TranslationUnit};
use crate::types::{Type, Types};
use gantry_preprocess::Token;
use gantry_source::{Context, Location, Name, Warning};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the checks can see of the parser. They read no tokens, and report no errors.
pub(crate) struct Linter<'l> {
    /// It changes only by gaining the types that messages show.
    unit: &'l mut TranslationUnit,
    context: &'l mut Context,
    notes: &'l mut LintNotes,
    scopes: &'l Scopes,
    function: &'l FunctionState,
    pragmas: &'l Pragmas,
    excused_types: &'l FxHashSet<Type>,
    /// The token after what is checked, and the place of its last one.
    next: Token,
    previous_location: Location,
    is_evaluated: bool,
    has_errors: bool,
    optimizes: bool,
}

/// What the tree does not keep of the current external declaration. A location tells a node from a freed one.
#[derive(Default)]
pub(crate) struct LintNotes {
    /// The enumeration of each constant that an enumerator gave.
    enumerations: FxHashMap<(ExprId, Location), Type>,
    /// The latest `sizeof` of an expression, and that operand.
    last_sizeof: Option<(ExprId, ExprId)>,
    /// The empty statements that have the `fallthrough` attribute, in order.
    fallthroughs: Vec<StmtId>,
    /// How many assignments, `++` and `--` the current full expression has.
    changes: usize,
    unused_typedefs: FxHashSet<Type>,
}

impl LintNotes {
    pub fn note_enumerator(&mut self, constant: ExprId, location: Location, enumeration: Type) {
        self.enumerations.insert((constant, location), enumeration);
    }

    /// A cast says that the constant is meant as another type.
    pub fn note_cast(&mut self, constant: ExprId, location: Location) {
        self.enumerations.remove(&(constant, location));
    }

    pub fn note_sizeof(&mut self, size: ExprId, operand: Option<ExprId>) {
        self.last_sizeof = operand.map(|operand| (size, operand));
    }

    pub fn note_fallthrough(&mut self, statement: Option<StmtId>) {
        self.fallthroughs.extend(statement);
    }

    #[inline]
    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    pub fn note_typedef(&mut self, typedef: Type) {
        self.unused_typedefs.insert(typedef);
    }

    #[inline]
    pub fn note_use_of_typedef(&mut self, typedef: Type) {
        if !self.unused_typedefs.is_empty() {
            self.unused_typedefs.remove(&typedef);
        }
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn lint(&mut self) -> Linter<'_> {
        Linter {
            next: self.token(),
            previous_location: self.previous_location(),
            is_evaluated: self.surroundings.is_evaluated(),
            has_errors: self.has_errors(),
            optimizes: self.options.optimize,
            unit: &mut self.unit,
            context: self.pp.context,
            notes: &mut self.lint_notes,
            scopes: &self.scopes,
            function: &self.function,
            pragmas: &self.pragmas,
            excused_types: &self.reports.excused_types,
        }
    }
}

impl Linter<'_> {
    /// Looks through a body whose statements start at `first_statement`.
    pub(crate) fn check_function(&mut self, id: GlobalId, block: StmtId, first_statement: usize) {
        // GCC looks for these only in the functions that it emits.
        if !self.unit[id].flags.intersects(DeclFlags::INLINE | DeclFlags::MAYBE_UNUSED) {
            self.check_certain_faults(block);
        }
        self.check_fallthroughs(block, first_statement);
    }

    fn context(&mut self) -> &mut Context {
        self.context
    }

    #[inline(never)]
    fn is_enabled(&self, warning: &Warning, location: Location) -> bool {
        self.context.is_enabled(warning, location)
    }

    fn has_optional_warnings(&self) -> bool {
        self.context.diagnostics.has_optional_warnings()
    }

    fn types(&self) -> &Types {
        &self.unit.types
    }

    fn type_of(&self, expr: ExprId) -> Type {
        self.unit[expr].ty
    }

    fn location_of(&self, expr: ExprId) -> Location {
        self.unit[expr].location
    }

    fn quote(&self, name: impl Into<Option<Name>>) -> String {
        report::quote(&self.context.names, name.into())
    }

    fn show(&self, ty: Type) -> String {
        report::show(&self.context.names, self.types(), ty)
    }
}
