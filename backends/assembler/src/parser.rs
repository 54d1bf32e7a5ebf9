//! The loop over statements, and the state that they share.

use crate::conditions::Condition;
use crate::cursor::{Cursor, Result, lowercase};
use crate::directives::{Marks, Sections};
use crate::input::{self, FrameKind, Input};
use crate::labels::{Labels, Variable};
use crate::macros::Macro;
use crate::{Error, Errors, Options, Syntax, risc};
use gantry_machine::{Encoder, Fragment, InstructionSet, Item, Object, Origin, SectionId, SymbolId, instruction_set};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

const MAX_ERRORS: usize = 50;

/// What lasts from one `asm` statement to the next.
pub struct State {
    pub options: Options,
    pub macros: FxHashMap<Vec<u8>, Arc<Macro>>,
    /// The number of macros expanded so far, which `\@` gives.
    pub expansions: u32,
    /// `.altmacro` is in force.
    pub has_alternate_macros: bool,
    pub variables: FxHashMap<SymbolId, Variable>,
    /// Those that earlier statements defined.
    pub earlier_labels: FxHashSet<SymbolId>,
    pub risc: risc::Settings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    /// The items become part of compiled code, which may be printed.
    Inline,
}

pub struct Parser<'a> {
    pub state: &'a mut State,
    pub object: &'a mut Object,
    pub mode: Mode,
    pub syntax: Syntax,
    pub input: Input,
    /// Of the statement in hand.
    pub origin: Origin,
    pub conditions: Vec<Condition>,
    pub fragment: Fragment,
    pub labels: Labels,
    pub sections: Sections,
    pub marks: Marks,
    pub encoder: Encoder,
    /// `None` for x86-64.
    pub set: Option<InstructionSet>,
    pub risc: risc::Progress,
    /// How deep in parentheses and unary operators the expression in hand is.
    pub nesting: u32,
    recorded_origin: Origin,
    errors: Vec<Error>,
}

impl State {
    pub fn new(options: &Options) -> State {
        State {
            options: options.clone(),
            macros: FxHashMap::default(),
            expansions: 0,
            has_alternate_macros: false,
            variables: FxHashMap::default(),
            earlier_labels: FxHashSet::default(),
            risc: risc::Settings::new(options),
        }
    }
}

impl<'a> Parser<'a> {
    pub fn new(state: &'a mut State, object: &'a mut Object, section: SectionId, mode: Mode) -> Parser<'a> {
        Parser {
            syntax: if instruction_set(object.architecture).is_some() { Syntax::Att } else { state.options.syntax },
            marks: Marks::new(mode == Mode::File && state.options.debug_directory.is_some()),
            set: instruction_set(object.architecture),
            risc: risc::Progress::default(),
            state,
            object,
            mode,
            input: Input::default(),
            origin: Origin::default(),
            conditions: Vec::new(),
            fragment: Fragment::new(section),
            labels: Labels::default(),
            sections: Sections::new(section),
            encoder: Encoder::default(),
            nesting: 0,
            recorded_origin: Origin::default(),
            errors: Vec::new(),
        }
    }

    pub fn run(mut self, name: &str, text: Arc<[u8]>) -> std::result::Result<Fragment, Errors> {
        let start = input::first_line(self.object, name);
        self.input.push(text, start, FrameKind::File).expect("the first input meets no limit");
        let mut statement = Vec::new();
        while let Some(origin) = self.input.next(&mut statement, self.object) {
            self.origin = origin;
            if let Err(message) = self.statement(&mut Cursor::new(&statement)) {
                self.report(self.origin, message);
            }
        }
        if let Some(open) = self.conditions.last().filter(|_| self.errors.is_empty()) {
            self.report(open.origin, "this '.if' has no '.endif'".to_owned());
        }
        self.finish_literals();
        self.finish_labels();
        self.finish_sections();
        self.finish_late_instructions();
        self.fragment.push(Item::Source(Origin::default()));
        if self.errors.is_empty() { Ok(self.fragment) } else { Err(Errors(self.errors)) }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result {
        if self.is_skipping() {
            return self.skipped_statement(cursor);
        }
        while self.label(cursor)? {}
        if cursor.is_at_end() || self.assignment(cursor)? {
            return Ok(());
        }
        let mut rest = *cursor;
        let word = lowercase(rest.word());
        if let Some(definition) = self.state.macros.get(&word[..]).cloned() {
            return self.expand_macro(&definition, &mut rest);
        }
        match (word.split_first(), self.set) {
            (Some((b'.', name)), set) => {
                let own = set.and_then(|set| self.risc_directive(set, name, &mut rest));
                own.unwrap_or_else(|| self.directive(name, &mut rest)).and_then(|()| rest.expect_end())
            }
            (_, Some(set)) => self.risc_instruction(set, cursor),
            (_, None) => self.instruction(cursor),
        }
    }

    pub fn report(&mut self, origin: Origin, message: String) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(self.object.error(origin, message));
        } else {
            self.input.stop();
        }
    }

    pub fn warn(&mut self, message: impl ToString) {
        if self.object.warnings.len() < MAX_ERRORS {
            let warning = self.object.error(self.origin, message);
            self.object.warnings.push(warning);
        }
    }

    /// Adds an item that takes no room.
    pub fn mark(&mut self, item: Item) {
        if std::mem::replace(&mut self.recorded_origin, self.origin) != self.origin {
            self.fragment.push(Item::Source(self.origin));
        }
        self.fragment.push(item);
    }

    /// Adds an item whose size is known here, or is left to layout.
    pub fn emit(&mut self, item: Item, size: Option<usize>) {
        if let Some(set) = self.set {
            self.note_contents(set, Some(&item), size);
        }
        self.mark(item);
        self.labels.advance(size);
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result {
        if bytes.iter().any(|&byte| byte != 0) {
            self.require_contents()?;
        }
        if let Some(set) = self.set {
            self.note_contents(set, None, Some(bytes.len()));
        }
        self.fragment.bytes(bytes);
        self.labels.advance(Some(bytes.len()));
        Ok(())
    }
}
