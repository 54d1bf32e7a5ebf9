//! What the SDK's analyses give to plugins in C.

use crate::{Edge, Value};

codes! {
    /// Since 1.3. Whether something holds.
    Truth: u8, "TRUTH_" {
        Unknown = 0, Never = 1, Always = 2,
    }
}

records! {
    /// Since 1.3. The values that an integer of at most 64 bits may have. Both pairs of bounds hold.
    RangeData {
        /// The least as a signed number.
        signed_least: i64,
        /// The most as a signed number.
        signed_most: i64,
        /// The least as an unsigned number.
        unsigned_least: u64,
        /// The most as an unsigned number.
        unsigned_most: u64,
    }

    /// Since 1.3. A loop's number of iterations, computed ahead of it.
    BuiltTrips: Default {
        /// How often the test at its end holds at least, as 64 bits; none if that cannot be computed.
        repeats: Value,
        /// Whether the test then fails, and has not been stepped over.
        is_exact: Value,
        /// The loop's only back edge.
        back: Edge,
        /// Whether the loop has no other exit. If it has, the count is only a limit.
        is_only_exit: bool,
    }
}
