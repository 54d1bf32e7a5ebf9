//! Notes: the source's attributes and pragmas, and the facts that plugins attach.

use crate::boundary::{c_string, host_str, items};
use crate::*;
use gantry_plugin_abi::{self as abi, ArgumentKind, NoteArgument, Subject, SubjectKind};
use std::ptr::null;

/// An attribute or a pragma of the source, or a fact that a plugin has attached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// As it was registered or set; for the `annotate` attribute, its first argument.
    pub name: &'static str,
    /// Its arguments.
    pub arguments: Vec<Argument<'static>>,
    /// Where it is written; unknown if a plugin set it.
    pub position: Position,
}

/// An argument of a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// An integer.
    Number(i64),
    /// The contents of a string literal.
    String(&'a str),
    /// Any other token, such as an identifier.
    Word(&'a str),
}

/// What has notes within a function: an [`Inst`], a [`Slot`], a [`Value`], or a loop as `(&loops, id)`.
#[derive(Clone, Copy, Debug)]
pub struct InFunction(SubjectKind, u32);

/// What has notes outside functions: a [`Symbol`], a [`Declaration`], a [`CType`], a member as `(record, index)`, or
/// [`InModule::WHOLE`].
#[derive(Clone, Copy, Debug)]
pub struct InModule(SubjectKind, u32, u32);

impl InModule {
    /// The module itself.
    pub const WHOLE: InModule = InModule(SubjectKind::Module, 0, 0);

    fn subject(self) -> Subject {
        Subject { kind: self.0, handle: self.1, member: self.2, function: null() }
    }
}

macro_rules! subjects {
    ($($from:ty => |$it:pat_param| $to:ident($($part:expr),*);)*) => {$(
        impl From<$from> for $to {
            fn from($it: $from) -> $to {
                $to($($part),*)
            }
        }
    )*};
}

subjects! {
    Inst => |inst| InFunction(SubjectKind::Inst, inst.0);
    Slot => |slot| InFunction(SubjectKind::Slot, slot.0);
    Value => |value| InFunction(SubjectKind::Value, value.0);
    (&Loops, Loop) => |(loops, id)| InFunction(SubjectKind::Loop, loops.header(id).0);
    Symbol => |symbol| InModule(SubjectKind::Symbol, symbol.0, 0);
    Declaration => |declaration| InModule(SubjectKind::Declaration, declaration.0, 0);
    CType => |ty| InModule(SubjectKind::Type, ty.0, 0);
    (CType, u32) => |(record, member)| InModule(SubjectKind::Member, record.0, member);
}

/// Notes. They follow their subject through cloning, inlining, `.clif` and `-flto`.
impl Function {
    fn subject(&self, InFunction(kind, handle): InFunction) -> Subject {
        Subject { kind, handle, member: 0, function: self.raw() }
    }

    /// The notes of an instruction, a slot, a value or a loop. A slot and a value have those of their variable.
    pub fn notes(&self, of: impl Into<InFunction>) -> Vec<Note> {
        read(self.subject(of.into()))
    }

    /// The first of them that has this name.
    pub fn note(&self, of: impl Into<InFunction>, name: &str) -> Option<Note> {
        self.notes(of).into_iter().find(|note| note.name == name)
    }

    /// Attaches a note to an instruction, a slot or a loop, in the place of its own of this name.
    pub fn set_note(&mut self, of: impl Into<InFunction>, name: &str, arguments: &[Argument]) {
        write(Subject { function: self.raw_mut(), ..self.subject(of.into()) }, name, arguments);
    }

    /// Removes the own notes of this name from an instruction, a slot or a loop.
    pub fn remove_note(&mut self, of: impl Into<InFunction>, name: &str) {
        let subject = Subject { function: self.raw_mut(), ..self.subject(of.into()) };
        host!(remove_note(subject, c_string(name).as_ptr()));
    }

    /// Gives an instruction the notes and the paths of one that it replaces.
    pub fn copy_notes(&mut self, from: Inst, to: Inst) {
        host!(copy_notes(self.raw_mut(), from, to));
    }
}

/// Notes outside functions.
impl Symbols {
    /// The notes of a symbol, a declaration, a type, a member or the module. A typedef has those of what it names too.
    pub fn notes(&self, of: impl Into<InModule>) -> Vec<Note> {
        read(of.into().subject())
    }

    /// The first of them that has this name.
    pub fn note(&self, of: impl Into<InModule>, name: &str) -> Option<Note> {
        self.notes(of).into_iter().find(|note| note.name == name)
    }

    /// Attaches a note, in the place of the subject's own of this name. A function pass may change only its function
    /// and the symbols that it added.
    pub fn set_note(&self, of: impl Into<InModule>, name: &str, arguments: &[Argument]) {
        write(of.into().subject(), name, arguments);
    }

    /// Removes the subject's own notes of this name.
    pub fn remove_note(&self, of: impl Into<InModule>, name: &str) {
        host!(remove_note(of.into().subject(), c_string(name).as_ptr()));
    }
}

fn read(subject: Subject) -> Vec<Note> {
    let argument = |argument: &NoteArgument| match argument.kind {
        ArgumentKind::Number => Argument::Number(argument.number),
        ArgumentKind::String => Argument::String(host_str(argument.text)),
        _ => Argument::Word(host_str(argument.text)),
    };
    let note = |note: &abi::Note| Note {
        name: host_str(note.name),
        arguments: items(&note.arguments).iter().map(argument).collect(),
        position: note.position,
    };
    items(&host!(notes(subject))).iter().map(note).collect()
}

fn write(subject: Subject, name: &str, arguments: &[Argument]) {
    let owned = arguments.iter().map(|&argument| match argument {
        Argument::Number(number) => (ArgumentKind::Number, number, c_string("")),
        Argument::String(text) => (ArgumentKind::String, 0, c_string(text)),
        Argument::Word(text) => (ArgumentKind::Word, 0, c_string(text)),
    });
    let owned: Vec<_> = owned.collect();
    let borrowed: Vec<_> =
        owned.iter().map(|&(kind, number, ref text)| NoteArgument { kind, number, text: text.as_ptr() }).collect();
    host!(set_note(subject, c_string(name).as_ptr(), borrowed.as_ptr(), borrowed.len()));
}
