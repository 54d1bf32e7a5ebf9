//! `.file` and `.loc`, and the line table that `-g` makes for source without them.

use crate::cursor::{Cursor, Result, text};
use crate::parser::{Mode, Parser};
use gantry_machine::{Item, LineFlags, LineMark, Origin, SourceFile, SymbolId};

const MAX_FILE_NUMBER: usize = 100_000;

/// What one directive leaves for the next.
pub struct Marks {
    /// Between `.def` and `.endef`.
    pub coff_definition: Option<SymbolId>,
    /// The size of the unwind information of the `.seh_proc` in hand, at most.
    pub unwind_size: u16,
    is_statement: bool,
    /// The last line marked, while the assembly's own lines are being marked.
    own_line: Option<Origin>,
}

impl Marks {
    pub fn new(marks_own_lines: bool) -> Marks {
        let own_line = marks_own_lines.then(Origin::default);
        Marks { coff_definition: None, unwind_size: 0, is_statement: true, own_line }
    }
}

impl Parser<'_> {
    pub(super) fn file(&mut self, cursor: &mut Cursor) -> Result {
        let string = |cursor: &mut Cursor| cursor.string().map(|bytes| text(&bytes).into_owned());
        if cursor.peek() == Some(b'"') {
            let name = string(cursor)?;
            if self.mode == Mode::File {
                self.object.source_name = name;
            }
            return Ok(());
        }
        let number: usize = self.integer(cursor)?;
        if number > MAX_FILE_NUMBER {
            return Err(format!("a file's number can be at most {MAX_FILE_NUMBER}"));
        }
        let mut file = SourceFile { directory: String::new(), name: string(cursor)? };
        if cursor.peek() == Some(b'"') {
            file = SourceFile { directory: file.name, name: string(cursor)? };
        }
        if cursor.eat_word("md5") {
            cursor.word();
        }
        if self.marks.own_line.take().is_some() {
            self.object.files.clear();
            self.fragment.items.retain(|item| !matches!(item, Item::Line(_)));
        }
        let files = &mut self.object.files;
        files.resize(files.len().max(number + 1), SourceFile::default());
        if !files[number].name.is_empty() && files[number] != file {
            return Err(format!("file {number} is already '{}'", files[number].name));
        }
        files[number] = file;
        Ok(())
    }

    pub(super) fn loc(&mut self, cursor: &mut Cursor) -> Result {
        let (file, line) = (self.integer(cursor)?, self.integer(cursor)?);
        let column = if cursor.peek().is_some_and(|byte| byte.is_ascii_digit()) { self.integer(cursor)? } else { 0 };
        let mut mark = LineMark { flags: LineFlags::empty(), ..LineMark::new(file, line, column) };
        while !cursor.is_at_end() {
            if let Some((_, flag)) = LineFlags::WORDS.iter().find(|(word, _)| cursor.eat_word(word)) {
                mark.flags |= *flag;
            } else if cursor.eat_word("is_stmt") {
                self.marks.is_statement = self.constant(cursor)? != 0;
            } else if cursor.eat_word("discriminator") {
                mark.discriminator = self.integer(cursor)?;
            } else if cursor.eat_word("isa") {
                self.constant(cursor)?;
            } else if !cursor.eat_word("view") {
                return Err(cursor.expected("an option of '.loc'"));
            } else if matches!(cursor.peek(), Some(b'-' | b'0')) {
                self.constant(cursor)?;
                mark.flags |= LineFlags::FIRST_VIEW;
            } else {
                mark.view = Some(self.named_symbol(cursor)?);
            }
        }
        mark.flags.set(LineFlags::STATEMENT, self.marks.is_statement);
        self.mark(Item::Line(mark));
        Ok(())
    }

    /// Called before each instruction. File 0 is the main source, and each input follows it.
    pub fn mark_own_line(&mut self) {
        if self.marks.own_line.is_none_or(|last| last == self.origin) {
            return;
        }
        self.marks.own_line = Some(self.origin);
        let (files, inputs) = (&mut self.object.files, &self.object.inputs);
        if files.is_empty() {
            let directory = self.state.options.debug_directory.clone().unwrap_or_default();
            files.push(SourceFile { directory, name: inputs[0].clone() });
        }
        let unlisted = inputs[files.len() - 1..].iter();
        files.extend(unlisted.map(|name| SourceFile { directory: String::new(), name: name.clone() }));
        self.mark(Item::Line(LineMark::new(self.origin.input + 1, self.origin.line, 0)));
    }
}
