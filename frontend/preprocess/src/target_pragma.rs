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
            "target" => {
                let lists: Vec<String> = tokens.iter().filter_map(|&token| self.string_value(token)).collect();
                let items = lists.iter().flat_map(|list| list.split(',')).map(|item| item.trim().to_owned());
                features = features.with_target(&items.collect::<Vec<_>>()).unwrap_or(features);
            }
            _ => {}
        }
        let before = std::mem::replace(&mut self.target_state.current, features);
        if before == features || self.options.predefined.only_standard {
            return;
        }
        let (old, new) = (before.macros(), features.macros());
        for lost in old.iter().filter(|&definition| !new.contains(definition)) {
            let name = self.context.names.intern(name_and_value(lost).0);
            self.macros.state_mut(name).definition = None;
        }
        for gained in new.iter().filter(|&definition| !old.contains(definition)) {
            self.define_for_feature(gained, location);
        }
    }

    fn define_for_feature(&mut self, definition: &str, location: Location) {
        let (name, value) = name_and_value(definition);
        let name = self.context.names.intern(name);
        let outer = std::mem::replace(&mut self.lexer, Lexer::detached(value.as_bytes(), location, self.dialect));
        if let Some(index) = self.read_definition(name) {
            self.macros.define(Macro { name, location, form: Form::Read(index) });
        }
        self.lexer = outer;
    }
}

/// Splits what `-D` would take. The value starts with a blank, as it does after a directive's name.
fn name_and_value(definition: &str) -> (&str, String) {
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    (name, format!(" {value}"))
}
