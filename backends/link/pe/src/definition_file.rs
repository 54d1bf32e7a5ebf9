//! Module definition (`.def`) files.

use crate::exports::Export;
use crate::model::Linker;
use crate::options::{parse_version, set_sizes};
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::command_line::number;
use std::io::Read;

impl Linker<'_> {
    pub fn load_definition_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut decoded = Vec::new();
        let mut reader =
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes);
        reader.read_to_end(&mut decoded)?;
        let mut in_exports = false;
        for (line, text) in (1..).zip(String::from_utf8_lossy(&decoded).lines()) {
            self.definition_line(&words(text), &mut in_exports).with_context(|| format!("{name}:{line}"))?;
        }
        Ok(())
    }

    fn definition_line(&mut self, words: &[&str], in_exports: &mut bool) -> Result<()> {
        let header = &mut self.options.header;
        match words {
            [] | ["DESCRIPTION", ..] => {}
            ["EXPORTS", rest @ ..] => {
                *in_exports = true;
                self.definition_line(rest, in_exports)?;
            }
            [keyword @ ("LIBRARY" | "NAME"), rest @ ..] => {
                self.options.is_dll |= *keyword == "LIBRARY";
                let name = match rest {
                    [name @ .., "BASE", "=", base] => {
                        header.image_base = Some(number(base)?);
                        name
                    }
                    name => name,
                };
                if let [name] = name {
                    let suffix = if *keyword == "LIBRARY" { ".dll" } else { ".exe" };
                    self.options.module_name =
                        format!("{}{}", unquote(name), if name.contains('.') { "" } else { suffix });
                }
            }
            ["STACKSIZE", sizes @ ..] => set_sizes(&mut header.stack, &sizes.concat())?,
            ["HEAPSIZE", sizes @ ..] => set_sizes(&mut header.heap, &sizes.concat())?,
            ["VERSION", version] => header.image_version = parse_version(version)?,
            [keyword @ ("SECTIONS" | "SEGMENTS" | "IMPORTS" | "STUB"), ..] => bail!("{keyword} is not supported"),
            [name, rest @ ..] if *in_exports => self.add_export(export(name, rest)?),
            [word, ..] => bail!("expected LIBRARY, NAME or EXPORTS, but found '{word}'"),
        }
        Ok(())
    }
}

/// `name [= symbol] [@ordinal] [NONAME] [DATA] [PRIVATE] [== exported name]`
pub(crate) fn export(name: &str, mut rest: &[&str]) -> Result<Export> {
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
