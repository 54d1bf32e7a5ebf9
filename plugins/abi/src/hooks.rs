//! Decisions that a pass leaves open to other plugins.

use crate::{Function, Inst, List, PassFlags};
use std::ffi::{c_char, c_void};

/// Answers one decision.
pub type Decide =
    Option<unsafe extern "C" fn(function: *const Function, decision: *const Decision, data: *mut c_void) -> i64>;

records! {
    /// Since 1.3. Something that a heuristic took into account.
    Feature {
        /// Its name.
        name: *const c_char,
        /// A number, or 0 or 1 for a truth.
        value: i64,
    }

    /// Since 1.3. A choice between transformations that are all correct.
    Decision {
        /// What it is about: the call, or the branch that ends the loop.
        inst: Inst,
        /// What the pass knows.
        features: List<Feature>,
        /// The answer so far: the pass's own, or that of the hook that was loaded before.
        answer: i64,
        /// An answer is from 0, which leaves the code alone, to this.
        most: i64,
    }

    /// Since 1.3. A hook, which answers the decisions of another pass. It may read and remark, and not edit.
    HookInfo {
        /// The pass, which must have the flag `ASKS_HOOKS`.
        pass: *const c_char,
        /// One line for `gantry plugin list`.
        description: *const c_char,
        /// `PARALLEL` lets it be asked on several threads at once. Otherwise it is asked in a fixed order.
        flags: PassFlags,
        /// Given to `decide`.
        data: *mut c_void,
        /// Gives the answer.
        decide: Decide,
    }
}
