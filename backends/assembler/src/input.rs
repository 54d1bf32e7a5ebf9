//! The stack of files and expansions being read, and how their text splits into statements.

use crate::cursor::Cursor;
use gantry_machine::{Architecture, Object, Origin};
use std::io::Read;
use std::sync::Arc;

const MAX_DEPTH: usize = 200;
/// The text that macros, repeats and includes may produce in all.
const MAX_EXPANSION: u64 = 64 << 20;
/// What one expansion costs beyond its text, so that empty ones count too.
const EXPANSION_COST: u64 = 4;

#[derive(Default)]
pub struct Input {
    frames: Vec<Frame>,
    expanded: u64,
}

struct Frame {
    text: Arc<[u8]>,
    at: usize,
    origin: Origin,
    kind: FrameKind,
}

#[derive(Clone, Copy)]
pub enum FrameKind {
    File,
    /// Its statements are all said to be on the line that invoked it. `conditions` were open at that line.
    Macro {
        conditions: usize,
    },
    Repeat {
        more: u64,
        start: Origin,
    },
}

/// Strips a byte order mark, and transcodes UTF-16.
pub fn decode(bytes: &[u8]) -> Arc<[u8]> {
    let mut text = Vec::with_capacity(bytes.len());
    let mut reader = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    reader.read_to_end(&mut text).expect("reading memory cannot fail");
    text.into()
}

/// The start of the input of this name.
pub fn first_line(object: &mut Object, name: &str) -> Origin {
    let input = object.inputs.iter().rposition(|known| known == name).unwrap_or_else(|| {
        object.inputs.push(name.to_owned());
        object.inputs.len() - 1
    });
    Origin { input: input as u32, line: 1 }
}

impl Input {
    /// Past a limit, all input is dropped, since every later line might meet it again.
    pub fn push(&mut self, text: Arc<[u8]>, origin: Origin, kind: FrameKind) -> Result<(), String> {
        if !self.frames.is_empty() {
            let times = if let FrameKind::Repeat { more, .. } = kind { more.saturating_add(1) } else { 1 };
            self.expanded = self.expanded.saturating_add(times.saturating_mul(text.len() as u64 + EXPANSION_COST));
        }
        self.check_room(0)?;
        if self.frames.len() == MAX_DEPTH {
            self.stop();
            return Err(format!("macros and includes nest more than {MAX_DEPTH} deep"));
        }
        self.frames.push(Frame { text, at: 0, origin, kind });
        Ok(())
    }

    /// Fails if an expansion of this size would pass the limit.
    pub fn check_room(&mut self, size: usize) -> Result<(), String> {
        if self.expanded.saturating_add(size as u64) <= MAX_EXPANSION {
            return Ok(());
        }
        self.stop();
        Err(format!("macros, repeats and includes expand to more than {} MiB", MAX_EXPANSION >> 20))
    }

    pub fn stop(&mut self) {
        self.frames.clear();
    }

    /// Leaves the innermost macro, and gives the number of conditions that were open outside it.
    pub fn leave_macro(&mut self) -> Option<usize> {
        let (index, conditions) = self.frames.iter().enumerate().rev().find_map(|(index, frame)| match frame.kind {
            FrameKind::Macro { conditions } => Some((index, conditions)),
            _ => None,
        })?;
        self.frames.truncate(index);
        Some(conditions)
    }

    /// Puts the next statement, without its comments, into `statement`.
    pub fn next(&mut self, statement: &mut Vec<u8>, object: &mut Object) -> Option<Origin> {
        loop {
            let frame = self.frames.last_mut()?;
            if frame.at < frame.text.len() {
                let origin = frame.origin;
                frame.read(statement, object);
                if !statement.trim_ascii().is_empty() {
                    return Some(origin);
                }
            } else if let FrameKind::Repeat { more: more @ 1.., start } = &mut frame.kind {
                *more -= 1;
                (frame.at, frame.origin) = (0, *start);
            } else {
                self.frames.pop();
            }
        }
    }
}

impl Frame {
    fn read(&mut self, statement: &mut Vec<u8>, object: &mut Object) {
        statement.clear();
        let text = &self.text[..];
        let mut lines = 0;
        let starts_line = self.at == 0 || text[self.at - 1] == b'\n';
        let start = self.at;
        while self.at < text.len() {
            let rest = &text[self.at..];
            let plain = rest.iter().position(|byte| matches!(byte, b'\n' | b';' | b'#' | b'/' | b'"' | b'\''));
            let (plain, rest) = rest.split_at(plain.unwrap_or(rest.len()));
            statement.extend_from_slice(plain);
            self.at += plain.len();
            let line = || &rest[..rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())];
            let length = match rest {
                [] => 0,
                [end @ (b'\n' | b';'), ..] => {
                    lines += u32::from(*end == b'\n');
                    self.at += 1;
                    break;
                }
                [b'/', b'*', inner @ ..] => {
                    let length = inner.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |end| end + 4);
                    lines += rest[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
                    statement.push(b' ');
                    length
                }
                // On AArch64 it marks an immediate, unless it starts the statement.
                [b'#', ..] if object.architecture == Architecture::Aarch64 && !statement.trim_ascii().is_empty() => {
                    statement.push(b'#');
                    1
                }
                [b'#', ..] => {
                    if starts_line && self.at == start && matches!(self.kind, FrameKind::File) {
                        self.origin = line_marker(line(), self.origin, object).unwrap_or(self.origin);
                    }
                    line().len()
                }
                [b'/', b'/', ..] => line().len(),
                [b'/', ..] if statement.trim_ascii().is_empty() => line().len(),
                _ => {
                    let length = literal_length(rest);
                    statement.extend_from_slice(&rest[..length]);
                    length
                }
            };
            self.at += length;
        }
        if !matches!(self.kind, FrameKind::Macro { .. }) {
            self.origin.line = self.origin.line.wrapping_add(lines);
        }
    }
}

/// The length of the string or character constant that starts `text`; 1 for anything else.
pub fn literal_length(text: &[u8]) -> usize {
    let closed = |length: usize| length + usize::from(text.get(length) == Some(&b'\''));
    match text {
        [b'\'', b'\\', escaped, ..] if *escaped != b'\n' => closed(3),
        [b'\'', character, ..] if *character != b'\n' => closed(2),
        [b'"', ..] => {
            let mut length = 1;
            loop {
                match text[length..] {
                    [] | [b'\n', ..] => return length,
                    [b'"', ..] => return length + 1,
                    [b'\\', escaped, ..] if escaped != b'\n' => length += 2,
                    _ => length += 1,
                }
            }
        }
        _ => 1,
    }
}

/// Reads the preprocessor's `# 12 "file"`, which says where the next line comes from.
fn line_marker(line: &[u8], current: Origin, object: &mut Object) -> Option<Origin> {
    let mut cursor = Cursor::new(line.strip_prefix(b"#line").unwrap_or(&line[1..]));
    let number: u32 = std::str::from_utf8(cursor.word()).ok()?.parse().ok()?;
    let name = cursor.string().ok()?;
    let input = if name.is_empty() { current.input } else { first_line(object, &String::from_utf8_lossy(&name)).input };
    Some(Origin { input, line: number.wrapping_sub(1) })
}
