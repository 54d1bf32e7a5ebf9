//! The host functions for notes.

use super::kept::{Kept, c_text, keep};
use super::source::{check_declaration, check_type, position, source_of, variable_in_slot, variable_in_value};
use super::{array, edit, find, serve, text};
use crate::scope::Scope;
use gantry_edit::function::Func;
use gantry_edit::{Checked, require};
use gantry_ir::debug::{self, Point};
use gantry_ir::notes::{self as stored, Argument, Notes};
use gantry_ir::source::{Holder, SourceFacts};
use gantry_plugin_abi::*;
use std::ffi::c_char;

thread_local! {
    static ARGUMENTS: Kept<NoteArgument> = Kept::default();
    static NOTES: Kept<Note> = Kept::default();
}

pub extern "C" fn notes(subject: Subject) -> List<Note> {
    serve("notes", |scope| {
        let lists = notes_of(scope, subject)?;
        Ok(keep(&NOTES, lists.iter().flat_map(|notes| notes.iter()).map(describe).collect()))
    })
}

/// A subject's own, and then those of what it stands for.
fn notes_of(scope: &Scope, subject: Subject) -> Checked<Vec<Notes>> {
    let (source, function) = (source_of(scope), || find(scope, subject.function));
    let of_variable = |declaration: Declaration| source.notes_of(Holder::Declaration(declaration.0));
    Ok(match subject.kind {
        SubjectKind::Symbol => vec![scope.symbols().check(Symbol(subject.handle))?.notes.clone()],
        SubjectKind::Value => {
            vec![of_variable(variable_in_value(source, function()?, Value(subject.handle))?.declaration)]
        }
        SubjectKind::Inst | SubjectKind::Loop => vec![own_notes(function()?, subject)?],
        SubjectKind::Slot => {
            let variable = variable_in_slot(source, function()?, Slot(subject.handle))?;
            vec![own_notes(function()?, subject)?, of_variable(variable)]
        }
        SubjectKind::Type => {
            let layers = source.layers(check_type(source, CType(subject.handle))?);
            layers.flatten().map(|ty| source.notes_of(Holder::Type(ty))).collect()
        }
        _ => vec![source.notes_of(holder(source, subject)?)],
    })
}

/// Those of an instruction, a slot or a loop.
fn own_notes(func: &Func, Subject { kind, handle, .. }: Subject) -> Checked<Notes> {
    let notes = match kind {
        SubjectKind::Inst => {
            func.check_inst(Inst(handle)).map(|()| func.notes.insts.get(&Inst(handle)).map(|it| &it.own))
        }
        SubjectKind::Slot => func.check_slot(Slot(handle)).map(|()| func.notes.slots.get(&Slot(handle))),
        _ => loop_of(func, Block(handle)).map(|id| func.source_loop(id).map(|within| &within.notes)),
    };
    Ok(notes?.cloned().unwrap_or_default())
}

fn loop_of(func: &Func, block: Block) -> Checked<Loop> {
    func.check_block(block)?;
    func.loops().innermost[block].some().ok_or_else(|| format!("{block} is in no loop"))
}

fn holder(source: &SourceFacts, Subject { kind, handle, member, .. }: Subject) -> Checked<Holder> {
    match kind {
        SubjectKind::Module => Ok(Holder::Module),
        SubjectKind::Declaration => check_declaration(source, Declaration(handle)).map(|_| Holder::Declaration(handle)),
        SubjectKind::Type => {
            check_type(source, CType(handle))?.map(Holder::Type).ok_or("'void' has no notes".to_owned())
        }
        SubjectKind::Member => {
            let record = source.plain(check_type(source, CType(handle))?);
            match (record, source.get(record)) {
                (Some(record), Some(debug::Type::Record { members, .. })) if (member as usize) < members.len() => {
                    Ok(Holder::Member(record, member))
                }
                _ => Err(format!("'{}' has no member {member}", source.spelling(record))),
            }
        }
        SubjectKind::Value => Err("a value has only its variable's notes; use its instruction".to_owned()),
        _ => Err(format!("{} is no kind of subject", kind.0)),
    }
}

fn describe(note: &stored::Note) -> Note {
    let argument = |argument: &Argument| {
        let (kind, number, text) = match argument {
            Argument::Number(number) => (ArgumentKind::Number, *number, c_text(&number.to_string())),
            Argument::String(text) => (ArgumentKind::String, 0, c_text(text)),
            Argument::Word(text) => (ArgumentKind::Word, 0, c_text(text)),
        };
        NoteArgument { kind, number, text }
    };
    let arguments = keep(&ARGUMENTS, note.arguments.iter().map(argument).collect());
    Note { name: c_text(&note.name), arguments, position: position(note.at) }
}

pub extern "C" fn set_note(subject: Subject, name: *const c_char, arguments: *const NoteArgument, count: usize) {
    serve("set_note", |scope| {
        let name = text(name).into_owned();
        require!(!name.is_empty(), "a note needs a name");
        let arguments = array(arguments, count)?.iter().map(|argument| match argument.kind {
            ArgumentKind::Number => Ok(Argument::Number(argument.number)),
            ArgumentKind::String => Ok(Argument::String(text(argument.text).into_owned())),
            ArgumentKind::Word => Ok(Argument::Word(text(argument.text).into_owned())),
            kind => Err(format!("{} is no kind of argument", kind.0)),
        });
        let note =
            stored::Note { name: name.clone(), arguments: arguments.collect::<Checked<_>>()?, at: Point::default() };
        replace(scope, subject, &name, Some(note))
    });
}

pub extern "C" fn remove_note(subject: Subject, name: *const c_char) {
    serve("remove_note", |scope| replace(scope, subject, &text(name), None));
}

fn replace(scope: &mut Scope, subject: Subject, name: &str, note: Option<stored::Note>) -> Checked {
    match subject.kind {
        SubjectKind::Symbol => scope.symbol_mut(Symbol(subject.handle))?.notes.replace(name, note),
        SubjectKind::Inst | SubjectKind::Slot | SubjectKind::Loop => {
            let func = find(scope, subject.function)?;
            let (symbol, old) = (func.view.symbol, own_notes(func, subject)?);
            let mut notes = old.clone();
            notes.replace(name, note);
            if notes != old {
                scope.edit(symbol, |func, _| set_own_notes(func, subject, notes))?;
            }
        }
        _ => {
            let holder = holder(source_of(scope), subject)?;
            let source = scope.whole_unit()?.module.source.get_or_insert_default();
            source.notes.entry(holder).or_default().replace(name, note);
        }
    }
    Ok(())
}

fn set_own_notes(func: &mut Func, Subject { kind, handle, .. }: Subject, notes: Notes) -> Checked {
    match kind {
        SubjectKind::Inst => func.notes.insts.entry(Inst(handle)).or_default().own = notes,
        SubjectKind::Slot => drop(func.notes.slots.insert(Slot(handle), notes)),
        _ => func.set_loop_notes(loop_of(func, Block(handle))?, notes),
    }
    // Reports show the change, and no analysis depends on it.
    func.view.edits += 1;
    Ok(())
}

pub extern "C" fn copy_notes(function: *mut Function, from: Inst, to: Inst) {
    edit("copy_notes", function, |func, _| {
        func.check_inst(from)?;
        func.check_inst(to)?;
        func.notes.duplicate(to, from);
        Ok(())
    });
}
