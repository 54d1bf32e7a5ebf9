//! Symbols that no relocation of this link names, but that must be defined: those that options require, and those that
//! the shared libraries will look for when they are loaded.

use crate::model::{Definition, Link, Symbol};
use crate::resolve::Reference;
use anyhow::Result;
use gantry_link_core::messages::{fail_on, first_few, text, undefined};

impl<'a> Link<'a> {
    pub fn check_requirements(&mut self) -> Result<()> {
        let is_defined = |name| self.find(name).is_some_and(|id| self.symbols[id].definition != Definition::Undefined);
        let missing = self.options.symbols.required.iter().filter(|name| !is_defined(*name));
        let lines: Vec<_> = missing.map(|name| undefined(name, "--require-defined")).collect();
        fail_on(&lines)?;
        if self.options.libraries_may_lack_symbols() { Ok(()) } else { self.check_libraries() }
    }

    fn check_libraries(&mut self) -> Result<()> {
        let mut missing = Vec::new();
        for user in self.loaded_libraries() {
            let unserved = user.references().filter(|reference| !reference.is_weak && !self.is_served(reference));
            missing.extend(unserved.map(|reference| (user.origin.file, reference)));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let mut lines =
            first_few(&missing, "undefined references", |(user, reference)| self.describe_unserved(user, reference));
        if self.options.symbols.undefined_only_warns {
            self.journal.warnings.extend(lines);
            return Ok(());
        }
        let causes = self.loaded_libraries().filter_map(|library| library.missing_dependency.as_ref());
        lines.extend(causes.map(|cause| format!("note: {cause}")));
        fail_on(&lines)
    }

    fn is_served(&self, reference: &Reference) -> bool {
        let suits =
            |version: Option<&[u8]>| version.is_none() || reference.version.is_none() || version == reference.version;
        let mut libraries = self.loaded_libraries();
        libraries.any(|library| library.definitions(reference.name).any(|index| suits(library.version_of(index))))
            || self.own_definition(reference).is_some_and(|symbol| symbol.is_exported)
            || self.options.ignores_undefined(reference.name)
    }

    fn own_definition(&self, reference: &Reference) -> Option<&Symbol<'a>> {
        let versioned =
            reference.version.and_then(|version| self.find_defined([reference.name, b"@", version].concat()));
        versioned.or(self.find_defined(reference.name)).map(|id| &self.symbols[id])
    }

    fn describe_unserved(&self, user: &str, reference: &Reference) -> String {
        let mut name = self.readable(reference.name);
        name.extend(reference.version.map(|version| format!("@{}", text(version))));
        let mut line = undefined(&name, user);
        if let Some(hidden) = self.own_definition(reference) {
            line += &format!("; the definition in {} is hidden", self.objects[hidden.object].origin);
        }
        line
    }
}
