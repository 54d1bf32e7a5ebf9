//! Scripts as inputs: the files and symbols that they ask for, and which of them lays the output out.

use super::Resolver;
use crate::layout::default_script;
use anyhow::{Result, ensure};
use gantry_link_core::command_line::{Input, InputFormat, InputName, Modifiers};
use gantry_link_core::script::{
    self, FileCommand, Pattern, Script, Source, Statement, SymbolPattern, Target, find_script,
};
use std::path::Path;

const DEEPEST_SCRIPT: usize = 32;

impl<'a> Resolver<'a> {
    pub(super) fn read_command_line_symbols(&mut self) {
        let symbols = &self.options.symbols;
        let mut script = Script::default();
        script.wanted.extend(symbols.undefined.iter().chain(&symbols.required).map(String::as_str));
        self.add_script(script);
        let has_script = self.options.inputs.list.iter().any(|input| input.modifiers.format == InputFormat::MainScript);
        let usual = (self.options.is_program() && !has_script).then_some("_start");
        if let Some(entry) = symbols.entry.as_deref().or(usual) {
            self.want_entry(entry);
        }
    }

    /// Takes the `--defsym` options that come after so many inputs.
    pub(super) fn read_assignments(&mut self, position: usize) -> Result<()> {
        for (_, text) in self.options.symbols.assignments.iter().filter(|(own, _)| *own == position) {
            let statements = vec![Statement::Action(script::parse_assignment(text)?)];
            self.add_script(Script { statements, ..Script::default() });
        }
        Ok(())
    }

    fn want_entry(&mut self, name: &'a str) {
        if gantry_link_core::command_line::number(name).is_err() {
            let symbol = self.link.global(name.as_bytes());
            self.want(symbol);
        }
    }

    pub(super) fn load_main_script(&mut self, name: &Path, modifiers: Modifiers) -> Result<()> {
        let path = find_script(name, &self.folders)?;
        self.note_file(&path);
        let insertions = self.script.insertions.len();
        self.load_script(&path, self.store.read(&path)?, modifiers)?;
        self.has_main_script |= self.script.insertions.len() == insertions;
        Ok(())
    }

    pub(super) fn load_script(&mut self, path: &Path, data: &[u8], modifiers: Modifiers) -> Result<()> {
        ensure!(self.script_depth < DEEPEST_SCRIPT, "scripts name one another without end");
        let mut script = self.parse_script(Source::of_file(self.store, path, data))?;
        self.folders.extend(script.search_folders.iter().map(|folder| self.options.expand_sysroot(folder.as_ref())));
        script.output_format = script.output_format.filter(|_| modifiers.format == InputFormat::MainScript);
        let files = std::mem::take(&mut script.files);
        self.add_script(script);
        self.script_depth += 1;
        for command in files {
            let mut modifiers = Modifiers { format: InputFormat::Detected, ..modifiers };
            let name = match command {
                FileCommand::GroupStart => InputName::GroupStart,
                FileCommand::GroupEnd => InputName::GroupEnd,
                FileCommand::File { name, as_needed } => {
                    modifiers.as_needed |= as_needed;
                    name.strip_prefix("-l")
                        .map_or(InputName::File(name.into()), |name| InputName::Library(name.to_owned()))
                }
            };
            self.load_input(&Input { name, modifiers }, Some(path))?;
        }
        self.script_depth -= 1;
        Ok(())
    }

    /// A script that does not parse is suitable, so that its fault is reported.
    pub(super) fn is_suitable_script(&mut self, path: &Path, data: &[u8]) -> bool {
        let format =
            self.parse_script(Source::of_file(self.store, path, data)).ok().and_then(|script| script.output_format);
        format.is_none_or(|format| self.options.machine.is_raw_format(format).is_ok())
    }

    fn parse_script(&mut self, text: Source<'a>) -> Result<Script<'a>> {
        script::parse_script(text, &mut |name, so_far| {
            let own = so_far.search_folders.iter().map(|folder| self.options.expand_sysroot(folder.as_ref()));
            let folders: Vec<_> = self.folders.iter().cloned().chain(own).collect();
            self.read_source(&find_script(name.as_ref(), &folders)?)
        })
    }

    fn read_source(&mut self, path: &Path) -> Result<Source<'a>> {
        self.link.journal.files.push(path.to_owned());
        Ok(Source::of_file(self.store, path, self.store.read(path)?))
    }

    fn add_script(&mut self, script: Script<'a>) {
        for name in &script.wanted {
            let symbol = self.require(name.as_bytes());
            self.link.roots.push(symbol);
        }
        if let Some(entry) = script.entry.filter(|_| self.options.symbols.entry.is_none()) {
            self.want_entry(entry);
        }
        self.declare_assignments(&script);
        self.script.append(script);
    }

    /// No archive need define what a script assigns, but it must define what the script uses.
    fn declare_assignments(&mut self, script: &Script<'a>) {
        for action in script.all_statements().flat_map(Statement::actions) {
            let Target::Symbol { name, is_provided: false, .. } = action.target else { continue };
            action.value.visit_symbols(true, &mut |used, is_sure| {
                if is_sure {
                    let symbol = self.link.global(used.as_bytes());
                    self.want(symbol);
                }
            });
            let symbol = self.link.global(name.as_bytes());
            self.link.symbols[symbol].is_assigned_by_script = true;
        }
    }

    /// Whether a script defines the symbol if nothing else does.
    pub(super) fn is_provided(&self, wanted: &[u8]) -> bool {
        let mut actions = self.script.all_statements().flat_map(Statement::actions);
        actions.any(|action| matches!(action.target, Target::Symbol { name, .. } if name.as_bytes() == wanted))
    }

    /// Adds the default script if no other takes its place, and reads the lists of symbols.
    pub(super) fn finish_scripts(&mut self) -> Result<()> {
        let options = self.options;
        if let Some(path) = options.layout.default_script.as_ref().filter(|_| !self.has_main_script) {
            self.load_main_script(path, Modifiers { format: InputFormat::MainScript, ..Modifiers::default() })?;
        }
        if !self.has_main_script {
            let text = self.store.keep_text(&default_script(options));
            let default = self.parse_script(Source { name: "the default script", text })?;
            self.declare_assignments(&default);
            self.script.statements.splice(0..0, default.statements);
        }
        let usual = options.is_program().then_some("_start");
        self.link.entry = options.symbols.entry.as_deref().or(self.script.entry).or(usual);

        for path in &options.exports.version_scripts {
            let text = self.read_source(&find_script(path, &self.folders)?)?;
            self.script.versions.extend(script::parse_version_script(text)?);
        }
        for path in options.exports.dynamic_lists.iter().chain(&options.exports.symbol_lists) {
            let text = self.read_source(&find_script(path, &self.folders)?)?;
            self.link.dynamic.listed.extend(script::parse_symbol_list(text)?);
        }
        let named = options.exports.symbols.iter().map(|name| Pattern::new(name));
        self.link.dynamic.listed.extend(named.map(|pattern| SymbolPattern { pattern, is_demangled: false }));
        Ok(())
    }
}
