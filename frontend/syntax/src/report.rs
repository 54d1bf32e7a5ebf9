//! Reporting diagnostics.

use crate::parse::AttributeSet;
use crate::parser::Parser;
use crate::tree::{DeclFlags, GlobalId};
use crate::types::{Type, Types};
use crate::warnings::PEDANTIC;
use gantry_preprocess::Edition;
use gantry_source::{Context, Diagnostic, Location, Name, Names, Warning};
use rustc_hash::{FxHashMap, FxHashSet};

/// Reports an error with a formatted message.
macro_rules! error {
    ($parser:expr, $location:expr, $($message:tt)*) => {{
        let (location, message) = ($location, format!($($message)*));
        $parser.report_error(location, message)
    }};
}

/// Reports an error, and gives the expression that stands for the faulty one.
macro_rules! invalid {
    ($parser:expr, $location:expr, $($message:tt)*) => {{
        let location = $location;
        error!($parser, location, $($message)*);
        $parser.invalid(location)
    }};
}

/// Reports a warning from [`crate::warnings`]. The message is only built if it will be shown.
macro_rules! warning {
    ($parser:expr, $warning:ident, $location:expr, $($message:tt)*) => {{
        let location = $location;
        if $parser.is_enabled(&$crate::warnings::$warning, location) {
            let message = format!($($message)*);
            $parser.context().warn(&$crate::warnings::$warning, location, message);
        }
    }};
}

/// Searching for a near name takes time in proportion to the unit, so a flood of errors goes without.
const SUGGESTED_ERRORS: usize = 200;

#[derive(Default)]
pub(crate) struct Reports {
    has_errors: bool,
    /// The typedefs that are `deprecated` or `unavailable`.
    discouraged_types: FxHashMap<Type, AttributeSet>,
    /// The typedefs that are `unused`, which excuses their variables too.
    pub excused_types: FxHashSet<Type>,
    /// Warnings that hold only if their function is emitted.
    postponed: Vec<(GlobalId, Diagnostic)>,
}

impl Reports {
    pub fn discourage(&mut self, typedef: Type, attributes: &AttributeSet) {
        self.discouraged_types.insert(typedef, attributes.clone());
    }

    #[inline]
    pub fn discouragement(&self, typedef: Type) -> Option<&AttributeSet> {
        if self.discouraged_types.is_empty() { None } else { self.discouraged_types.get(&typedef) }
    }
}

/// A name in quotes, or a word for something that has none.
pub(crate) fn quote(names: &Names, name: Option<Name>) -> String {
    format!("'{}'", name.map_or("<anonymous>", |name| names.text(name)))
}

/// A type in quotes, followed by what it stands for if it has typedef names.
pub(crate) fn show(names: &Names, types: &Types, ty: Type) -> String {
    let written = types.display(ty, names);
    let meant = types.display(types.canonical(ty), names);
    if written == meant || meant.contains("<anonymous>") {
        return format!("'{written}'");
    }
    format!("'{written}' (aka '{meant}')")
}

impl Parser<'_, '_> {
    pub(crate) fn context(&mut self) -> &mut Context {
        self.pp.context
    }

    /// Whether code may have been skipped or misread, so that warnings about what is missing would be wrong.
    #[inline]
    pub(crate) fn has_errors(&self) -> bool {
        self.reports.has_errors
    }

    #[cold]
    pub(crate) fn report_error(&mut self, location: Location, message: String) {
        self.reports.has_errors = true;
        self.pp.context.error(location, message);
    }

    /// Reports an error that clashes with something at `earlier`.
    #[cold]
    pub(crate) fn report_clash(&mut self, location: Location, message: String, earlier: Location) {
        self.reports.has_errors = true;
        self.pp.context.report(Diagnostic::error(location, message).with_note(earlier, "the earlier one is here"));
    }

    /// Reports a warning of a kind that GCC gives only for the code that it emits.
    pub(crate) fn warn_if_emitted(&mut self, warning: Diagnostic) {
        let may_be_dropped =
            |&id: &GlobalId| self.unit[id].flags.intersects(DeclFlags::INLINE | DeclFlags::MAYBE_UNUSED);
        match self.function.id.filter(may_be_dropped) {
            Some(id) => self.reports.postponed.push((id, warning)),
            None => self.pp.context.report(warning),
        }
    }

    pub(crate) fn report_postponed_warnings(&mut self) {
        for (id, warning) in std::mem::take(&mut self.reports.postponed) {
            if self.unit[id].flags.contains(DeclFlags::NEEDED) {
                self.pp.context.report(warning);
            }
        }
    }

    #[inline(never)]
    pub(crate) fn is_enabled(&self, warning: &Warning, location: Location) -> bool {
        self.pp.context.is_enabled(warning, location)
    }

    /// False if no warning that is off by default can be on, so that the checks for those may be skipped.
    #[inline]
    pub(crate) fn has_optional_warnings(&self) -> bool {
        self.pp.context.diagnostics.has_optional_warnings()
    }

    /// Says under `-pedantic` that ISO C lacks `feature`.
    #[cold]
    pub(crate) fn extension(&mut self, location: Location, feature: &str) {
        if !self.surroundings.is_extension() && self.is_enabled(&PEDANTIC, location) {
            self.pp.context.warn(&PEDANTIC, location, format!("ISO C does not allow {feature}"));
        }
    }

    /// Says under `-pedantic` that `feature` came with a later edition than the chosen one.
    #[inline]
    pub(crate) fn since(&mut self, edition: Edition, location: Location, feature: &str) {
        if self.options.standard.edition < edition && !self.surroundings.is_extension() {
            warning!(self, PEDANTIC, location, "ISO C does not allow {feature} before {edition:?}");
        }
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        self.pp.context.names.text(name)
    }

    pub(crate) fn quote(&self, name: impl Into<Option<Name>>) -> String {
        quote(&self.pp.context.names, name.into())
    }

    pub(crate) fn show(&self, ty: Type) -> String {
        show(&self.pp.context.names, self.types(), ty)
    }

    /// `; did you mean 'x'?` for the candidate nearest to `name`, or nothing if none is near.
    pub(crate) fn suggestion<'c>(&self, name: Name, candidates: impl Iterator<Item = &'c str>) -> String {
        let wrong = self.text(name);
        if self.pp.context.diagnostics.error_count() >= SUGGESTED_ERRORS || wrong.len() > 200 {
            return String::new();
        }
        let limit = (wrong.len() + 1) / 3;
        let distance =
            |text: &str| if text.eq_ignore_ascii_case(wrong) { 0 } else { strsim::osa_distance(wrong, text) };
        candidates
            .filter(|text| *text != wrong && text.len().abs_diff(wrong.len()) <= limit)
            .filter(|text| !text.starts_with("__") || wrong.starts_with('_'))
            .map(|text| (distance(text), text))
            .filter(|&(distance, text)| distance <= limit && (distance == 0 || text.len() > 2))
            .min_by_key(|&(distance, _)| distance)
            .map_or_else(String::new, |(_, text)| format!("; did you mean '{text}'?"))
    }
}
