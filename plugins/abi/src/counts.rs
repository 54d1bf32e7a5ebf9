//! How often code runs: what a profile measured, and the frequencies that follow from it or are estimated.

use crate::List;

records! {
    /// Since 1.3. What a profile says of a whole function.
    FunctionCounts: Default, PartialEq, Eq {
        /// How often it was called.
        entry: u64,
        /// The least count that is hot in the whole program. 0 if the function has no profile.
        hot: u64,
        /// Names it as the target of indirect calls, in every module; 0 if nothing does.
        id: u64,
    }

    /// Since 1.3. Where an indirect call went.
    CallTarget: Default, PartialEq, Eq {
        /// The `id` of the function; 0 stands for all that are not listed.
        id: u64,
        /// How often.
        count: u64,
    }

    /// Since 1.3. How often each block and each edge runs for one call of the function.
    FrequencyTable {
        /// Indexed by block.
        blocks: List<f64>,
        /// Indexed by edge.
        edges: List<f64>,
        /// Indexed by edge: the chance, from 0 to 1, that its branch takes it.
        chances: List<f64>,
    }
}
