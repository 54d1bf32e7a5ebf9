//! The functions of the C library that passes replace with code of their own.

use super::accesses::Reader;
use super::{Machine, Side, Values};
use crate::inputs::{Hint, Wish};
use crate::operations::Format;
use crate::word::{Word, ones};
use crate::{Step, Stop};
use gantry_plugin_abi::{Inst, Op, Opcode, Type};
use smallvec::smallvec;

/// Only the sign of a comparison means anything, so one run gets a result that no pass would fold it to.
const ODD_MAGNITUDE: i32 = 1001;

fn known(word: Word) -> Step<u64> {
    if word.is_known() { Ok(word.bits as u64) } else { Err(Stop::Unsettled) }
}

impl Machine<'_, '_> {
    /// Says whether the function is one of those.
    pub(super) fn call_library(&mut self, inst: Inst, name: &str, args: &Values) -> Step<bool> {
        let func = self.frame.func;
        let ty = func.op(inst).ty;
        let words: Vec<Word> = args.iter().map(|(_, parts)| parts[0]).collect();
        let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let (words, room) = match (checked, words.split_last()) {
            (Some(_), Some((&room, words))) => (words, Some(room)),
            _ => (&words[..], None),
        };
        if func.results(inst).len() != 1 {
            return Ok(false);
        }
        let result = match (checked.unwrap_or(name), words, ty) {
            ("strlen", &[text], Type::I64) => Word::known(self.length(known(text)?)?),
            ("strcmp", &[a, b], Type::I32) => self.compare_bytes([a, b], u64::MAX, true)?,
            ("strncmp", &[a, b, limit], Type::I32) => self.compare_bytes([a, b], known(limit)?, true)?,
            ("memcmp", &[a, b, size], Type::I32) => self.compare_bytes([a, b], known(size)?, false)?,
            (name @ ("strcpy" | "stpcpy"), &[to, from], Type::I64) => {
                let (to, from) = (known(to)?, known(from)?);
                let length = self.length(from)?;
                check_room(room, length + 1)?;
                self.copy(to, from, length + 1, false)?;
                Word::known(if name == "stpcpy" { to + length } else { to })
            }
            (name @ ("memcpy" | "mempcpy" | "memmove" | "memset"), &[to, from, size], Type::I64) => {
                let (to, size) = (known(to)?, known(size)?);
                check_room(room, size)?;
                match name {
                    "memset" => self.fill(to, from, size)?,
                    _ => self.copy(to, known(from)?, size, name == "memmove")?,
                }
                Word::known(if name == "mempcpy" { to + size } else { to })
            }
            ("pow", &[base, power], Type::F64) | ("powf", &[base, power], Type::F32)
                if power == Word::known(Format::of(ty).encode(2.0)) =>
            {
                self.evaluator(inst).scalar(Op::typed(Opcode::Fmul, ty), ty, &[base, base])?
            }
            _ => return Ok(false),
        };
        self.set_word(func.result(inst), result);
        Ok(true)
    }

    /// If it is an input, it is often the `likely` one.
    fn character(&mut self, address: u64, likely: u64) -> Step<u64> {
        self.spend(1)?;
        let hint = Hint { wishes: smallvec![Wish::exactly(likely as i64)], ..Hint::default() };
        known(self.read(address, Type::I8, Reader::Hinted(&hint))?)
    }

    fn length(&mut self, text: u64) -> Step<u64> {
        let mut length = 0;
        while self.character(text.wrapping_add(length), 0)? != 0 {
            length += 1;
        }
        Ok(length)
    }

    fn compare_bytes(&mut self, [a, b]: [Word; 2], limit: u64, stops_at_zero: bool) -> Step<Word> {
        let (a, b) = (known(a)?, known(b)?);
        let mut sign = 0;
        for index in 0..limit {
            // The second is more often the constant.
            let second = self.character(b.wrapping_add(index), 0)?;
            let first = self.character(a.wrapping_add(index), second)?;
            if sign == 0 {
                sign = first.cmp(&second) as i32;
            }
            if stops_at_zero && (sign != 0 || first == 0) {
                break;
            }
        }
        let magnitude = if self.side == Side::OldAgain { ODD_MAGNITUDE } else { 1 };
        Ok(Word::known((sign * magnitude) as u128 & ones(32)))
    }
}

/// The test that a function of `_FORTIFY_SOURCE` makes. While the room is an open question, the object's own bounds serve.
fn check_room(room: Option<Word>, size: u64) -> Step {
    match room {
        Some(room) if room.is_known() && room.bits < size.into() => Err(Stop::Undefined("overflows a checked buffer")),
        _ => Ok(()),
    }
}
