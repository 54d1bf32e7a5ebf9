//! Statements. The `otherwise` of an `If` may chain to any depth, so walk `else if` with a loop.

use super::{AsmId, ExprId, LabelId, List, LocalId, StmtId, SwitchId};
use gantry_source::{Location, Name};

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub location: Location,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    /// A value that is discarded.
    Expr(ExprId),
    /// Control reaches a local's declaration: allocate it if it has variable length, run its initializer, and
    /// from here to the end of its block it is a guard if [`super::Local::is_guard`]. Always directly in a `Block`.
    Declare(LocalId),
    /// `locals` are all that live until `end`: those declared here, compound literals and hidden temporaries.
    Block {
        body: List<StmtId>,
        locals: List<LocalId>,
        end: Location,
    },
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    /// `while` and `for`. A `for` with a first clause is a `Block` of that clause and this.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    Switch {
        value: ExprId,
        cases: SwitchId,
        body: StmtId,
    },
    /// Marks a point: a named label, a `case` or a `default`. What it labels is the next statement of its block.
    Label(LabelId),
    Goto(LabelId),
    /// `goto *pointer`, to one of [`super::Body::address_taken_labels`].
    ComputedGoto(ExprId),
    Break,
    Continue,
    /// The value has the function's result type, which may be `void`. Old C can omit it in any function.
    Return(Option<ExprId>),
    Asm(AsmId),
}

#[derive(Clone, Debug)]
pub struct Label {
    pub kind: LabelKind,
    pub name: Option<Name>,
    pub location: Location,
    /// The innermost guard in scope at the label.
    pub guard: Option<LocalId>,
    /// Whether a `goto` may reach it from outside the scope of that guard.
    pub is_side_entrance: bool,
    /// Its index in [`super::Body::address_taken_labels`], if `&&` is applied to it.
    pub address_index: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelKind {
    Named,
    /// Or `default`.
    Case,
    /// Where `__leave` goes.
    EndOfTry,
}

#[derive(Clone, Debug, Default)]
pub struct Switch {
    /// Sorted in the order of the promoted value's type, with no overlap. Consecutive `case`s share a label.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
}

/// `case low ... high`, with both ends included and extended to 128 bits as the value's type says.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: u128,
    pub high: u128,
    pub label: LabelId,
    pub location: Location,
}

#[derive(Clone, Debug, Default)]
pub struct Asm {
    /// As written.
    pub template: String,
    /// Whether it has no colon, so that `%` means nothing in it.
    pub is_basic: bool,
    /// Said so, or implied by having no outputs or by `goto`.
    pub is_volatile: bool,
    /// Each is a place.
    pub outputs: Vec<AsmOperand>,
    /// A place if the constraint allows only memory and the operand is an lvalue; else a value.
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<LabelId>,
    /// If it stands for a builtin that needs a CPU feature, that builtin and the feature.
    pub needs: Option<(gantry_source::Name, String)>,
}

#[derive(Clone, Debug)]
pub struct AsmOperand {
    pub name: Option<Name>,
    /// As written, with any `=`, `+` and `&`.
    pub constraint: String,
    /// Whether every alternative of the constraint is memory.
    pub is_memory: bool,
    pub expr: ExprId,
}
