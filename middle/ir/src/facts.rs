//! What is known about a function beyond its CLIF. The default of every fact claims nothing.
//!
//! The records are those of the plugin interface, so that passes read them as they are.

use crate::bindings::Bindings;
use crate::counts::Counts;
use crate::notes::FunctionNotes;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Inst, StackSlot};
pub use gantry_plugin_abi::{
    AccessType, Facts as InstFacts, File, InlineSite, InlineSiteData, InstFlags, Position, RestrictScope,
};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub insts: SecondaryMap<Inst, InstFacts>,
    pub slots: SecondaryMap<StackSlot, SlotFacts>,
    /// Indexed by [`InlineSite`].
    pub inline_sites: Vec<InlineSiteData>,
    /// Bit `n` is set if parameter `n` of the signature is a `restrict` pointer.
    pub restrict_parameters: u64,
    pub counts: Counts<Inst>,
    pub notes: FunctionNotes<Inst, StackSlot>,
    /// What the variables of the source hold, if that is asked.
    pub bindings: Option<Box<Bindings>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlotFacts {
    /// The name of the variable that lives in the slot; empty for a temporary.
    pub variable: String,
    pub position: Position,
}
