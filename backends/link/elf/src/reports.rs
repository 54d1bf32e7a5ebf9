//! What a link says of itself when asked: its map, the files that it read, and how full each region is.

use crate::layout::Plan;
use crate::model::{Definition, LINKER, Link, ObjectId, OutputId, SectionId, SymbolId};
use anyhow::Result;
use cranelift_entity::SecondaryMap;
use gantry_link_core::Linked;
use gantry_link_core::messages::text;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Journal {
    pub warnings: Vec<String>,
    /// For standard error, though they are no warnings.
    pub remarks: Vec<String>,
    pub printed: String,
    pub has_looked_back: bool,
    pub files: Vec<PathBuf>,
    /// Each member that an archive supplied, with the object and the symbol that asked for it.
    pub members: Vec<(ObjectId, ObjectId, SymbolId)>,
}

impl Link<'_> {
    pub fn report(mut self, plan: &Plan, contents: Vec<u8>) -> Result<Linked> {
        let options = &self.options.reports;
        let mut printed = std::mem::take(&mut self.journal.printed);
        let mut companions = Vec::new();
        let mut map = String::new();
        if options.map.is_some() {
            self.write_map(plan, &mut map)?;
        }
        if options.cross_references {
            self.write_cross_references(&mut map)?;
        }
        match options.map.as_ref().filter(|path| *path != "-") {
            Some(folder) if folder.is_dir() => {
                let name = self.options.output.file_name().unwrap_or_default();
                companions.push((folder.join(name).with_added_extension("map"), map.into_bytes()));
            }
            Some(path) => companions.push((path.clone(), map.into_bytes())),
            None => printed += &map,
        }
        if options.memory_usage {
            write_memory_usage(plan, &mut printed)?;
        }
        companions.extend(options.dependency_file.clone().map(|path| (path, self.dependency_rules().into_bytes())));
        let Journal { warnings, remarks, files, has_looked_back, .. } = self.journal;
        Ok(Linked {
            contents: Some(contents),
            is_object: self.options.is_partial(),
            has_looked_back,
            companions,
            warnings,
            remarks,
            printed,
            inputs: files,
        })
    }

    /// It has the headings and columns of GNU ld's map, which other tools read.
    fn write_map(&self, plan: &Plan, map: &mut String) -> Result<()> {
        let origin = |object: ObjectId| self.objects[object].origin;
        writeln!(map, "Archive member included to satisfy reference by file (symbol)\n")?;
        for &(member, user, symbol) in &self.journal.members {
            writeln!(
                map,
                "{}{} ({})",
                column(&origin(member).to_string(), 30),
                origin(user),
                self.name_of(&self.symbols[symbol])
            )?;
        }
        writeln!(map, "\nDiscarded input sections\n")?;
        for (id, section) in
            self.sections.iter().filter(|(_, section)| section.output.is_none() && section.object != LINKER)
        {
            self.write_section_line(id, section.address, map)?;
        }
        writeln!(map, "\nMemory Configuration\n\n{:17}{:19}{:19}Attributes", "Name", "Origin", "Length")?;
        for region in &plan.regions {
            writeln!(map, "{:16} {:#018x} {:#018x} {}", region.name, region.origin, region.length, region.attributes)?;
        }
        writeln!(map, "{:16} {:#018x} {:#018x}\n\nLinker script and memory map\n", "*default*", 0, u64::MAX)?;
        self.journal.files.iter().try_for_each(|file| writeln!(map, "LOAD {}", file.display()))?;

        let mut by_section: SecondaryMap<SectionId, Vec<SymbolId>> = SecondaryMap::new();
        let mut by_output: BTreeMap<Option<OutputId>, Vec<SymbolId>> = BTreeMap::new();
        for id in self.global_ids() {
            match self.symbols[id].definition {
                Definition::In(section) => by_section[section].push(id),
                Definition::Computed { output, .. } => {
                    by_output.entry(output.filter(|id| self.outputs[*id].is_kept)).or_default().push(id)
                }
                _ => {}
            }
        }
        for (id, output) in plan.outputs().map(|id| (id, &self.outputs[id])).filter(|(_, output)| output.is_kept) {
            write!(map, "\n{}{:#018x} {:#10x}", column(&text(output.name), 16), output.address, output.size)?;
            if output.load_address != output.address {
                write!(map, " load address {:#018x}", output.load_address)?;
            }
            writeln!(map)?;
            for &member in &output.members {
                self.write_section_line(member, self.sections[member].address, map)?;
                self.write_symbol_lines(std::mem::take(&mut by_section[member]), map)?;
            }
            self.write_symbol_lines(by_output.remove(&Some(id)).unwrap_or_default(), map)?;
        }
        writeln!(map)?;
        self.write_symbol_lines(by_output.remove(&None).unwrap_or_default(), map)?;
        Ok(writeln!(map, "OUTPUT({} {})", self.options.output.display(), self.options.machine.format_name())?)
    }

    fn write_section_line(&self, id: SectionId, address: u64, map: &mut String) -> Result<()> {
        let section = &self.sections[id];
        let (name, origin) = (format!(" {}", text(section.name)), self.objects[section.object].origin);
        Ok(writeln!(map, "{}{address:#018x} {:#10x} {origin}", column(&name, 16), section.size)?)
    }

    fn write_symbol_lines(&self, mut symbols: Vec<SymbolId>, map: &mut String) -> Result<()> {
        symbols.sort_by_key(|id| self.definition_address(&self.symbols[*id]));
        for symbol in symbols.into_iter().map(|id| &self.symbols[id]) {
            writeln!(map, "{:16}{:#018x}{:16}{}", "", self.definition_address(symbol), "", self.name_of(symbol))?;
        }
        Ok(())
    }

    /// `--cref`: each symbol's file, and then the files that use it.
    fn write_cross_references(&self, map: &mut String) -> Result<()> {
        let mut users: SecondaryMap<SymbolId, BTreeSet<ObjectId>> = SecondaryMap::new();
        for section in self.sections.values().filter(|section| section.is_live()) {
            section.relocations.iter().for_each(|relocation| _ = users[relocation.symbol].insert(section.object));
        }
        let mut symbols: Vec<_> =
            self.global_ids().into_iter().map(|id| (self.name_of(&self.symbols[id]), id)).collect();
        symbols.sort();
        writeln!(map, "\nCross Reference Table\n\n{:50}File", "Symbol")?;
        for (name, id) in symbols {
            let symbol = &self.symbols[id];
            let own = symbol.is_defined().then(|| self.objects[symbol.object].origin);
            let home = symbol.import.map(|import| self.libraries[import.library].origin).or(own);
            let others = users[id].iter().filter(|user| own.is_none() || **user != symbol.object);
            for (place, file) in home.into_iter().chain(others.map(|user| self.objects[*user].origin)).enumerate() {
                writeln!(map, "{:49} {file}", if place == 0 { &name } else { "" })?;
            }
        }
        Ok(())
    }

    /// `--dependency-file`, in Make's syntax.
    fn dependency_rules(&self) -> String {
        let escape = |path: &Path| path.to_string_lossy().replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
        let mut seen = BTreeSet::new();
        let files: Vec<_> =
            self.journal.files.iter().filter(|file| seen.insert(*file)).map(|file| escape(file)).collect();
        format!("{}: \\\n  {}\n\n{}:\n", escape(&self.options.output), files.join(" \\\n  "), files.join(":\n\n"))
    }
}

/// The text padded to a width, or on a line of its own if it is too long.
fn column(text: &str, width: usize) -> String {
    if text.len() < width - 1 { format!("{text:width$}") } else { format!("{text}\n{:width$}", "") }
}

fn write_memory_usage(plan: &Plan, out: &mut String) -> Result<()> {
    let size = |bytes: u64| {
        let units = [(30, "GB"), (20, "MB"), (10, "KB")];
        let unit =
            units.into_iter().find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift).unwrap_or((0, "B"));
        format!("{} {}", bytes >> unit.0, unit.1)
    };
    writeln!(out, "Memory region         Used Size  Region Size  %age Used")?;
    for region in &plan.regions {
        let used = region.next.saturating_sub(region.origin);
        let share = 100.0 * used as f64 / region.length.max(1) as f64;
        writeln!(out, "{:>16}: {:>13}{:>13}{share:>10.2}%", region.name, size(used), size(region.length))?;
    }
    Ok(())
}
