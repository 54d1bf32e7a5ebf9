//! What is known about a function beyond its CLIF. The default of every fact claims nothing.

use crate::SymbolId;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::ir::{Inst, StackSlot};
use cranelift_codegen::packed_option::PackedOption;
pub use gantry_plugin_abi::{AccessType, InstFlags, RestrictScope};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub insts: SecondaryMap<Inst, InstFacts>,
    pub slots: SecondaryMap<StackSlot, SlotFacts>,
    pub inline_sites: PrimaryMap<InlineSiteId, InlineSite>,
    /// Bit `n` is set if parameter `n` of the signature is a `restrict` pointer.
    pub restrict_parameters: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstFacts {
    pub position: Position,
    pub flags: InstFlags,
    /// For `brif`, the chance in percent, from 1 to 99, that the first destination is taken; 0 if unknown.
    pub probability: u8,
    pub access: AccessType,
    pub restrict: RestrictScope,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlotFacts {
    /// The name of the variable that lives in the slot; empty for a temporary.
    pub variable: String,
    pub position: Position,
}

/// A place in the source, outside any macro. Line 0 means that it is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub inlined_at: PackedOption<InlineSiteId>,
}

impl Position {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlineSiteId(u32);
entity_impl!(InlineSiteId, "site");

/// A call that was inlined. `call.inlined_at` continues the chain, always to an earlier site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineSite {
    pub callee: SymbolId,
    pub call: Position,
}
