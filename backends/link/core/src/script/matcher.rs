//! Finding what a list of symbol patterns says of a name.

use super::{SymbolPattern, VersionNode};
use crate::messages::demangle;
use rustc_hash::FxHashMap;

/// Patterns, each with what it means. An exact name beats a wildcard, and any wildcard beats `*`.
pub struct Matcher<'a, T> {
    exact: FxHashMap<(&'a [u8], bool), T>,
    wildcards: Vec<(SymbolPattern<'a>, T)>,
    needs_demangling: bool,
}

impl<'a, T: Copy> Matcher<'a, T> {
    /// Among equals, the earlier pattern wins.
    pub fn new(patterns: impl IntoIterator<Item = (SymbolPattern<'a>, T)>) -> Matcher<'a, T> {
        let mut matcher = Matcher { exact: FxHashMap::default(), wildcards: Vec::new(), needs_demangling: false };
        for (entry, meaning) in patterns {
            matcher.needs_demangling |= entry.is_demangled;
            if entry.pattern.is_literal() {
                matcher.exact.entry((entry.pattern.text.as_bytes(), entry.is_demangled)).or_insert(meaning);
            } else {
                matcher.wildcards.push((entry, meaning));
            }
        }
        matcher.wildcards.sort_by_key(|(entry, _)| entry.pattern.matches_all());
        matcher
    }

    pub fn find(&self, name: &[u8]) -> Option<T> {
        let demangled = if self.needs_demangling { demangle(name) } else { None };
        let spelling = |is_demangled: bool| demangled.as_ref().filter(|_| is_demangled).map_or(name, String::as_bytes);
        let exact = [false, true]
            .into_iter()
            .find_map(|is_demangled| self.exact.get(&(spelling(is_demangled), is_demangled)).copied());
        let mut wildcards =
            self.wildcards.iter().filter(|(entry, _)| entry.pattern.matches(spelling(entry.is_demangled)));
        exact.or_else(|| Some(wildcards.next()?.1))
    }
}

/// A pattern's meaning is the version's name, or `None` to make the symbol local.
pub type VersionMatcher<'a> = Matcher<'a, Option<Option<&'a str>>>;

/// As in GNU ld, the first node that has a name gets it; but of wildcards, the last global one does.
pub fn version_matcher<'a>(nodes: &[VersionNode<'a>]) -> VersionMatcher<'a> {
    let mut patterns = Vec::new();
    for node in nodes {
        patterns.extend(node.globals.iter().map(|entry| (*entry, Some(node.name))));
        patterns.extend(node.locals.iter().map(|entry| (*entry, None)));
    }
    let (exact, mut wildcards): (Vec<_>, Vec<_>) =
        patterns.into_iter().partition(|(entry, _)| entry.pattern.is_literal());
    wildcards.reverse();
    wildcards.sort_by_key(|(_, meaning)| meaning.is_none());
    Matcher::new(exact.into_iter().chain(wildcards))
}
