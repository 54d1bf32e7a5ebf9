//! Further names for symbols, and the names of machine instructions.

use crate::boundary::{c_string, host_str};
use crate::{Intrinsic, Module, Symbol};

impl Module {
    /// Adds a private name for this module's definition of a symbol, which stays that even if the linker or the loader
    /// gives the symbol's own name to another. It gets a number after it if it is taken.
    pub fn add_alias(&mut self, name: &str, target: Symbol) -> Symbol {
        host!(add_alias(c_string(name).as_ptr(), target))
    }
}

/// A machine instruction's mnemonic and modifiers, as in `vpmaskmovd.load`; empty for any other intrinsic.
pub fn instruction_name(intrinsic: Intrinsic) -> &'static str {
    host_str(host!(instruction_name(intrinsic)))
}
