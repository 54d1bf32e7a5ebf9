//! The macros of the CPU features, which follow `#pragma GCC target` so that code can test what it has asked for.

use crate::lexer::Lexer;
use crate::macros::{Form, Macro};
use crate::{Preprocessor, Token};
use gantry_source::Location;
use gantry_targets::CpuFeatures;

pub(crate) struct TargetState {
    current: CpuFeatures,
    /// What each `push_options` found.
    saved: Vec<CpuFeatures>,
}

impl TargetState {
    pub fn new(current: CpuFeatures) -> TargetState {
        TargetState { current, saved: Vec::new() }
    }
}

impl Preprocessor<'_> {
    /// `action` is the word after `GCC`. The parser obeys the pragma too, and reports its faults.
    pub(crate) fn follow_target_pragma(&mut self, action: &str, tokens: &[Token], location: Location) {
        let mut features = self.target_state.current;
        match action {
            "push_options" => self.target_state.saved.push(features),
            "pop_options" => features = self.target_state.saved.pop().unwrap_or(features),
            "reset_options" => features = self.options.predefined.cpu_features,
            "target" if !self.target.baseline_features.is_empty() => {
                let lists: Vec<String> = tokens.iter().filter_map(|&token| self.string_value(token)).collect();
                for switch in lists.iter().flat_map(|list| list.split(',')).map(str::trim) {
                    match switch.strip_prefix("arch=") {
                        Some(processor) => features = CpuFeatures::of_processor(processor).unwrap_or(features),
                        None => features.apply(switch).unwrap_or_default(),
                    }
                }
            }
            _ => {}
        }
        let before = std::mem::replace(&mut self.target_state.current, features);
        if before == features || self.options.predefined.only_standard {
            return;
        }
        for lost in before.iter().filter(|feature| !features.has(feature.name)) {
            let name = self.context.names.intern(&lost.macro_name());
            self.macros.state_mut(name).definition = None;
        }
        for gained in features.iter().filter(|feature| !before.has(feature.name)) {
            self.define_as_one(&gained.macro_name(), location);
        }
    }

    fn define_as_one(&mut self, name: &str, location: Location) {
        let name = self.context.names.intern(name);
        let outer = std::mem::replace(&mut self.lexer, Lexer::detached(b" 1", location, self.dialect));
        if let Some(index) = self.read_definition(name) {
            self.macros.define(Macro { name, location, form: Form::Read(index) });
        }
        self.lexer = outer;
    }
}
