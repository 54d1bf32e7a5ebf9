//! Keeps from a plugin the code that its version of the interface would misread.
//!
//! Before 1.2, the C header takes a wide vector for 8 bytes and the SDK for none, a constant has one part, and only a
//! load or a store is an access to memory. An unknown intrinsic that only computes does no harm: the host gives its effects.

use crate::registry::Plugin;
use gantry_edit::Checked;
use gantry_edit::analysis::is_vector_access;
use gantry_edit::function::Func;

impl Plugin {
    pub fn knows_wide_vectors(&self) -> bool {
        self.minor_version >= 2
    }

    /// Whether its passes may be shown a function.
    pub fn check_readable(&self, func: &Func) -> Checked {
        if self.knows_wide_vectors() {
            return Ok(());
        }
        let params = func.layout().flat_map(|block| func.params(block).iter().copied());
        let results = func.all_insts().flat_map(|inst| func.results(inst));
        let unknown = if params.chain(results).any(|value| func.ty(value).is_wide()) {
            "vectors of 256 or 512 bits"
        } else if func.all_insts().any(|inst| is_vector_access(func.op(inst))) {
            "intrinsics that load or store vectors"
        } else {
            return Ok(());
        };
        Err(format!(
            "it was built for version 1.{} of the plugin interface, which has no {unknown}; rebuild it with this \
             Gantry's header or SDK",
            self.minor_version
        ))
    }
}
