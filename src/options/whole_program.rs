//! `-flto`, and the options that an object keeps for the link.

use super::spec::{Effect, Spec};
use super::{Options, table};
use anyhow::{Result, ensure};

/// Of the options about passes, these are part of what a file asks for. The others are about one run of Gantry.
const RECORDED_PASS_OPTIONS: [&str; 4] = ["--passes=", "-fplugin-arg-", "-Rpass", "--verify-each"];

#[derive(Clone, Default)]
pub struct Lto {
    pub is_on: bool,
    /// `-fno-lto`. Without either option, the link uses the modules that it finds.
    pub is_refused: bool,
    /// `-f[no-]fat-lto-objects`.
    pub is_fat: Option<bool>,
    /// The options so far that bear on the code after the link's passes.
    pub recorded: Vec<String>,
}

impl Options {
    /// An object may hold anything, so only what [`is_recorded`] allows is taken.
    pub fn from_record(words: &[String]) -> Result<Options> {
        let mut options = Options::default();
        options.add(words)?;
        ensure!(options.lto.recorded == words, "it has an option that is not for the link");
        Ok(options)
    }
}

pub(super) fn is_recorded(spec: &Spec) -> bool {
    let is_for_assembler = ["-Wa,", "-Xassembler"].iter().any(|name| spec.patterns.starts_with(name));
    let is_listed = RECORDED_PASS_OPTIONS.iter().any(|name| spec.patterns.starts_with(name));
    let has_effect = !matches!(spec.effect, Effect::Harmless | Effect::NotForC);
    has_effect && !is_for_assembler && (is_listed || table::code_specs().any(|other| other.patterns == spec.patterns))
}
