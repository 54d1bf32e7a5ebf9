//! Warnings about valid code that is likely a mistake, all off by default.
//!
//! A warning that GCC does not give would break a build with `-Werror`, so each check keeps to the cases that are
//! plain, and most keep out of macros. Callers ask `has_optional_warnings` first.

mod certain;
mod fallthrough;
mod indentation;
mod operands;
mod sequence;

use crate::parser::Parser;
use crate::tree::{DeclFlags, ExprId, ExprKind, GlobalId, StmtId};
use crate::types::Type;
use gantry_source::{Location, Name};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the tree does not keep of the current external declaration. A location tells a node from a freed one.
#[derive(Default)]
pub(crate) struct LintNotes {
    /// The enumeration of each constant that an enumerator gave.
    pub enumerations: FxHashMap<(ExprId, Location), Type>,
    /// The latest `sizeof` of an expression, and that operand.
    pub last_sizeof: Option<(ExprId, ExprId)>,
    /// The empty statements that have the `fallthrough` attribute, in order.
    pub fallthroughs: Vec<StmtId>,
    /// How many assignments, `++` and `--` the current full expression has.
    pub changes: usize,
    pub unused_typedefs: FxHashSet<Type>,
}

impl Parser<'_, '_> {
    /// Looks through a body whose statements start at `first_statement`.
    pub(crate) fn lint_function(&mut self, id: GlobalId, block: StmtId, first_statement: usize) {
        // GCC looks for these only in the functions that it emits.
        if !self.unit[id].flags.intersects(DeclFlags::INLINE | DeclFlags::MAYBE_UNUSED) {
            self.check_certain_faults(block);
        }
        self.check_fallthroughs(block, first_statement);
    }

    /// The name of the variable or function that a place is.
    fn name_of_place(&self, place: ExprId) -> Option<Name> {
        match self.unit[place].kind {
            ExprKind::Local(id) => self.unit[id].name,
            ExprKind::Global(id) => self.unit[id].name,
            _ => None,
        }
    }
}
