//! Every directive, by name.

mod data;
mod lines;
mod sections;
mod symbols;
mod unwind;

pub use lines::Marks;
pub use sections::Sections;

use crate::Syntax;
use crate::conditions::is_conditional;
use crate::cursor::{Cursor, Result, lowercase, text};
use crate::input::{self, FrameKind};
use crate::parser::Parser;
use gantry_machine::{Binding, Format, Modifier, Role, Visibility};
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use std::path::{Path, PathBuf};

impl Parser<'_> {
    /// `name` is in lower case, without its dot.
    pub fn directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        match name {
            b"byte" | b"dc.b" => self.integers(cursor, 1, Modifier::None),
            b"short" | b"word" | b"hword" | b"value" | b"2byte" | b"dc.w" => self.integers(cursor, 2, Modifier::None),
            b"long" | b"int" | b"4byte" | b"slong" | b"dc.l" => self.integers(cursor, 4, Modifier::None),
            b"quad" | b"8byte" | b"dc.a" => self.integers(cursor, 8, Modifier::None),
            b"octa" => self.list(cursor, Self::octa),
            b"rva" => self.integers(cursor, 4, Modifier::ImageOffset),
            b"secrel32" => self.integers(cursor, 4, Modifier::SectionOffset),
            b"secidx" => self.integers(cursor, 2, Modifier::SectionIndex),
            b"uleb128" | b"sleb128" => self.list(cursor, |parser, cursor| parser.leb128(cursor, name == b"sleb128")),
            b"float" | b"single" => self.list(cursor, Self::float::<Single>),
            b"double" => self.list(cursor, Self::float::<Double>),
            b"tfloat" => self.list(cursor, Self::float::<X87DoubleExtended>),
            b"ascii" => self.strings(cursor, 1, false),
            b"asciz" | b"string" | b"string8" => self.strings(cursor, 1, true),
            b"string16" => self.strings(cursor, 2, true),
            b"string32" => self.strings(cursor, 4, true),
            b"zero" | b"skip" | b"space" => self.space(cursor),
            b"nops" => self.nops(cursor),
            b"fill" => self.fill(cursor),
            b"org" => self.org(cursor),
            b"incbin" => self.incbin(cursor),
            b"align" | b"balign" => self.align(cursor, false),
            b"p2align" => self.align(cursor, true),

            b"text" => self.standard_section(cursor, Role::Text),
            b"data" => self.standard_section(cursor, Role::Data),
            b"bss" => self.standard_section(cursor, Role::Zeros),
            b"section" => self.section(cursor),
            b"pushsection" => self.push_section(cursor),
            b"popsection" => self.pop_section(),
            b"previous" => self.previous_section(),
            b"subsection" => self.subsection(cursor),
            b"linkonce" => self.link_once(cursor),
            b"ident" => self.ident(cursor),

            b"globl" | b"global" => self.bind(cursor, Binding::Global),
            b"weak" => self.bind(cursor, Binding::Weak),
            b"local" => self.bind(cursor, Binding::Local),
            b"hidden" => self.set_visibility(cursor, Visibility::Hidden),
            b"protected" => self.set_visibility(cursor, Visibility::Protected),
            b"internal" => self.set_visibility(cursor, Visibility::Internal),
            b"set" | b"equ" | b"equiv" | b"eqv" => self.set(cursor, name == b"equiv" || name == b"eqv"),
            b"comm" | b"lcomm" => self.common(cursor, name == b"lcomm"),
            b"type" => self.symbol_type(cursor),
            b"size" => self.symbol_size(cursor),
            b"weakref" => self.weak_reference(cursor),
            b"symver" => self.symbol_version(cursor),
            b"def" | b"scl" | b"endef" => self.coff_definition(name, cursor),

            b"file" => self.file(cursor),
            b"loc" => self.loc(cursor),
            [b'c', b'f', b'i', b'_', name @ ..] => self.cfi(name, cursor),
            [b's', b'e', b'h', b'_', name @ ..] => self.seh(name, cursor),
            _ if is_conditional(name) => self.conditional(name, cursor).inspect(|()| self.skip_if_inactive(cursor)),
            _ => self.control_directive(name, cursor),
        }
    }

    /// Those that change how the input is read.
    fn control_directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        match name {
            b"macro" => self.define_macro(cursor)?,
            b"altmacro" | b"noaltmacro" => self.state.has_alternate_macros = name == b"altmacro",
            b"exitm" => self.exit_macro()?,
            b"purgem" => drop(self.state.macros.remove(&lowercase(cursor.word())[..])),
            b"rept" | b"rep" => self.repeat(cursor)?,
            b"irp" | b"irpc" => self.repeat_with(cursor, name == b"irpc")?,
            b"endm" | b"endr" => return Err(format!("'.{}' ends nothing", text(name))),
            b"include" => self.include(cursor)?,
            b"end" => self.input.stop(),
            b"err" | b"error" | b"abort" => return Err(message(cursor, name)?),
            b"warning" | b"print" => self.warn(message(cursor, name)?),
            b"intel_syntax" => {
                let _ = cursor.eat_word("noprefix") || cursor.eat_word("prefix");
                self.syntax = Syntax::Intel;
            }
            b"att_syntax" => {
                cursor.eat_word("prefix");
                self.syntax = Syntax::Att;
            }
            b"code16" | b"code16gcc" | b"code32" => return Err("Gantry assembles only 64-bit code".to_owned()),
            // These change nothing in the object.
            b"code64" | b"extern" | b"arch" | b"addrsig" | b"addrsig_sym" | b"list" | b"nolist" | b"title"
            | b"sbttl" | b"psize" | b"eject" | b"func" | b"endfunc" | b"loc_mark_labels" => {
                cursor.take_rest();
            }
            _ => return Err(format!("unknown directive '.{}'", text(name))),
        }
        Ok(())
    }

    fn skip_if_inactive(&self, cursor: &mut Cursor) {
        if self.is_skipping() {
            cursor.take_rest();
        }
    }

    /// Reads items separated by commas, of which there may be none.
    pub fn list(&mut self, cursor: &mut Cursor, item: impl Fn(&mut Self, &mut Cursor) -> Result) -> Result {
        while !cursor.is_at_end() {
            item(self, cursor)?;
            if !cursor.eat(b',') {
                break;
            }
        }
        Ok(())
    }

    /// Reads `, value`, where the value, or both, may be left out.
    fn optional(&mut self, cursor: &mut Cursor) -> Result<Option<i64>> {
        if !cursor.eat(b',') || matches!(cursor.peek(), None | Some(b',')) {
            return Ok(None);
        }
        self.constant(cursor).map(Some)
    }

    fn require_format(&self, format: Format) -> Result {
        match format {
            _ if format == self.object.format => Ok(()),
            Format::Elf => Err("this directive is for ELF, and the target's objects are COFF".to_owned()),
            Format::Coff => Err("this directive is for COFF, and the target's objects are ELF".to_owned()),
        }
    }

    fn include(&mut self, cursor: &mut Cursor) -> Result {
        let (path, bytes) = self.read_file(cursor)?;
        let start = input::first_line(self.object, &path.to_string_lossy());
        self.input.push(input::decode(&bytes), start, FrameKind::File)
    }

    fn read_file(&self, cursor: &mut Cursor) -> Result<(PathBuf, Vec<u8>)> {
        let name = text(&cursor.string()?).into_owned();
        let folders = [Path::new("")].into_iter().chain(self.state.options.include_dirs.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| folder.join(&name)).find(|path| path.is_file());
        let path = path.ok_or_else(|| format!("cannot find the file '{name}'"))?;
        let bytes = std::fs::read(&path).map_err(|error| format!("cannot read '{}': {error}", path.display()))?;
        Ok((path, bytes))
    }
}

fn message(cursor: &mut Cursor, directive: &[u8]) -> Result<String> {
    if cursor.is_at_end() {
        Ok(format!("'.{}' was reached", text(directive)))
    } else {
        Ok(text(&cursor.string()?).into())
    }
}
