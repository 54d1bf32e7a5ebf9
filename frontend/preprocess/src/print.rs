//! What `-E` prints.

use crate::literal::quote;
use crate::macros::MacroIndex;
use crate::scan::TERMINATOR;
use crate::token::flag;
use crate::{Language, Preprocessor, PrintMacros, PrintOptions, Token, TokenKind};
use gantry_source::{Location, PathId};
use std::io::Write;

/// A longer run of empty lines becomes a line marker.
const MOST_EMPTY_LINES: u32 = 8;
const EMBEDDED_BYTES_PER_LINE: usize = 32;

pub struct Printer {
    options: PrintOptions,
    text: Vec<u8>,
    /// The place that a reader of the output takes the current line for.
    path: Option<PathId>,
    line: u32,
    /// The last token on the current line.
    previous: Option<Token>,
}

impl Printer {
    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push(b'\n');
            self.line = self.line.wrapping_add(1);
        }
    }

    fn write_line(&mut self, parts: &[&[u8]]) {
        self.end_line();
        self.text.extend(parts.concat());
        self.text.push(b'\n');
        self.line = self.line.wrapping_add(1);
    }
}

impl Preprocessor<'_> {
    /// Runs to the end of the input, and returns what `-E` prints.
    pub fn print(&mut self, options: PrintOptions) -> Vec<u8> {
        let mut printer = Printer { options, text: Vec::new(), path: None, line: 0, previous: None };
        if !options.no_line_markers {
            printer.write_line(&[b"# 0 ", &quote(self.main_name.as_bytes())]);
        }
        self.printer = Some(Box::new(printer));
        loop {
            let token = self.read_expanded();
            if token.kind == TokenKind::End || self.context.diagnostics.has_stopped() {
                break;
            }
            self.with_printer(|this, printer| this.write_token(printer, token));
            self.spend_on_text(self.spelling(token).len());
        }
        let mut printer = self.printer.take().expect("it was set above");
        printer.end_line();
        if options.macros == PrintMacros::Only {
            printer.text.clear();
            self.macros.defined().into_iter().for_each(|index| self.write_definition(&mut printer, index));
        }
        printer.text
    }

    #[inline]
    fn with_printer(&mut self, write: impl FnOnce(&mut Self, &mut Printer)) {
        if let Some(mut printer) = self.printer.take() {
            write(self, &mut printer);
            self.printer = Some(printer);
        }
    }

    pub(crate) fn keeps_comments(&self) -> bool {
        self.printer.as_ref().is_some_and(|printer| printer.options.keep_comments)
    }

    /// Marks the start of a file.
    pub(crate) fn print_entry(&mut self, directive: Location, start: Location) {
        self.with_printer(|this, printer| {
            if directive != Location::NONE && !printer.options.no_line_markers {
                this.move_to(printer, directive);
            }
            this.write_marker(printer, start, if directive == Location::NONE { "" } else { " 1" });
        });
    }

    pub(crate) fn print_line_marker(&mut self, location: Location, flag: &str) {
        self.with_printer(|this, printer| this.write_marker(printer, location, flag));
    }

    /// For `-dD`, prints the `#define` or `#undef` that has just been obeyed.
    #[inline]
    pub(crate) fn print_definition_in_place(&mut self, name: Token) {
        self.with_printer(|this, printer| {
            if matches!(printer.options.macros, PrintMacros::InPlace | PrintMacros::NamesInPlace) {
                this.move_to(printer, name.location);
                match this.macros.state(name.name()).definition {
                    Some(_) if printer.options.macros == PrintMacros::NamesInPlace => {
                        printer.write_line(&[b"#define ", this.spelling(name)])
                    }
                    Some(index) => this.write_definition(printer, index),
                    None => printer.write_line(&[b"#undef ", this.spelling(name)]),
                }
            }
        });
    }

    fn write_definition(&mut self, printer: &mut Printer, index: MacroIndex) {
        if let Some(definition) = self.definition(index) {
            let name = self.context.names.text(self.macros.get(index).name);
            printer.write_line(&[b"#define ", name.as_bytes(), &self.definition_text(definition)]);
        }
    }

    fn write_marker(&self, printer: &mut Printer, location: Location, flag: &str) {
        let sources = &self.context.sources;
        let Some(position) = sources.position(location) else { return };
        printer.end_line();
        if !printer.options.no_line_markers {
            let system = if sources.is_in_system_header(sources.call_site(location)) { " 3 4" } else { "" };
            let (start, path) = (format!("# {} ", position.line), quote(sources.path(position.path).as_bytes()));
            printer.write_line(&[start.as_bytes(), &path, flag.as_bytes(), system.as_bytes()]);
        }
        (printer.path, printer.line) = (Some(position.path), position.line);
    }

    /// Starts a line of output that stands for the location's line, and returns the location's column.
    fn move_to(&self, printer: &mut Printer, location: Location) -> u32 {
        printer.end_line();
        let Some(position) = self.context.sources.position(location) else { return 1 };
        let gap = position.line.wrapping_sub(printer.line);
        if printer.path != Some(position.path) || gap >= MOST_EMPTY_LINES || printer.options.no_line_markers {
            self.write_marker(printer, location, "");
        } else {
            printer.text.extend(std::iter::repeat_n(b'\n', gap as usize));
            printer.line = position.line;
        }
        position.column
    }

    fn write_token(&self, printer: &mut Printer, token: Token) {
        if token.kind == TokenKind::Pragma {
            self.move_to(printer, token.location);
            return printer.write_line(&[b"#pragma ", &self.joined_text(self.pragma_tokens(token))]);
        }
        match printer.previous {
            Some(previous) if !token.has(flag::LINE_START) || self.follows_on_line(printer, previous, token) => {
                if token.has(flag::SPACING) || self.would_join(previous, token) {
                    printer.text.push(b' ');
                }
            }
            _ => {
                let column = self.move_to(printer, token.location);
                let indent = if token.has(flag::LINE_START) { column as usize - 1 } else { 0 };
                printer.text.extend(std::iter::repeat_n(b' ', indent));
            }
        }
        printer.previous = Some(token);
        let text = self.spelling(token);
        printer.text.extend_from_slice(text);
        match token.kind {
            TokenKind::Embed => write_bytes(printer, self.embedded(token)),
            TokenKind::Comment | TokenKind::String => {
                printer.line = printer.line.wrapping_add(memchr::memchr_iter(b'\n', text).count() as u32);
            }
            _ => {}
        }
    }

    /// A token after a comment that starts its line also counts as the first of that line.
    fn follows_on_line(&self, printer: &Printer, previous: Token, token: Token) -> bool {
        previous.kind == TokenKind::Comment
            && self.context.sources.position(token.location).is_some_and(|position| position.line == printer.line)
    }

    /// Whether the two tokens, with nothing between them, would be read as other tokens.
    fn would_join(&self, previous: Token, token: Token) -> bool {
        use TokenKind::*;
        let stands_alone = |kind| matches!(kind, LeftParen | RightParen | Comma | Semicolon | Embed);
        match (previous.kind, token.kind) {
            (first, second) if stands_alone(first) || stands_alone(second) => false,
            (Identifier, Dot | Arrow | LeftBracket | RightBracket) | (Arrow | Star | String | Comment, Identifier) => {
                false
            }
            // As in `v ## 1.4s`, which names a register.
            (Identifier, Number) if self.options.language == Language::Assembly => {
                !self.spelling(token).contains(&b'.')
            }
            (Slash, Slash | Star | SlashEqual | StarEqual | Comment) => true,
            (Dot, Dot) | (Question, Question) => previous.location.plus(1) != token.location,
            _ => {
                let first = self.spelling(previous);
                let mut text = smallvec::SmallVec::<[u8; 64]>::from_slice(first);
                text.extend_from_slice(self.spelling(token));
                text.extend_from_slice(TERMINATOR);
                self.dialect.scan(&text, 0).1 > first.len()
            }
        }
    }
}

fn write_bytes(printer: &mut Printer, bytes: &[u8]) {
    for (index, byte) in bytes.iter().enumerate() {
        let ends_line = index % EMBEDDED_BYTES_PER_LINE == EMBEDDED_BYTES_PER_LINE - 1;
        let separator = if index + 1 == bytes.len() {
            ""
        } else if ends_line {
            ",\n"
        } else {
            ","
        };
        write!(printer.text, "{byte}{separator}").expect("writing to memory cannot fail");
        printer.line = printer.line.wrapping_add(u32::from(separator.len() > 1));
    }
}
