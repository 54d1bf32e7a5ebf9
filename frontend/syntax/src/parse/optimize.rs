//! The `optimize` attribute and pragma. Their items become command-line options, which the driver gives a meaning.

use crate::parser::Parser;
use crate::tree::{DeclFlags, GlobalId};

pub(super) const NO_OPTIMIZATION: &str = "-O0";

/// Adds the items of a list such as `"O2,no-inline"`.
pub(super) fn add_options(options: &mut Vec<String>, list: &str) {
    for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let prefix = match item.as_bytes() {
            [b'-', ..] => "",
            [b'O', ..] => "-",
            [b'0'..=b'9', ..] | b"s" => "-O",
            _ => "-f",
        };
        let option = format!("{prefix}{item}");
        // Only the last of two counts, and a file that repeats a pragma should not make the list grow.
        options.retain(|earlier| *earlier != option);
        options.push(option);
    }
}

impl Parser<'_, '_> {
    /// Gives a function the options of the pragmas in force, and then those of its declaration. A declaration that
    /// has neither leaves it those of an earlier one.
    pub(crate) fn choose_function_options(&mut self, id: GlobalId, declared: &[String]) {
        let mut options = self.pragmas.optimize_options();
        options.extend_from_slice(declared);
        if !options.is_empty() {
            self.unit[id].attributes.get_or_insert_default().optimize = options;
        }
    }

    /// `-frounding-math`, the one option of a function that constant folding has to know.
    pub(crate) fn rounds_at_run_time(&self) -> bool {
        let own = self.function.id.map_or(&[][..], |id| self.unit[id].optimize_options());
        self.options.rounding_math || own.iter().any(|option| option == "-frounding-math")
    }

    /// A function that is always inlined is optimized as its callers are.
    pub(crate) fn settle_function_options(&mut self, id: GlobalId) {
        let global = &mut self.unit[id];
        if let Some(attributes) = global.attributes.as_mut().filter(|_| global.flags.contains(DeclFlags::ALWAYS_INLINE))
        {
            attributes.optimize.retain(|option| option != NO_OPTIMIZATION);
        }
    }
}
