//! Which globals each definition needs.

use crate::tree::GlobalId;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct References {
    /// The globals that evaluated code names, in order.
    named: Vec<GlobalId>,
    of_function: FxHashMap<GlobalId, Range<usize>>,
    aliases: Vec<Alias>,
}

#[derive(Clone, Copy)]
pub(crate) struct ReferenceMark(usize);

/// An `alias` or `ifunc` attribute, whose target may be defined later.
pub(crate) struct Alias {
    pub global: GlobalId,
    pub target: String,
    pub is_indirect: bool,
}

impl References {
    #[inline]
    pub fn mark(&self) -> ReferenceMark {
        ReferenceMark(self.named.len())
    }

    #[inline]
    pub fn add(&mut self, global: GlobalId) {
        self.named.push(global);
    }

    /// For code that turns out never to run.
    #[inline]
    pub fn forget_since(&mut self, mark: ReferenceMark) {
        self.named.truncate(mark.0);
    }

    pub fn finish_function(&mut self, function: GlobalId, start: ReferenceMark) {
        self.of_function.insert(function, start.0..self.named.len());
    }

    pub fn of_function(&self, function: GlobalId) -> &[GlobalId] {
        &self.named[self.of_function[&function].clone()]
    }

    pub fn add_alias(&mut self, alias: Alias) {
        self.aliases.push(alias);
    }

    pub fn is_alias(&self, global: GlobalId) -> bool {
        self.aliases.iter().any(|alias| alias.global == global)
    }

    pub fn take_aliases(&mut self) -> Vec<Alias> {
        std::mem::take(&mut self.aliases)
    }
}
