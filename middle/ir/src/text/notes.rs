//! Notes and source facts as words. A note is `"name"(4,"string",word"word")@FILE:LINE:COLUMN`.

use super::read_module::expect_index;
use super::words::{Words, quoted};
use crate::Symbol;
use crate::debug::Point;
use crate::notes::{Argument, InstNotes, Note, Notes};
use crate::source::{Holder, SourceFacts};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::{self, Write};

/// Each note after a space, the key and `=`.
pub(super) fn note_words(key: &str, notes: &[Note]) -> String {
    let argument_word = |argument: &Argument| match argument {
        Argument::Number(number) => number.to_string(),
        Argument::String(text) => quoted(text).to_string(),
        Argument::Word(text) => format!("word{}", quoted(text)),
    };
    let mut words = String::new();
    for Note { name, arguments, at: Point(file, line, column) } in notes {
        words += &format!(" {key}={}", quoted(name));
        if !arguments.is_empty() {
            words += &format!("({})", arguments.iter().map(argument_word).collect::<Vec<_>>().join(","));
        }
        if *line != 0 {
            words += &format!("@{file}:{line}:{column}");
        }
    }
    words
}

pub(super) fn read_note(words: &mut Words) -> Result<Note, String> {
    let mut note = Note { name: words.string()?, arguments: Vec::new(), at: Point::default() };
    if words.eat('(') {
        note.arguments.push(read_argument(words)?);
        while words.eat(',') {
            note.arguments.push(read_argument(words)?);
        }
        words.expect(')')?;
    }
    if words.eat('@') {
        let (file, line) = words.pair()?;
        note.at = Point(file, line, words.expect(':')?.number()?);
    }
    Ok(note)
}

fn read_argument(words: &mut Words) -> Result<Argument, String> {
    let text = words.0.trim_start();
    if let Some(rest) = text.strip_prefix("word") {
        words.0 = rest;
        return words.string().map(Argument::Word);
    }
    if text.starts_with('"') { words.string().map(Argument::String) } else { words.number().map(Argument::Number) }
}

pub(super) fn inst_words(notes: &InstNotes) -> String {
    let number = |key: &str, number: Option<u32>| number.map(|number| format!(" {key}={number}")).unwrap_or_default();
    let mut words = number("path", notes.path) + &number("copied_path", notes.copied_path);
    if let Some(within) = &notes.within {
        words += &number("loop", Some(within.depth));
        words += &note_words("loop_note", &within.notes);
    }
    words + &note_words("note", &notes.own)
}

/// Reads what follows `key=`, if the key is one of those above.
pub(super) fn read_inst_word(key: &str, words: &mut Words, notes: &mut InstNotes) -> Result<bool, String> {
    match key {
        "path" => notes.path = Some(words.number()?),
        "copied_path" => notes.copied_path = Some(words.number()?),
        "loop" => notes.within.get_or_insert_default().depth = words.number()?,
        "loop_note" => notes.within.get_or_insert_default().notes.push(read_note(words)?),
        "note" => notes.own.push(read_note(words)?),
        _ => return Ok(false),
    }
    Ok(true)
}

pub(super) fn symbol_words(symbol: &Symbol) -> String {
    let declaration = symbol.declaration.map(|number| format!(" declaration={number}"));
    declaration.unwrap_or_default() + &note_words("note", &symbol.notes)
}

pub(super) fn write_source(out: &mut String, source: &SourceFacts) -> fmt::Result {
    write_table(out, "type", &source.types)?;
    write_table(out, "declaration", &source.declarations)?;
    write_table(out, "path", &source.paths)?;
    for (holder, notes) in source.notes.iter().filter(|(_, notes)| !notes.is_empty()) {
        let holder = match holder {
            Holder::Module => "module".to_owned(),
            Holder::Type(ty) => format!("type {ty}"),
            Holder::Member(ty, member) => format!("member {ty}:{member}"),
            Holder::Declaration(declaration) => format!("declaration {declaration}"),
        };
        writeln!(out, "notes {holder}{}", note_words("note", notes))?;
    }
    Ok(())
}

fn write_table(out: &mut String, kind: &str, table: &[impl Serialize]) -> fmt::Result {
    for (number, entry) in table.iter().enumerate() {
        writeln!(out, "{kind} {number} {}", serde_json::to_string(entry).expect("it holds only plain data"))?;
    }
    Ok(())
}

/// Reads the rest of a statement that [`write_source`] writes.
pub(super) fn read_source(kind: &str, words: &mut Words, source: &mut SourceFacts) -> Result<(), String> {
    match kind {
        "type" => read_entry(kind, words, &mut source.types),
        "declaration" => read_entry(kind, words, &mut source.declarations),
        "path" => read_entry(kind, words, &mut source.paths),
        _ => {
            let holder = read_holder(words)?;
            read_notes(words, source.notes.entry(holder).or_default())
        }
    }
}

fn read_entry<T: DeserializeOwned>(kind: &str, words: &mut Words, table: &mut Vec<T>) -> Result<(), String> {
    expect_index(words, kind, table.len())?;
    let json = std::mem::take(&mut words.0);
    table.push(serde_json::from_str(json).map_err(|error| format!("the {kind} is malformed: {error}"))?);
    Ok(())
}

fn read_holder(words: &mut Words) -> Result<Holder, String> {
    match words.word()? {
        "module" => Ok(Holder::Module),
        "type" => words.number().map(Holder::Type),
        "member" => words.pair().map(|(ty, member)| Holder::Member(ty, member)),
        "declaration" => words.number().map(Holder::Declaration),
        word => Err(format!("expected module, type, member or declaration, found '{word}'")),
    }
}

fn read_notes(words: &mut Words, notes: &mut Notes) -> Result<(), String> {
    while !words.is_done() {
        match (words.word()?, words.eat('=')) {
            ("note", true) => notes.push(read_note(words)?),
            (word, _) => return Err(format!("expected a note, found '{word}'")),
        }
    }
    Ok(())
}
