//! Directives that describe symbols.

use super::data::checked_alignment;
use crate::cursor::{Cursor, Result, text};
use crate::parser::Parser;
use gantry_machine::{Binding, Common, Format, Item, Role, Section, SymbolKind, Visibility};

impl Parser<'_> {
    pub(super) fn bind(&mut self, cursor: &mut Cursor, binding: Binding) -> Result {
        self.list(cursor, |parser, cursor| {
            let id = parser.named_symbol(cursor)?;
            let symbol = &mut parser.object.symbols[id];
            symbol.kept |= binding == Binding::Global;
            if binding == Binding::Local {
                parser.labels.declared_local.insert(id);
            }
            // `.weak` wins over `.globl` in either order.
            if symbol.binding != Binding::Weak || binding == Binding::Local {
                symbol.binding = binding;
            }
            Ok(())
        })
    }

    pub(super) fn set_visibility(&mut self, cursor: &mut Cursor, visibility: Visibility) -> Result {
        self.list(cursor, |parser, cursor| {
            let symbol = parser.named_symbol(cursor)?;
            parser.object.symbols[symbol].visibility = visibility;
            Ok(())
        })
    }

    pub(super) fn set(&mut self, cursor: &mut Cursor, is_once_only: bool) -> Result {
        let name = cursor.name()?;
        if is_once_only {
            let symbol = self.symbol(&name);
            self.require_undefined(symbol)?;
        }
        cursor.expect(b',')?;
        let value = self.expression(cursor)?;
        self.assign(&name, value)
    }

    pub(super) fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Result {
        let id = self.named_symbol(cursor)?;
        cursor.expect(b',')?;
        let size: u64 = self.integer(cursor)?;
        let is_exponent = match self.object.format {
            Format::Coff => !is_local,
            Format::Elf => false,
        };
        let is_declared_local = self.labels.declared_local.contains(&id);
        let alignment = checked_alignment(match self.optional(cursor)? {
            Some(exponent) if is_exponent => 1 << exponent.clamp(0, 62),
            Some(bytes) => bytes.max(1),
            None if is_local => 1 << size.clamp(1, 8).ilog2(),
            None => size.clamp(1, 16).next_power_of_two() as i64,
        })?;
        self.object.symbols[id].kind = SymbolKind::Data;
        if is_local || is_declared_local {
            return self.within(Section::standard(self.object.format, Role::Zeros), |parser| {
                parser.emit(Item::align(alignment), None);
                parser.define(id)?;
                parser.emit(Item::Zeros(size), None);
                parser.mark(Item::End(id));
                Ok(())
            });
        }
        if self.object.symbols[id].common.is_none() {
            self.require_undefined(id)?;
        }
        let symbol = &mut self.object.symbols[id];
        (symbol.binding, symbol.common) = (Binding::Global, Some(Common { size, alignment }));
        Ok(())
    }

    pub(super) fn symbol_type(&mut self, cursor: &mut Cursor) -> Result {
        const COFF_FUNCTION: i64 = 0x20;
        if let Some(symbol) = self.marks.coff_definition {
            if self.constant(cursor)? & 0x30 == COFF_FUNCTION {
                self.object.symbols[symbol].kind = SymbolKind::Function;
            }
            return Ok(());
        }
        let symbol = self.named_symbol(cursor)?;
        cursor.eat(b',');
        cursor.take_while(|byte| matches!(byte, b'@' | b'%' | b'#'));
        self.object.symbols[symbol].kind = match &*cursor.name()? {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "common" | "STT_OBJECT" | "STT_COMMON" => SymbolKind::Data,
            "tls_object" | "STT_TLS" => SymbolKind::ThreadLocal,
            "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::IndirectFunction,
            "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
            other => return Err(format!("the symbol type '{other}' is not supported")),
        };
        Ok(())
    }

    pub(super) fn symbol_size(&mut self, cursor: &mut Cursor) -> Result {
        if self.marks.coff_definition.is_some() {
            return self.expression(cursor).map(drop);
        }
        let symbol = self.named_symbol(cursor)?;
        cursor.expect(b',')?;
        let size = self.expression(cursor)?;
        self.mark(Item::Size(symbol, size));
        Ok(())
    }

    pub(super) fn weak_reference(&mut self, cursor: &mut Cursor) -> Result {
        let alias = cursor.name()?;
        cursor.expect(b',')?;
        let target = self.named_symbol(cursor)?;
        self.labels.weak_targets.push(target);
        self.assign(&alias, target.into())
    }

    pub(super) fn symbol_version(&mut self, cursor: &mut Cursor) -> Result {
        self.require_format(Format::Elf)?;
        let symbol = self.named_symbol(cursor)?;
        cursor.expect(b',')?;
        let version = cursor.take_while(|byte| byte != b',' && byte.is_ascii_graphic());
        if !version.contains(&b'@') {
            return Err("expected a name and a version, as in 'name@VERSION'".to_owned());
        }
        self.object.versions.push((symbol, text(version).into_owned()));
        Ok(())
    }

    /// `.def`, `.scl` and `.endef`. The storage class follows from the symbol's binding.
    pub(super) fn coff_definition(&mut self, directive: &[u8], cursor: &mut Cursor) -> Result {
        self.require_format(Format::Coff)?;
        match directive {
            b"def" => self.marks.coff_definition = Some(self.named_symbol(cursor)?),
            b"scl" => drop(self.constant(cursor)?),
            _ => self.marks.coff_definition = None,
        }
        Ok(())
    }
}
