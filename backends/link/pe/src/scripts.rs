//! Linker scripts. An image's layout is fixed, so a script may name inputs and symbols, and `INSERT` sections.

use crate::model::{Chunk, ChunkId, Definition, LINKER, Linker, Retention};
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::command_line::{Input, InputFormat, InputName, Modifiers};
use gantry_link_core::script::{
    self, Action, Expression, FileCommand, Function, InputRule, Item, OutputKind, OutputSection, Sort, Source,
    Statement, Target, find_script,
};
use std::path::Path;

const ADVICE: &str = "-fuse-ld=bfd does";

/// Where a script puts an output section.
pub(crate) struct Neighbour<'a> {
    pub section: &'a str,
    pub is_after: bool,
    pub other: &'a str,
}

impl<'a> Linker<'a> {
    pub fn load_script(&mut self, name: &Path, modifiers: Modifiers) -> Result<()> {
        let source = self.read_source(name)?;
        let mut script = script::parse_script(source, &mut |name, _| self.read_source(name.as_ref()))?;
        ensure!(
            script.statements.is_empty() && script.regions.is_empty() && script.program_headers.is_none(),
            "{}: the built-in PE linker takes sections and assignments only before an INSERT; {ADVICE}",
            source.name
        );
        ensure!(!self.options.is_partial || script.insertions.is_empty(), unsupported("INSERT with -r"));
        if let Some(format) = script.output_format {
            ensure!(format == "pei-x86-64", "{}: the output's format is pei-x86-64, not {format}", source.name);
        }
        self.options.inputs.folders.extend(script.search_folders.iter().map(Into::into));
        if let Some(entry) = script.entry {
            self.options.entry.get_or_insert_with(|| entry.to_owned());
        }
        for name in &script.wanted {
            self.want(name.as_bytes());
            self.options.undefined.push((*name).to_owned());
        }
        let modifiers = Modifiers { format: InputFormat::Detected, ..modifiers };
        let inputs = script.files.drain(..).map(|command| Input { name: self.input_named(command), modifiers });
        let inputs: Vec<Input> = inputs.collect();
        self.script.append(script);
        self.load_list(inputs)
    }

    fn input_named(&self, command: FileCommand) -> InputName {
        match command {
            FileCommand::GroupStart => InputName::GroupStart,
            FileCommand::GroupEnd => InputName::GroupEnd,
            FileCommand::File { name, .. } => match name.strip_prefix("-l") {
                Some(library) => InputName::Library(library.to_owned()),
                None if Path::new(name).exists() => InputName::File(name.into()),
                None => InputName::Library(format!(":{name}")),
            },
        }
    }

    pub fn load_version_scripts(&mut self) -> Result<()> {
        for name in std::mem::take(&mut self.options.version_scripts) {
            let source = self.read_source(&name)?;
            self.script.versions.extend(script::parse_version_script(source)?);
        }
        Ok(())
    }

    fn read_source(&mut self, name: &Path) -> Result<Source<'a>> {
        let path = find_script(name, &self.options.inputs.folders)?;
        let source = Source::of_file(self.store, &path, self.store.read(&path)?);
        self.report.inputs.push(path);
        Ok(source)
    }

    /// Renames what each inserted section holds to `SECTION$PLACE`, by which the layout gathers and orders it.
    pub fn insert_sections(&mut self) -> Result<()> {
        let insertions = std::mem::take(&mut self.script.insertions);
        let mut unplaced: Vec<ChunkId> = self.chunk_ids().filter(|id| self[*id].object != LINKER).collect();
        for insertion in insertions {
            let mut other = insertion.section;
            for statement in &insertion.statements {
                let section = match statement {
                    Statement::Output(section) => section,
                    Statement::Action(action) => bail!("{}: {}", action.location, unsupported("this assignment")),
                };
                self.insert_section(section, &mut unplaced).with_context(|| section.location.to_string())?;
                self.neighbours.push(Neighbour { section: section.name, is_after: insertion.is_after, other });
                if insertion.is_after {
                    other = section.name;
                }
            }
        }
        Ok(())
    }

    fn insert_section(&mut self, section: &OutputSection<'a>, unplaced: &mut Vec<ChunkId>) -> Result<()> {
        check_attributes(section)?;
        for (place, item) in section.items.iter().enumerate() {
            let name = self.store.keep_text(&format!("{}${place:06}", section.name)).as_bytes();
            match item {
                Item::Inputs(rule) => self.gather(rule, name, unplaced)?,
                Item::Action(action) => self.add_marker(action, name)?,
                Item::Data { .. } | Item::Fill(_) => bail!(unsupported("data or a fill pattern")),
            }
        }
        Ok(())
    }

    fn gather(&mut self, rule: &InputRule, name: &[u8], unplaced: &mut Vec<ChunkId>) -> Result<()> {
        let takes_any_file = rule.file.archive.is_none() && rule.file.file.matches_all() && !rule.sorts_files;
        let is_plain = rule.excluded_files.is_empty() && rule.required_flags | rule.forbidden_flags == 0;
        ensure!(takes_any_file && is_plain, unsupported("a choice of files or flags"));
        for pattern in &rule.sections {
            let is_known_order = matches!(pattern.sorts[..], [] | [Sort::Name | Sort::Never]);
            ensure!(is_known_order && pattern.excluded_files.is_empty(), unsupported("this order or exclusion"));
            ensure!(!(pattern.name.is_literal() && pattern.name.matches(b"COMMON")), unsupported("COMMON"));
        }
        unplaced.retain(|&id| {
            let own_name = self[id].name;
            let Some(pattern) = rule.sections.iter().find(|pattern| pattern.name.matches(own_name)) else {
                return true;
            };
            let key = if pattern.sorts == [Sort::Name] { own_name } else { b"" };
            self[id].name = self.store.join(&[name, key]);
            if rule.is_kept {
                let start = self.start_of(id);
                self.roots.push((start, "KEEP"));
            }
            false
        });
        Ok(())
    }

    /// An empty chunk stands for `SYMBOL = .` and for `. = ALIGN(NUMBER)`.
    fn add_marker(&mut self, action: &Action<'a>, name: &'a [u8]) -> Result<()> {
        let marker = |alignment| Chunk { retention: Retention::Ordinary, ..Chunk::new(name, 0, alignment, Vec::new()) };
        match (action.target, &action.value) {
            (Target::Symbol { name, is_provided, .. }, Expression::Dot) => {
                let (symbol, chunk) = (self.global(name.as_bytes()), self.add_chunk(marker(1)));
                if !is_provided || self.lacks_definition(symbol) {
                    self.supply(name.as_bytes(), Definition::At { chunk, offset: 0 });
                }
            }
            (Target::Dot, value) => {
                let Some(&Expression::Number(alignment @ 1..=0x1000)) = alignment_in(value) else {
                    bail!(unsupported("this move of '.'"));
                };
                let chunk = self.add_chunk(marker(alignment as u32));
                let start = self.start_of(chunk);
                self.roots.push((start, "ALIGN"));
            }
            _ => bail!(unsupported("this assignment")),
        }
        Ok(())
    }
}

/// A section starts on a page of its own, and only debug information is left unloaded.
fn check_attributes(section: &OutputSection) -> Result<()> {
    let is_page = |value: &Expression| match value {
        Expression::Number(alignment) => alignment.is_power_of_two() && *alignment <= 0x1000,
        other => matches!(other, Expression::Symbol("__section_alignment__")),
    };
    let follows = section.address.as_ref().is_none_or(|address| alignment_in(address).is_some_and(is_page));
    ensure!(follows && section.alignment.as_ref().is_none_or(is_page), unsupported("a section's own address"));
    let is_debug = section.name.starts_with(".debug_");
    let has_others = section.load_address.is_some()
        || section.input_alignment.is_some()
        || section.only_if_writable.is_some()
        || section.region.or(section.load_region).is_some()
        || section.fill.is_some();
    ensure!(!has_others && (is_debug || section.kind == OutputKind::Ordinary), unsupported("this kind of section"));
    ensure!(section.name != "/DISCARD/", unsupported("/DISCARD/"));
    Ok(())
}

fn alignment_in<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    match expression {
        Expression::Call(Function::AlignDot, arguments) => arguments.first(),
        _ => None,
    }
}

fn unsupported(what: &str) -> String {
    format!("the built-in PE linker does not take {what}; {ADVICE}")
}
