//! libwild's errors, in the words of Gantry's other linker and with the function at fault.

use gantry_archive::Archive;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const UNDEFINED: &str = "Undefined symbol ";
const MOST_REPORTED: usize = 20;

pub(crate) fn is_undefined_symbol(message: &str) -> bool {
    parse_undefined(message).is_some()
}

/// The symbol, and the object that refers to it.
fn parse_undefined(message: &str) -> Option<(&str, &str)> {
    let (symbol, rest) = message.split_once(UNDEFINED)?.1.split_once(", referenced by")?;
    Some((symbol, rest.lines().nth(1)?.trim_start()))
}

pub(crate) fn undefined_symbols(messages: &[String]) -> String {
    let mut by_object: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (symbol, object) in messages.iter().filter_map(|message| parse_undefined(message)) {
        by_object.entry(object).or_default().insert(symbol);
    }
    let mut lines = Vec::new();
    for (object, symbols) in &by_object {
        let users = read_object(object).and_then(|data| first_users(&data, symbols)).unwrap_or_default();
        for symbol in symbols {
            let user = users.get(symbol).map_or_else(String::new, |user| format!("{user} of "));
            lines.push(format!("undefined reference to '{symbol}' in {user}{}", object_name(object)));
        }
    }
    if lines.len() > MOST_REPORTED {
        let rest = lines.split_off(MOST_REPORTED).len();
        lines.push(format!("and {rest} more undefined references"));
    }
    lines.join("\n")
}

pub(crate) fn reword(message: &str) -> String {
    if let Some(duplicates) = message.strip_prefix("Duplicate symbols detected: ") {
        let lines = duplicates.lines().map(|line| duplicate(line).unwrap_or_else(|| line.to_owned()));
        return lines.collect::<Vec<_>>().join("\n");
    }
    if let Some((_, rest)) = message.split_once("Couldn't find library `") {
        return format!("cannot find -l{}", rest.split('`').next().unwrap_or(rest));
    }
    if message.contains("outside of bounds") {
        return format!("a reference is out of range; code and static data must fit in 2 GiB\n{}", message.trim_end());
    }
    if message.contains("without linker-plugin support") {
        return "an input holds GCC's -flto bytecode; compile it with -fno-lto or -ffat-lto-objects".to_owned();
    }
    message.trim_end().to_owned()
}

fn duplicate(line: &str) -> Option<String> {
    let (symbol, objects) = line.split_once(", defined in ")?;
    let (first, second) = objects.split_once(" and ")?;
    Some(format!("duplicate symbol '{symbol}', defined in {} and in {}", object_name(first), object_name(second)))
}

fn object_name(object: &str) -> String {
    object.split_once(" @ ").map_or_else(|| object.to_owned(), |(archive, member)| format!("{archive}({member})"))
}

fn read_object(object: &str) -> Option<Vec<u8>> {
    let Some((path, name)) = object.split_once(" @ ") else { return std::fs::read(object).ok() };
    let data = std::fs::read(path).ok()?;
    let archive = Archive::parse(Path::new(path), &data).ok()?;
    Some(archive.members.into_iter().find(|member| member.name == name)?.data.into_owned())
}

/// For each of the symbols, the first function or variable of the object that refers to it.
fn first_users<'a>(data: &[u8], symbols: &BTreeSet<&'a str>) -> Option<BTreeMap<&'a str, String>> {
    let file = object::File::parse(data).ok()?;
    let sized = file.symbols().filter(|symbol| symbol.size() > 0);
    let by_place: BTreeMap<_, _> =
        sized.filter_map(|symbol| Some(((symbol.section_index()?.0, symbol.address()), symbol))).collect();
    let mut users = BTreeMap::new();
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let Some(name) = symbols.get(file.symbol_by_index(index).ok()?.name().ok()?) else { continue };
            let before = by_place.range((section.index().0, 0)..=(section.index().0, offset)).next_back();
            if let Some((_, user)) = before.filter(|(_, user)| offset - user.address() < user.size()) {
                let kind = if user.kind() == SymbolKind::Text { "function" } else { "variable" };
                users.entry(*name).or_insert(format!("{kind} '{}'", user.name().ok()?));
            }
        }
    }
    Some(users)
}
