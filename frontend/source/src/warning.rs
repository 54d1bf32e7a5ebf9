//! Named warnings, and the options and pragmas that control them.

use crate::{Location, Severity, Sources};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A kind of warning. Each crate declares its own as constants:
/// `const UNUSED_VARIABLE: Warning = Warning::off("unused-variable", &["unused", "all"]);`
#[derive(Debug, PartialEq, Eq)]
pub struct Warning {
    /// What follows `-W`. A warning with an empty name has no option of its own.
    pub name: &'static str,
    /// The options that also control it (`all`, `extra`, `pedantic`, `unused`...), the most specific first.
    pub groups: &'static [&'static str],
    pub default: Level,
    /// Whether it is shown in system headers too.
    pub is_loud: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    On,
}

impl Warning {
    /// Always on, with no option of its own.
    pub const PLAIN: Warning = Warning::on("", &[]);
    /// What ISO C requires a diagnostic for: always on, and an error under `-pedantic-errors`.
    pub const REQUIRED: Warning = Warning::on("", &["pedantic"]);
    /// An extension, shown under `-pedantic`.
    pub const PEDANTIC: Warning = Warning::off("pedantic", &[]);

    pub const fn on(name: &'static str, groups: &'static [&'static str]) -> Warning {
        Warning { name, groups, default: Level::On, is_loud: false }
    }

    pub const fn off(name: &'static str, groups: &'static [&'static str]) -> Warning {
        Warning { name, groups, default: Level::Off, is_loud: false }
    }
}

/// `#pragma GCC diagnostic ...`, with the warning's name as it follows `-W`.
#[derive(Clone, Copy, Debug)]
pub enum WarningPragma<'a> {
    Push,
    Pop,
    Ignored(&'a str),
    Warning(&'a str),
    Error(&'a str),
}

#[derive(Clone, Copy, Default)]
struct Setting {
    enabled: Option<bool>,
    as_error: Option<bool>,
    /// The number in `-WNAME=N`.
    level: Option<u8>,
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    by_name: FxHashMap<String, Setting>,
    all_as_errors: bool,
    pub(crate) in_system_headers: bool,
}

impl Settings {
    fn enables_any(&self) -> bool {
        self.by_name.values().any(|setting| setting.enabled == Some(true))
    }

    /// Applies what follows `-W` in an option.
    pub(crate) fn apply(&mut self, flag: &str) {
        let (flag, on) = flag.strip_prefix("no-").map_or((flag, true), |rest| (rest, false));
        match flag.split_once('=') {
            None if flag == "error" => self.all_as_errors = on,
            None if flag == "system-headers" => self.in_system_headers = on,
            Some(("error", name)) if on => self.turn(name, true, true),
            Some(("error", name)) => self.setting(name).as_error = Some(false),
            Some((name, level)) => {
                let setting = self.setting(name);
                (setting.enabled, setting.level) = (Some(on && level != "0"), level.parse().ok());
            }
            None => self.setting(flag).enabled = Some(on),
        }
    }

    fn turn(&mut self, name: &str, enabled: bool, as_error: bool) {
        let setting = self.setting(name);
        let level = name.split_once('=').and_then(|(_, level)| level.parse().ok()).or(setting.level);
        *setting = Setting { enabled: Some(enabled && level != Some(0)), as_error: Some(as_error), level };
    }

    pub(crate) fn level(&self, warning: &Warning) -> Option<u8> {
        self.by_name.get(warning.name)?.level
    }

    fn setting(&mut self, name: &str) -> &mut Setting {
        let without_level = name.split_once('=').map_or(name, |(name, _)| name);
        self.by_name.entry(without_level.to_owned()).or_default()
    }

    pub(crate) fn severity(&self, warning: &Warning) -> Option<Severity> {
        let setting = |name: &&str| self.by_name.get(*name).copied();
        let own = setting(&warning.name).unwrap_or_default();
        let groups = || warning.groups.iter().filter_map(setting);
        // `-Wno-pedantic` withdraws the extensions' warnings, not those that are on without it.
        let enabled_by_group = || {
            let applies = |name: &&&str| warning.default == Level::Off || **name != "pedantic";
            warning.groups.iter().filter(applies).filter_map(setting).find_map(|group| group.enabled)
        };
        if !own.enabled.or_else(enabled_by_group).unwrap_or(warning.default != Level::Off) {
            return None;
        }
        let as_error = own.as_error.or_else(|| groups().find_map(|group| group.as_error)).unwrap_or(self.all_as_errors);
        Some(if as_error { Severity::Error } else { Severity::Warning })
    }
}

/// The settings at each place. They go by location, since a warning may come long after its line was read.
#[derive(Default)]
pub(crate) struct SettingsHistory {
    initial: Arc<Settings>,
    changes: Vec<(Location, Arc<Settings>)>,
    pushed: Vec<Arc<Settings>>,
    /// Whether an option, or a pragma so far, has turned any warning on.
    pub(crate) enables_any: bool,
}

impl SettingsHistory {
    pub(crate) fn new(initial: Settings) -> SettingsHistory {
        SettingsHistory { enables_any: initial.enables_any(), initial: Arc::new(initial), ..SettingsHistory::default() }
    }

    pub(crate) fn at(&self, sources: &Sources, location: Location) -> &Settings {
        let applied = self.changes.partition_point(|&(pragma, _)| !sources.is_before(location, pragma));
        self.changes[..applied].last().map_or(&self.initial, |(_, settings)| settings)
    }

    pub(crate) fn apply(&mut self, location: Location, pragma: WarningPragma) {
        let current = self.changes.last().map_or(&self.initial, |(_, settings)| settings).clone();
        let with = |name, enabled, as_error| {
            let mut settings = Settings::clone(&current);
            settings.turn(name, enabled, as_error);
            Arc::new(settings)
        };
        let next = match pragma {
            WarningPragma::Push => return self.pushed.push(current),
            WarningPragma::Pop => self.pushed.pop().unwrap_or_else(|| self.initial.clone()),
            WarningPragma::Ignored(name) => with(name, false, false),
            WarningPragma::Warning(name) => with(name, true, false),
            WarningPragma::Error(name) => with(name, true, true),
        };
        self.enables_any |= next.enables_any();
        self.changes.push((location, next));
    }
}
