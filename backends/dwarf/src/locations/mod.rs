//! Where the variables of optimized code are.
//!
//! The IR says which term each variable is at each instruction. A [`Plan`] lists the SSA values that those terms need.
//! The back end finds out where they are, and tells a [`Tracer`] as it writes the code. That makes the location lists.

mod expression;
mod lists;
mod plan;
mod tracer;

pub use lists::Lists;
pub(crate) use lists::add_header;
pub use plan::Plan;
pub use tracer::Tracer;

use gantry_ir::{Position, SymbolId};
use gantry_machine::Expr;
use smallvec::SmallVec;
use std::sync::Arc;

/// Where an SSA value is. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u16),
    /// One that an expression cannot compute with.
    Vector(u16),
    Memory {
        register: u16,
        offset: i32,
    },
    /// The value is this address itself.
    Address {
        register: u16,
        offset: i32,
    },
}

/// A DWARF expression.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Expression {
    pub bytes: SmallVec<[u8; 16]>,
    /// The address that goes after so many of the bytes.
    pub address: Option<(usize, Expr)>,
}

/// What a [`Tracer`] leaves for `.debug_info`. The labels are those of the function's fragment.
#[derive(Default)]
pub struct Traced {
    /// The variables that need more than their slots, each with its list if it is ever anywhere.
    pub(crate) lists: Vec<(Arc<str>, Position, Option<Expr>)>,
    pub(crate) calls: Vec<Call>,
    pub(crate) has_all_calls: bool,
}

/// From a call's arguments a debugger works out what the callee's parameters were when it was entered.
pub(crate) struct Call {
    pub return_address: Expr,
    pub is_tail: bool,
    pub callee: Option<SymbolId>,
    pub target: Option<Expression>,
    /// By register.
    pub arguments: SmallVec<[(u16, Expression); 2]>,
}
