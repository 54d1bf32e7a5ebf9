//! The constraints and the meaning of what `parse` reads.
//!
//! A faulty construct is reported once and becomes an invalid node or type, which everything else accepts in
//! silence.

mod assign;
mod binary;
mod call;
mod cast;
mod compare;
mod control;
mod convert;
mod declare;
mod derive;
mod discard;
mod initialize;
mod linkage;
mod nested;
mod outer_labels;
mod record;
mod sanitize;
mod unary;
mod unit;
mod variable_record;

pub(crate) use assign::Purpose;
pub(crate) use binary::Operator;
pub(crate) use control::{Barrier, FunctionState, Jump};
pub(crate) use initialize::{Builder, Range, Slot};
pub(crate) use nested::NestedFunctions;
