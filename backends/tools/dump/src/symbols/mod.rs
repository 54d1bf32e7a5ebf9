//! The listings of `nm`.

mod entries;

use crate::{Radix, for_each_file};
use anyhow::{Result, ensure};
use entries::{Entries, Entry};
use std::fmt::Write;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SymbolFormat {
    Bsd,
    Posix,
    SystemV,
    JustNames,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SymbolOrder {
    Name,
    Address,
    Size,
    File,
}

pub struct SymbolOptions {
    pub format: SymbolFormat,
    pub order: SymbolOrder,
    pub radix: Radix,
    pub is_reversed: bool,
    /// ELF's dynamic symbols, in the place of the others.
    pub dynamic: bool,
    pub locals: bool,
    pub defined: bool,
    pub undefined: bool,
    pub weak: bool,
    pub files_and_sections: bool,
    pub versions: bool,
    pub sizes: bool,
    pub demangle: bool,
    pub file_on_each_line: bool,
    /// Whether other files are listed too, so that this one needs a title.
    pub is_one_of_several: bool,
}

#[derive(Default)]
pub struct SymbolListing {
    pub text: String,
    /// The file or the members that have no symbols at all.
    pub without_symbols: Vec<String>,
}

pub fn list_symbols(path: &Path, data: &[u8], options: &SymbolOptions) -> Result<SymbolListing> {
    let (file, mut listing) = (path.display().to_string(), SymbolListing::default());
    if data.starts_with(b"!<") && options.is_one_of_several && options.format == SymbolFormat::Bsd {
        writeln!(listing.text, "\n{file}:")?;
    }
    for_each_file(path, data, |member, data| {
        let Entries { mut list, width, has_sizes } = entries::read(data, options.dynamic)?;
        if list.is_empty() {
            listing.without_symbols.push(member.unwrap_or(&file).to_owned());
        }
        ensure!(options.order != SymbolOrder::Size || has_sizes, "COFF's symbols have no sizes to sort by");
        list.retain(|entry| options.shows(entry));
        options.sort(&mut list);
        let start = options.write_title(&mut listing.text, &file, member, width)?;
        for entry in &list {
            writeln!(listing.text, "{start}{}", options.line(entry, width))?;
        }
        Ok(())
    })?;
    Ok(listing)
}

impl SymbolOptions {
    fn shows(&self, entry: &Entry) -> bool {
        let is_undefined = entry.is_undefined();
        let has_size = entry.size != 0 && !is_undefined;
        (if is_undefined { self.undefined } else { self.defined })
            && (self.locals || entry.is_global)
            && (self.weak || !entry.is_weak())
            && (self.files_and_sections || !entry.is_for_debugger)
            && (self.order != SymbolOrder::Size || has_size)
    }

    fn sort(&self, list: &mut [Entry]) {
        let key = |entry: &Entry| match self.order {
            SymbolOrder::Address => (!entry.is_undefined()).then_some(entry.address),
            SymbolOrder::Size => Some(entry.size),
            SymbolOrder::Name | SymbolOrder::File => None,
        };
        if self.order != SymbolOrder::File {
            list.sort_by(|a, b| {
                let order = (key(a), &a.name).cmp(&(key(b), &b.name));
                if self.is_reversed { order.reverse() } else { order }
            });
        }
    }

    /// Returns what begins each line.
    fn write_title(&self, out: &mut String, file: &str, member: Option<&str>, width: usize) -> Result<String> {
        let bracketed = member.map_or_else(|| file.to_owned(), |member| format!("{file}[{member}]"));
        let needs_title = (member.is_some() || self.is_one_of_several) && !self.file_on_each_line;
        match self.format {
            SymbolFormat::Bsd if needs_title => writeln!(out, "\n{}:", member.unwrap_or(file))?,
            SymbolFormat::Posix if needs_title => writeln!(out, "{bracketed}:")?,
            SymbolFormat::SystemV => {
                let what = if self.defined { "Symbols" } else { "Undefined symbols" };
                writeln!(out, "\n\n{what} from {bracketed}:\n")?;
                let (value, size) = (format!("{:width$}", "Value"), format!("{:width$}", "Size"));
                writeln!(out, "Name                  {value}Class        Type         {size} Line  Section\n")?;
            }
            _ => {}
        }
        Ok(match (self.format, member) {
            _ if !self.file_on_each_line => String::new(),
            (SymbolFormat::JustNames, _) => String::new(),
            (SymbolFormat::Posix, _) => format!("{bracketed}: "),
            (_, Some(member)) => format!("{file}:{member}:"),
            (_, None) => format!("{file}:"),
        })
    }

    fn line(&self, entry: &Entry, width: usize) -> String {
        let demangled = self.demangle.then(|| gantry_link_core::messages::demangle(entry.name.as_bytes())).flatten();
        let version = if self.versions { entry.version.as_str() } else { "" };
        let (name, letter) = (format!("{}{version}", demangled.as_ref().unwrap_or(&entry.name)), entry.letter);
        let digits = if self.format == SymbolFormat::Posix { 0 } else { width };
        let number = |value: u64| format!("{:0>digits$}", self.radix.digits(value.into()));
        let address = if entry.is_undefined() { String::new() } else { number(entry.address) };
        let size = if entry.size == 0 { String::new() } else { number(entry.size) };
        match self.format {
            SymbolFormat::JustNames => name,
            SymbolFormat::Posix if entry.is_undefined() => format!("{name} {letter}         "),
            SymbolFormat::Posix => format!("{name} {letter} {address} {size}"),
            SymbolFormat::SystemV => {
                let (kind, section) = (entry.type_name, &entry.section);
                format!("{name:20}|{address:width$}|   {letter}  |{kind:>18}|{size:width$}|     |{section}")
            }
            SymbolFormat::Bsd if self.sizes && entry.size != 0 && !entry.is_undefined() => {
                format!("{address} {size} {letter} {name}")
            }
            SymbolFormat::Bsd if self.order == SymbolOrder::Size => format!("{size} {letter} {name}"),
            SymbolFormat::Bsd => format!("{address:width$} {letter} {name}"),
        }
    }
}
