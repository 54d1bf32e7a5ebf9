//! Which symbols other files see, in which version, and which of them another file's definition may replace.

use crate::dynamic::Version;
use crate::model::{Definition, LINKER, Link, Symbol, SymbolId};
use crate::options::{Kind, Symbolic};
use anyhow::{Result, bail, ensure};
use gantry_link_core::messages::text;
use gantry_link_core::script::{Matcher, VersionMatcher, VersionNode, version_matcher};
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

/// What the version scripts, the lists and the libraries say of the output's definitions.
pub(crate) struct ExportRules<'a> {
    scripted: VersionMatcher<'a>,
    by_node: FxHashMap<&'a [u8], VersionMatcher<'a>>,
    listed: Matcher<'a, ()>,
    library_references: FxHashSet<&'a [u8]>,
}

#[derive(Default)]
pub(crate) struct Export<'a> {
    is_localized: bool,
    pub is_exported: bool,
    pub is_preemptible: bool,
    /// The one that a script gives it.
    version: Option<&'a str>,
}

impl<'a> ExportRules<'a> {
    pub fn new(link: &Link<'a>, nodes: &[VersionNode<'a>]) -> ExportRules<'a> {
        let of_node =
            |node: &VersionNode<'a>| Some((node.name?.as_bytes(), version_matcher(std::slice::from_ref(node))));
        let references = link.loaded_libraries().flat_map(|library| library.references());
        ExportRules {
            scripted: version_matcher(nodes),
            by_node: nodes.iter().filter_map(of_node).collect(),
            listed: Matcher::new(link.dynamic.listed.iter().map(|entry| (*entry, ()))),
            library_references: references.map(|reference| reference.name).collect(),
        }
    }

    pub fn of(&self, link: &Link, symbol: &Symbol) -> Export<'a> {
        let options = link.options;
        let matcher = symbol.version.map_or(Some(&self.scripted), |version| self.by_node.get(version));
        let meaning = matcher.and_then(|matcher| matcher.find(symbol.name));
        let is_localized = meaning == Some(None) || link.is_from_excluded_library(symbol);
        let is_listed =
            self.listed.find(symbol.name).is_some() || options.exports.lists_data && symbol.kind == elf::STT_OBJECT;
        let concerns_library = || self.library_references.contains(symbol.name) || link.replaces_import(symbol);
        let is_visible = link.is_dynamic() && !is_localized && !symbol.is_hidden();
        let is_exported =
            is_visible && (options.kind == Kind::Shared || options.exports.all || is_listed || concerns_library());
        let is_preemptible = is_exported && link.may_be_replaced(symbol, is_listed);
        Export { is_localized, is_exported, is_preemptible, version: meaning.flatten().flatten() }
    }
}

impl<'a> Link<'a> {
    pub fn choose_exports(&mut self, nodes: &[VersionNode<'a>]) -> Result<()> {
        if self.options.is_partial() {
            return Ok(());
        }
        self.declare_versions(nodes)?;
        let rules = ExportRules::new(self, nodes);
        let (options, is_dynamic) = (self.options, self.is_dynamic());
        let has_loader = is_dynamic && (options.kind == Kind::Shared || !options.loader.has_no_interpreter);

        for id in self.global_ids() {
            let symbol = &self.symbols[id];
            if !symbol.is_defined() {
                let is_zero = match symbol.is_weak() {
                    true => options.loader.resolves_weak_to_zero,
                    false => options.is_program() && !options.exports.all,
                };
                let may_come_later =
                    has_loader && symbol.visibility() == elf::STV_DEFAULT && !is_zero && symbol.version.is_none();
                self.symbols[id].is_preemptible = symbol.definition == Definition::Imported || may_come_later;
                continue;
            }
            let Export { is_localized, is_exported, is_preemptible, version } = rules.of(self, symbol);
            let symbol = &mut self.symbols[id];
            (symbol.is_localized, symbol.is_exported, symbol.is_preemptible) =
                (is_localized, is_exported, is_preemptible);
            if is_exported {
                self.assign_version(id, version)?;
            }
        }
        self.define_version_symbols();
        self.check_scripted_names(nodes)
    }

    /// Whether a library has its own definition, which is to give way. A variable cannot stand in for a function.
    fn replaces_import(&self, symbol: &Symbol) -> bool {
        let is_alike = |kind| {
            let is_function = matches!(kind, elf::STT_FUNC | elf::STT_GNU_IFUNC);
            kind == symbol.kind || is_function && symbol.is_function() || [kind, symbol.kind].contains(&elf::STT_NOTYPE)
        };
        let mut libraries = self.loaded_libraries();
        libraries.any(|library| library.definitions(symbol.name).any(|index| is_alike(library.symbol(index).st_type())))
    }

    fn is_from_excluded_library(&self, symbol: &Symbol) -> bool {
        let origin = self.objects[symbol.object].origin;
        let names = |name: &String| {
            let file = origin.file_name();
            name == "ALL" || name == file || file.strip_suffix(".a") == Some(name)
        };
        origin.member.is_some() && self.options.exports.excluded_libraries.iter().any(names)
    }

    fn may_be_replaced(&self, symbol: &Symbol, is_listed: bool) -> bool {
        let exports = &self.options.exports;
        let is_bound_here = match exports.symbolic {
            _ if is_listed || symbol.binding == elf::STB_GNU_UNIQUE => false,
            Symbolic::All => true,
            Symbolic::Functions => !matches!(symbol.kind, elf::STT_OBJECT | elf::STT_TLS),
            Symbolic::Nothing => exports.lists_data || !exports.dynamic_lists.is_empty(),
        };
        self.options.kind == Kind::Shared && symbol.visibility() == elf::STV_DEFAULT && !is_bound_here
    }

    fn declare_versions(&mut self, nodes: &[VersionNode<'a>]) -> Result<()> {
        if self.options.exports.soname_is_version {
            self.dynamic.versions.push(Version { name: self.own_name(), parents: Vec::new() });
        }
        for node in nodes {
            let Some(name) = node.name else {
                ensure!(
                    nodes.iter().all(|node| node.name.is_none()),
                    "a version script cannot have both named and nameless versions"
                );
                continue;
            };
            ensure!(self.version_index(name.as_bytes()).is_none(), "the version '{name}' is defined twice");
            if let Some(parent) = node.parents.iter().find(|parent| self.version_index(parent.as_bytes()).is_none()) {
                bail!("the version '{name}' follows '{parent}', which is not defined before it");
            }
            let parents = node.parents.iter().map(|parent| parent.as_bytes()).collect();
            self.dynamic.versions.push(Version { name: name.as_bytes(), parents });
        }
        ensure!(self.dynamic.versions.len() < 0x4000, "the version scripts define too many versions");
        Ok(())
    }

    /// The soname, or else the file's name.
    pub fn own_name(&self) -> &'a [u8] {
        let name = self.options.loader.soname.as_deref().or(self.options.output.file_name());
        name.unwrap_or_default().as_encoded_bytes()
    }

    /// The file's own name has the first index.
    fn version_index(&self, name: &[u8]) -> Option<u16> {
        self.dynamic.versions.iter().position(|version| version.name == name).map(|place| place as u16 + 2)
    }

    fn assign_version(&mut self, id: SymbolId, scripted: Option<&str>) -> Result<()> {
        let symbol = &self.symbols[id];
        let Some(version) = symbol.version else {
            let default = self.options.exports.soname_is_version.then(|| self.own_name());
            let Some(version) = scripted.map(str::as_bytes).or(default) else { return Ok(()) };
            // An explicit `name@version` takes the place of the plain name that a script puts in that version.
            let is_superseded = self.find_defined([symbol.name, b"@", version].concat()).is_some();
            self.symbols[id].version_index = self.version_index(version).unwrap_or(elf::VER_NDX_GLOBAL);
            if is_superseded {
                let symbol = &mut self.symbols[id];
                (symbol.is_localized, symbol.is_exported, symbol.is_preemptible) = (true, false, false);
            }
            return Ok(());
        };
        if !version.is_empty() && self.version_index(version).is_none() {
            let (name, origin) = (self.name_of(symbol), self.objects[symbol.object].origin);
            ensure!(
                self.options.is_program(),
                "{origin} defines '{name}', but no version script has the version {}",
                text(version)
            );
            self.dynamic.versions.push(Version { name: version, parents: Vec::new() });
        }
        let hidden = if self.symbols[id].is_default_version { 0 } else { elf::VERSYM_HIDDEN };
        self.symbols[id].version_index = self.version_index(version).unwrap_or(elf::VER_NDX_GLOBAL) | hidden;
        Ok(())
    }

    /// Packaging tools look for an absolute symbol with each version's name.
    fn define_version_symbols(&mut self) {
        if !self.is_dynamic() {
            return;
        }
        for (version, version_index) in self.dynamic.versions.iter().zip(2..) {
            if self.find_defined(version.name).is_none() {
                let plain = Symbol::local(version.name, Definition::Absolute, 0, LINKER);
                self.symbols.push(Symbol {
                    kind: elf::STT_OBJECT,
                    binding: elf::STB_GLOBAL,
                    is_exported: true,
                    version_index,
                    ..plain
                });
            }
        }
    }

    /// `--no-undefined-version`.
    fn check_scripted_names(&self, nodes: &[VersionNode<'a>]) -> Result<()> {
        for node in nodes.iter().filter(|_| self.options.exports.refuses_undefined_versions) {
            for entry in node.globals.iter().filter(|entry| entry.pattern.is_literal() && !entry.is_demangled) {
                let name = entry.pattern.text;
                let is_defined =
                    self.find_defined(name).or(self.find_defined(format!("{name}@{}", node.name.unwrap_or_default())));
                ensure!(
                    is_defined.is_some(),
                    "a version script names '{name}', which is not defined (--no-undefined-version)"
                );
            }
        }
        Ok(())
    }
}
