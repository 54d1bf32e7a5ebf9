//! Remarks, counters and errors.

use crate::boundary::c_string;
use crate::{Function, Inst, Position, RemarkKind};
use std::ffi::CStr;
use std::fmt::Display;

/// Whether anyone will see the running pass's remarks of this kind.
pub fn wants_remark(kind: RemarkKind) -> bool {
    host!(wants_remark(kind))
}

/// Makes a remark at a place in the source. The message is formatted only if someone will see it.
pub fn remark(kind: RemarkKind, position: Position, message: impl Display) {
    if wants_remark(kind) {
        let message = c_string(&message.to_string());
        host!(remark(kind, position, message.as_ptr()));
    }
}

/// Adds to one of the running pass's counters, which `--stats` writes: `count(c"hoisted", 1)`.
#[inline]
pub fn count(name: &CStr, amount: usize) {
    host!(count(name.as_ptr(), amount as i64));
}

/// Stops the compiler with an error that names the plugin, the pass and the function.
pub fn fail(message: impl Display) -> ! {
    let message = c_string(&message.to_string());
    host!(fail(message.as_ptr()));
    std::process::abort()
}

/// Remarks.
impl Function {
    /// Says what was done at an instruction, for `-Rpass`. The instruction may have been removed.
    pub fn remark(&self, at: Inst, message: impl Display) {
        remark(RemarkKind::Passed, self.facts(at).position, message);
    }

    /// Says what was not done at an instruction and why, for `-Rpass-missed`.
    pub fn missed(&self, at: Inst, message: impl Display) {
        remark(RemarkKind::Missed, self.facts(at).position, message);
    }
}
