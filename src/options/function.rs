//! The options of an `optimize` attribute or pragma, which mean what they would at the end of the command line.

use super::parse::find;
use super::spec::Effect;
use super::{Options, table};
use anyhow::{Result, bail};

/// GCC lets these differ between functions, and a program's meaning depends on them.
const ONLY_FOR_FILES: [&str; 8] = [
    "cf-protection",
    "exceptions",
    "pack-struct",
    "plt",
    "short-enums",
    "single-precision-constant",
    "toplevel-reorder",
    "zero-call-used-regs",
];

impl Options {
    /// False if the option is not for a function, so that GCC too would ignore it with a warning.
    pub fn add_for_function(&mut self, option: &str) -> Result<bool> {
        let Some((spec, _)) = find(option.as_ref()) else { return Ok(false) };
        let is_for_function = table::function_specs().any(|other| other.patterns == spec.patterns);
        if is_for_function || matches!(spec.effect, Effect::Harmless | Effect::Refused) {
            return self.add(&[option]).map(|()| true);
        }
        let name = option.trim_start_matches("-f").trim_start_matches("no-");
        if ONLY_FOR_FILES.iter().any(|known| name.starts_with(known)) {
            bail!("option '{option}': it is supported only on the command line");
        }
        // These move code and do not change it, so nothing is lost if the whole file's choice holds.
        Ok(name.starts_with("reorder-"))
    }
}
