//! Reading the tables. They are part of the program, so a fault in one is a panic, which any test meets.

use crate::field::Field;
use crate::piece::{Names, NumberPiece, Piece, RegisterPiece, Style};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Table {
    pub forms: Vec<Form>,
    by_mnemonic: FxHashMap<String, Vec<usize>>,
    groups: FxHashMap<&'static str, Vec<Row>>,
    names: FxHashMap<&'static str, Names>,
    /// That of the forms being read.
    extension: Option<&'static str>,
}

pub struct Form {
    pub mnemonic: String,
    pub bits: u32,
    /// The bits that no operand changes.
    pub mask: u32,
    pub pieces: Arc<[Piece]>,
    pub extension: Option<&'static str>,
}

/// One variant of an instruction.
#[derive(Clone, Default)]
struct Row {
    key: &'static str,
    /// What it flips in the opcode.
    bits: u32,
    /// What each `$LETTER` stands for.
    variables: Vec<(&'static str, &'static str)>,
}

impl Table {
    pub fn read(texts: &[&'static str]) -> Table {
        let mut table = Table::default();
        let lines = texts.iter().flat_map(|text| text.lines());
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with("//")).peekable();
        while let Some(heading) = lines.next() {
            let body = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
            let words: Vec<&str> = body.flat_map(str::split_whitespace).collect();
            table.entry(heading, &words).unwrap_or_else(|| panic!("the table's entry '{heading}' is malformed"));
        }
        table
    }

    pub fn forms_of(&self, mnemonic: &str) -> impl Iterator<Item = &Form> {
        self.by_mnemonic.get(mnemonic).into_iter().flatten().map(|&index| &self.forms[index])
    }

    fn entry(&mut self, heading: &'static str, words: &[&'static str]) -> Option<()> {
        let blank_if_dash = |word| if word == "-" { "" } else { word };
        match heading.split_whitespace().collect::<Vec<_>>()[..] {
            ["names", name] => {
                let pair = |word: &&'static str| {
                    let (name, number) = word.split_once('=')?;
                    let number = number.strip_prefix("0x").map_or(number.parse().ok(), hexadecimal)?;
                    Some((blank_if_dash(name), number))
                };
                self.names.insert(name, words.iter().map(pair).collect::<Option<_>>()?);
            }
            ["extension", name] => self.extension = Some(name),
            ["group", name, ref variables @ ..] => {
                let row = |words: &[&'static str]| {
                    let values = words[2..].iter().map(|&word| blank_if_dash(word));
                    let variables = variables.iter().copied().zip(values).collect();
                    Some(Row { key: words[0], bits: hexadecimal(words[1])?, variables })
                };
                self.groups.insert(name, words.chunks(variables.len() + 2).map(row).collect::<Option<_>>()?);
            }
            _ => self.instructions(heading, words)?,
        }
        Some(())
    }

    fn instructions(&mut self, heading: &str, words: &[&str]) -> Option<()> {
        let (groups, template) = heading.split_once('|')?;
        for template in alternatives(template) {
            for row in self.rows(groups)? {
                let pieces = self.pieces(&row.substitute(&template))?;
                let mask = !pieces.iter().fold(0, |mask, piece| mask | piece.mask());
                for pair in words.chunks(2) {
                    let (mnemonic, bits) = (row.substitute(pair[0]), hexadecimal(pair.get(1)?)? ^ row.bits);
                    assert_eq!(bits & !mask, 0, "the opcode of '{mnemonic}' overlaps the operands '{template}'");
                    self.by_mnemonic.entry(mnemonic.clone()).or_default().push(self.forms.len());
                    self.forms.push(Form { mnemonic, bits, mask, pieces: pieces.clone(), extension: self.extension });
                }
            }
        }
        Some(())
    }

    /// Every combination of one row from each of `GROUP` or `GROUP:KEY,KEY`.
    fn rows(&self, groups: &str) -> Option<Vec<Row>> {
        groups.split_whitespace().try_fold(vec![Row::default()], |rows, group| {
            let (name, keys) = group.split_once(':').unwrap_or((group, ""));
            let is_chosen = |row: &&Row| keys.is_empty() || keys.split(',').any(|key| key == row.key);
            let chosen = self.groups.get(name)?.iter().filter(is_chosen);
            Some(rows.iter().flat_map(|row| chosen.clone().map(|other| row.joined(other))).collect())
        })
    }

    fn pieces(&self, template: &str) -> Option<Arc<[Piece]>> {
        let mut spaced = String::new();
        for character in template.chars() {
            match character {
                ',' | '[' | ']' | '(' | ')' | '!' => spaced.extend([' ', character, ' ']),
                _ => spaced.push(character),
            }
        }
        spaced.split_whitespace().map(|word| self.piece(word)).collect()
    }

    fn piece(&self, word: &str) -> Option<Piece> {
        let (sigil, rest) = word.split_at(1);
        let style = match sigil {
            "%" => return register(rest).map(Piece::Register),
            "?" => {
                let (name, field) = rest.split_once(':')?;
                return Some(Piece::Name(self.names.get(name)?.clone(), Field::read(field)?));
            }
            "#" => Style::Hash,
            "^" => Style::Bare,
            ">" => Style::Target,
            _ => return Some(Piece::Literal(word.to_owned())),
        };
        let (rest, relocations) = match rest.split_once('=') {
            Some((rest, name)) => (rest, Some(self.names.get(name)?.clone())),
            None => (rest, None),
        };
        let (meaning, field) = rest.split_once(':')?;
        let (meaning, field) = (meaning.parse().ok()?, Field::read(field)?);
        Some(Piece::Number(NumberPiece { meaning, field, style, relocations }))
    }
}

impl Row {
    fn joined(&self, other: &Row) -> Row {
        Row { key: self.key, bits: self.bits ^ other.bits, variables: [&self.variables[..], &other.variables].concat() }
    }

    fn substitute(&self, text: &str) -> String {
        let mut parts = text.split('$');
        let mut result = parts.next().unwrap_or_default().to_owned();
        for (letter, rest) in parts.map(|part| part.split_at(1)) {
            let found = self.variables.iter().find(|(name, _)| *name == letter);
            result.extend([found.unwrap_or_else(|| panic!("nothing sets ${letter} in '{text}'")).1, rest]);
        }
        result
    }
}

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}

/// The template without its part in braces, if it has one, and then with it.
fn alternatives(template: &str) -> Vec<String> {
    match template.split(['{', '}']).collect::<Vec<_>>()[..] {
        [before, optional, after] => vec![[before, after].concat(), [before, optional, after].concat()],
        _ => vec![template.to_owned()],
    }
}

fn register(text: &str) -> Option<RegisterPiece> {
    let mut parts = text.split('/');
    let first = parts.next()?;
    let (class, fields) = first.split_at(first.find(|character: char| character.is_ascii_digit())?);
    Some(RegisterPiece {
        letter: class.chars().next()?,
        takes_stack_pointer: class.ends_with("sp"),
        highest: if class.ends_with("nz") { 30 } else { 31 },
        fields: fields.split('&').map(Field::read).collect::<Option<_>>()?,
        arrangement: parts.next().unwrap_or_default().to_owned(),
        list: parts.next().and_then(|length| length.parse().ok()),
    })
}
