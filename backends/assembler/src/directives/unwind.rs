//! The `.cfi_*` and `.seh_*` directives.

use crate::cursor::{Cursor, Result, text};
use crate::parser::{Mode, Parser};
use gantry_machine::{Cfi, Format, Item, Section, Seh, dwarf_register, parse_register};
use iced_x86::Register;

/// `DW_EH_PE_omit`.
const NO_POINTER: u8 = 0xff;

impl Parser<'_> {
    pub(super) fn cfi(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        let cfi = match name {
            b"sections" => {
                cursor.take_rest();
                return Ok(());
            }
            b"startproc" if cursor.eat_word("simple") => Cfi::StartSimple,
            b"startproc" => Cfi::Start,
            b"endproc" => Cfi::End,
            b"def_cfa" => Cfi::DefCfa(self.column(cursor)?, self.second_integer(cursor)?),
            b"def_cfa_register" => Cfi::DefCfaRegister(self.column(cursor)?),
            b"def_cfa_offset" => Cfi::DefCfaOffset(self.integer(cursor)?),
            b"adjust_cfa_offset" => Cfi::AdjustCfaOffset(self.integer(cursor)?),
            b"offset" => Cfi::Offset(self.column(cursor)?, self.second_integer(cursor)?),
            b"rel_offset" => Cfi::RelOffset(self.column(cursor)?, self.second_integer(cursor)?),
            b"val_offset" => Cfi::ValOffset(self.column(cursor)?, self.second_integer(cursor)?),
            b"register" => Cfi::Register(self.column(cursor)?, cursor.expect(b',').and_then(|()| self.column(cursor))?),
            b"restore" => return self.for_each_column(cursor, Cfi::Restore),
            b"undefined" => return self.for_each_column(cursor, Cfi::Undefined),
            b"same_value" => Cfi::SameValue(self.column(cursor)?),
            b"remember_state" => Cfi::RememberState,
            b"restore_state" => Cfi::RestoreState,
            b"return_column" => Cfi::ReturnColumn(self.column(cursor)?),
            b"b_key_frame" => Cfi::BKeyFrame,
            b"signal_frame" => Cfi::SignalFrame,
            b"personality" | b"lsda" => match self.integer(cursor)? {
                NO_POINTER => return Ok(()),
                encoding => {
                    cursor.expect(b',')?;
                    (if name == b"lsda" { Cfi::Lsda } else { Cfi::Personality })(encoding, self.expression(cursor)?)
                }
            },
            b"escape" => {
                let mut bytes = vec![self.constant(cursor)? as u8];
                while cursor.eat(b',') {
                    bytes.push(self.constant(cursor)? as u8);
                }
                Cfi::Escape(bytes.into())
            }
            _ => return Err(format!("unknown directive '.cfi_{}'", text(name))),
        };
        self.mark(Item::Cfi(cfi));
        Ok(())
    }

    fn for_each_column(&mut self, cursor: &mut Cursor, rule: fn(u16) -> Cfi) -> Result {
        self.list(cursor, |parser, cursor| parser.column(cursor).map(|column| parser.mark(Item::Cfi(rule(column)))))
    }

    /// A register, by its name or its DWARF number.
    fn column(&mut self, cursor: &mut Cursor) -> Result<u16> {
        if let Some(set) = self.set {
            let named = cursor.attempt(|cursor| set.register(&self.without_aliases(&text(cursor.word()))));
            return named.map_or_else(|| self.integer(cursor), |register| Ok(set.dwarf_number(register)));
        }
        match register(cursor) {
            Some(register) => dwarf_register(register).ok_or_else(|| "this register has no DWARF number".to_owned()),
            None => self.integer(cursor),
        }
    }

    fn second_integer<T: TryFrom<i64>>(&mut self, cursor: &mut Cursor) -> Result<T> {
        cursor.expect(b',')?;
        self.integer(cursor)
    }

    pub(super) fn seh(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        // The header and the handler's address; then each step takes at most three slots.
        const FIXED_SIZE: u16 = 12;
        const STEP_SIZE: u16 = 6;
        // Eight pushes, ten saves, two allocations and a frame pointer.
        const LARGEST_COMPILED_PROLOGUE: u16 = 21 * STEP_SIZE;
        self.require_format(Format::Coff)?;
        let general = |cursor: &mut Cursor| {
            register(cursor).filter(|register| register.is_gpr64()).ok_or("expected a 64-bit general register")
        };
        let seh = match name {
            b"proc" => Seh::Start(self.named_symbol(cursor)?),
            b"endproc" => Seh::End,
            b"endprologue" => Seh::EndPrologue,
            b"pushreg" => Seh::PushRegister(general(cursor)?),
            b"setframe" => Seh::SetFrame(general(cursor)?, self.second_integer(cursor)?),
            b"stackalloc" => Seh::Allocate(self.integer(cursor)?),
            b"savereg" => Seh::Save(general(cursor)?, self.second_integer(cursor)?),
            b"savexmm" => {
                let register =
                    register(cursor).filter(|register| (Register::XMM0..=Register::XMM15).contains(register));
                Seh::Save(register.ok_or("expected one of xmm0 to xmm15")?, self.second_integer(cursor)?)
            }
            b"pushframe" => Seh::PushFrame(!cursor.take_rest().is_empty()),
            b"handler" => self.handler(cursor)?,
            b"handlerdata" => {
                let unseen = if self.mode == Mode::Inline { LARGEST_COMPILED_PROLOGUE } else { 0 };
                let room = self.marks.unwind_size.saturating_add(FIXED_SIZE + unseen) & !3;
                let section = self.object.section(Section::implied(Format::Coff, ".xdata"));
                self.switch(section, 0);
                self.emit(Item::align(4), None);
                self.emit(Item::Zeros(room.into()), None);
                Seh::HandlerData(room)
            }
            _ => return Err(format!("unknown directive '.seh_{}'", text(name))),
        };
        self.marks.unwind_size = if name == b"proc" { 0 } else { self.marks.unwind_size.saturating_add(STEP_SIZE) };
        self.mark(Item::Seh(seh));
        Ok(())
    }

    fn handler(&mut self, cursor: &mut Cursor) -> Result<Seh> {
        let routine = self.named_symbol(cursor)?;
        let (mut on_exception, mut on_unwind) = (false, false);
        while cursor.eat(b',') {
            cursor.expect(b'@')?;
            match cursor.word() {
                b"except" => on_exception = true,
                b"unwind" => on_unwind = true,
                _ => return Err("expected '@except' or '@unwind'".to_owned()),
            }
        }
        Ok(Seh::Handler { routine, on_exception, on_unwind })
    }
}

fn register(cursor: &mut Cursor) -> Option<Register> {
    cursor.attempt(|cursor| {
        cursor.eat(b'%');
        parse_register(cursor.word())
    })
}
