//! The tokens of a preprocessed resource script.

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// A keyword, a name or an unquoted file name.
    Word(String),
    Number {
        value: u32,
        is_long: bool,
    },
    Text(Text),
    Punctuation(u8),
    End,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Text {
    pub bytes: Vec<u8>,
    pub units: Vec<u16>,
    pub is_wide: bool,
    /// With single backslashes left as they are, as people write them in paths.
    pub as_path: String,
}

#[derive(Clone)]
pub(super) struct Token {
    pub kind: Kind,
    pub file: Rc<str>,
    pub line: u32,
}

/// The number of Windows's code page as an encoding.
pub(super) fn encoding(code_page: u32) -> Result<&'static Encoding> {
    let label = match code_page {
        65001 => "utf-8".to_owned(),
        932 => "shift_jis".to_owned(),
        936 => "gbk".to_owned(),
        949 => "euc-kr".to_owned(),
        950 => "big5".to_owned(),
        866 => "ibm866".to_owned(),
        _ => format!("windows-{code_page}"),
    };
    Encoding::for_label(label.as_bytes()).with_context(|| format!("code page {code_page} is not supported"))
}

pub(super) fn tokenize(source: &[u8], mut chosen: Option<&'static Encoding>) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let (mut file, mut line): (Rc<str>, u32) = ("".into(), 0);
    for bytes in source.split(|byte| *byte == b'\n') {
        line = line.saturating_add(1);
        // Text that is valid UTF-8 is hardly ever anything else, and a UTF-16 script arrives as UTF-8 whatever it says.
        let encoding = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { chosen.unwrap_or(WINDOWS_1252) };
        let text = encoding.decode_without_bom_handling(bytes).0;
        let read = match text.trim_start().strip_prefix('#').map(str::trim) {
            Some(directive) => {
                if let Some((number, name)) = line_marker(directive) {
                    (file, line) = (name.into(), number.saturating_sub(1));
                }
                code_page_pragma(directive).map(|found| chosen = found.or(chosen))
            }
            // Headers are included for their macros, and may hold C.
            None if [".h", ".c", ".hpp"].iter().any(|suffix| file.to_ascii_lowercase().ends_with(suffix)) => Ok(()),
            None => {
                let mut rest = text.trim_start();
                let encodings = (encoding, chosen.unwrap_or(WINDOWS_1252));
                let kinds = std::iter::from_fn(|| (!rest.is_empty()).then(|| next_token(&mut rest, encodings)));
                kinds
                    .into_iter()
                    .try_for_each(|kind| kind.map(|kind| tokens.push(Token { kind, file: file.clone(), line })))
            }
        };
        read.with_context(|| format!("{file}:{line}"))?;
    }
    let (file, line) = tokens.last().map_or((file, line), |last| (last.file.clone(), last.line));
    tokens.push(Token { kind: Kind::End, file, line });
    Ok(tokens)
}

fn line_marker(directive: &str) -> Option<(u32, String)> {
    let (number, rest) = directive.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0.replace("\\\\", "\\")))
}

fn code_page_pragma(directive: &str) -> Result<Option<&'static Encoding>> {
    let compact: String = directive.split_whitespace().collect();
    let Some(page) = compact.strip_prefix("pragmacode_page(") else { return Ok(None) };
    encoding(page.trim_end_matches(')').parse().unwrap_or(1252)).map(Some)
}

/// `encodings` are that of the line, and that of the bytes that escapes give.
fn next_token(rest: &mut &str, encodings: (&'static Encoding, &'static Encoding)) -> Result<Kind> {
    let word_end = |extra: &str| rest.find(|c: char| !c.is_alphanumeric() && !extra.contains(c)).unwrap_or(rest.len());
    let (kind, length) = match rest.as_bytes() {
        [b'"', ..] => text(rest, false, encodings)?,
        [b'L' | b'l', b'"', ..] => text(&rest[1..], true, encodings).map(|(kind, length)| (kind, length + 1))?,
        [b'0'..=b'9', ..] => (number(&rest[..word_end("")])?, word_end("")),
        [b';', ..] => (Kind::Punctuation(b';'), rest.len()),
        [byte, ..] if b"{},|&^+-*/%~()=".contains(byte) => (Kind::Punctuation(*byte), 1),
        _ => match word_end("_.\\/:-$") {
            0 => bail!("unexpected '{}'", rest.chars().next().unwrap_or_default()),
            end => (Kind::Word(rest[..end].to_owned()), end),
        },
    };
    *rest = rest[length..].trim_start();
    Ok(kind)
}

fn number(spelling: &str) -> Result<Kind> {
    let lower = spelling.to_ascii_lowercase();
    let digits = lower.trim_end_matches(['l', 'u']);
    let (digits, radix) = match digits.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value =
        u32::from_str_radix(digits, radix).ok().with_context(|| format!("'{spelling}' is not a 32-bit number"))?;
    Ok(Kind::Number { value, is_long: lower.contains('l') })
}

/// A string, in which `""` is a quote. Returns its length in the source too.
fn text(source: &str, is_wide: bool, (own, escaped): (&'static Encoding, &'static Encoding)) -> Result<(Kind, usize)> {
    let mut text = Text { is_wide, ..Text::default() };
    let mut escaped_bytes = Vec::new();
    let mut rest = &source[1..];
    loop {
        let escape = rest.strip_prefix('\\').and_then(|after| escape(after, is_wide));
        if escape.is_none() {
            text.units
                .extend(escaped.decode_without_bom_handling(&std::mem::take(&mut escaped_bytes)).0.encode_utf16());
        }
        if let Some((value, length)) = escape {
            text.bytes.push(value as u8);
            if is_wide {
                text.units.push(value)
            } else {
                escaped_bytes.push(value as u8)
            }
            rest = &rest[1 + length..];
            continue;
        }
        let character = rest.chars().next().context("the string has no end")?;
        let (spelling, after) = rest.split_at(character.len_utf8());
        rest = after;
        if character == '"' {
            let Some(after) = rest.strip_prefix('"') else { break };
            rest = after;
        }
        text.bytes.extend(own.encode(spelling).0.iter());
        text.units.extend(spelling.encode_utf16());
    }
    let length = source.len() - rest.len();
    text.as_path = source[1..length - 1].replace("\\\\", "\\");
    Ok((Kind::Text(text), length))
}

/// The value of what follows a backslash, and its length.
fn escape(after: &str, is_wide: bool) -> Option<(u16, usize)> {
    let digits = |text: &str, radix: u32, most: usize| {
        let length = text.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        Some((u16::from_str_radix(&text[..length], radix).ok()?, length))
    };
    let simple = match *after.as_bytes().first()? {
        b'x' | b'X' => {
            return digits(&after[1..], 16, if is_wide { 4 } else { 2 }).map(|(value, length)| (value, length + 1));
        }
        b'0'..=b'7' => return digits(after, 8, 3),
        // Menus take this code to mean "align the rest to the right".
        b'a' | b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        byte @ (b'\\' | b'"') => byte,
        _ => return None,
    };
    Some((simple.into(), 1))
}
