//! Module definition (`.def`) files.

use crate::Import;
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;

pub enum Statement<'a> {
    /// `LIBRARY` or `NAME`. The name has its suffix.
    Module {
        is_dll: bool,
        name: Option<String>,
        base: Option<&'a str>,
    },
    StackSize(String),
    HeapSize(String),
    Version(&'a str),
    Export(Export),
}

#[derive(Clone, Debug, Default)]
pub struct Export {
    pub name: String,
    /// The definition, or `dll.name` to forward to another DLL.
    pub symbol: String,
    /// The name in the export table, where that is not `name`.
    pub exported_as: Option<String>,
    pub ordinal: Option<u16>,
    pub by_ordinal_only: bool,
    pub is_data: bool,
    /// Left out of the import library.
    pub is_private: bool,
}

impl Export {
    pub fn new(name: &str) -> Export {
        Export { name: name.to_owned(), symbol: name.to_owned(), ..Export::default() }
    }

    /// What follows `-export:` in an object: `name[=symbol][,@ordinal][,NONAME][,DATA][,PRIVATE]`.
    pub fn from_directive(directive: &str) -> Result<Export> {
        let spaced = directive.replace('=', ",=,");
        let words: Vec<&str> = spaced.split(',').collect();
        export(words[0], &words[1..])
    }

    pub fn is_forwarded(&self) -> bool {
        self.symbol != self.name && self.symbol.contains('.')
    }

    pub fn table_name(&self) -> &str {
        self.exported_as.as_ref().unwrap_or(&self.name)
    }

    /// Its entry in an import library.
    pub fn import(&self) -> Option<Import> {
        let Export { name, exported_as, is_data, .. } = self.clone();
        let ordinal = self.ordinal.filter(|_| self.by_ordinal_only);
        (!self.is_private).then_some(Import { name, exported_as, ordinal, is_data })
    }
}

/// Gives each statement to `follow`. An error names the file and the line.
pub fn read_definitions(name: &str, bytes: &[u8], mut follow: impl FnMut(Statement) -> Result<()>) -> Result<()> {
    let mut decoded = Vec::new();
    let mut reader = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes);
    reader.read_to_end(&mut decoded)?;
    let mut in_exports = false;
    for (line, text) in (1..).zip(String::from_utf8_lossy(&decoded).lines()) {
        let followed = statement(&words(text), &mut in_exports).and_then(|found| found.map_or(Ok(()), &mut follow));
        followed.with_context(|| format!("{name}:{line}"))?;
    }
    Ok(())
}

fn statement<'a>(words: &[&'a str], in_exports: &mut bool) -> Result<Option<Statement<'a>>> {
    Ok(Some(match words {
        [] | ["DESCRIPTION", ..] => return Ok(None),
        ["EXPORTS", rest @ ..] => {
            *in_exports = true;
            let Some((name, rest)) = rest.split_first() else { return Ok(None) };
            Statement::Export(export(name, rest)?)
        }
        ["LIBRARY", rest @ ..] => module(true, rest),
        ["NAME", rest @ ..] => module(false, rest),
        ["STACKSIZE", sizes @ ..] => Statement::StackSize(sizes.concat()),
        ["HEAPSIZE", sizes @ ..] => Statement::HeapSize(sizes.concat()),
        ["VERSION", version] => Statement::Version(version),
        [keyword @ ("SECTIONS" | "SEGMENTS" | "IMPORTS" | "STUB"), ..] => bail!("{keyword} is not supported"),
        [name, rest @ ..] if *in_exports => Statement::Export(export(name, rest)?),
        [word, ..] => bail!("expected LIBRARY, NAME or EXPORTS, but found '{word}'"),
    }))
}

fn module<'a>(is_dll: bool, words: &[&'a str]) -> Statement<'a> {
    let (name, base) = match words {
        [name @ .., "BASE", "=", base] => (name, Some(*base)),
        name => (name, None),
    };
    let suffix = if is_dll { ".dll" } else { ".exe" };
    let name = match name {
        [name] if name.contains('.') => Some(unquote(name).to_owned()),
        [name] => Some(format!("{}{suffix}", unquote(name))),
        _ => None,
    };
    Statement::Module { is_dll, name, base }
}

/// `name [= symbol] [@ordinal] [NONAME] [DATA] [PRIVATE] [== exported name]`
fn export(name: &str, mut rest: &[&str]) -> Result<Export> {
    let mut export = Export::new(unquote(name));
    let ordinal =
        |digits: &str| digits.parse().ok().filter(|ordinal| *ordinal != 0).context("an ordinal is from 1 to 65535");
    while let [word, after @ ..] = rest {
        rest = after;
        let mut operand =
            || rest.split_off_first().map(|word| unquote(word)).with_context(|| format!("'{word}' ends the line"));
        match word.to_ascii_uppercase().as_str() {
            "=" => export.symbol = operand()?.to_owned(),
            "==" => export.exported_as = Some(operand()?.to_owned()),
            "@" => export.ordinal = Some(ordinal(operand()?)?),
            "NONAME" => export.by_ordinal_only = true,
            "DATA" | "CONSTANT" => export.is_data = true,
            "PRIVATE" => export.is_private = true,
            _ => {
                export.ordinal = Some(ordinal(word.strip_prefix('@').with_context(|| format!("unexpected '{word}'"))?)?)
            }
        }
    }
    ensure!(export.ordinal.is_some() || !export.by_ordinal_only, "NONAME needs an ordinal");
    Ok(export)
}

fn unquote(word: &str) -> &str {
    word.trim_matches('"')
}

/// Quoted words keep their quotes, so that they are never taken for keywords.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with(';') {
        let end = match rest.as_bytes() {
            [b'"', ..] => rest[1..].find('"').map(|close| close + 2),
            [b'=', b'=', ..] => Some(2),
            [b'=', ..] => Some(1),
            _ => rest.find(|character: char| character.is_whitespace() || "=;".contains(character)),
        };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}
