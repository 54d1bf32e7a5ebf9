//! Holds the arguments of `printf`, `scanf` and their kin against the format. As in GCC, signedness is not checked.

use super::Linter;
use crate::tree::{Builtin, ExprId, ExprKind, Format};
use crate::types::{Type, Types};
use crate::warnings::FORMAT;
use gantry_source::Location;

/// What one argument is for.
struct Wanted {
    directive: String,
    /// `None` for anything.
    ty: Option<Type>,
    /// How many levels of pointer lead to `ty`.
    indirections: u8,
}

/// Why reading a format ended early.
enum Stop {
    /// It numbers its arguments, which is not checked.
    Positional,
    Faulty(String),
}

impl Linter<'_> {
    pub(crate) fn check_format(&mut self, format: Format, arguments: &[ExprId]) {
        let Some(&string) = arguments.get(format.string as usize) else { return };
        let location = self.location_of(string);
        let rest = format.first_argument.and_then(|first| arguments.get(first as usize..));
        let Some(text) = self.unit.literal_text(string) else {
            let is_variable = matches!(self.unit[self.unit.without_conversions(string)].kind, ExprKind::Load(place) if !self.type_of(place).is_const());
            if rest.is_some_and(<[_]>::is_empty) && is_variable {
                warning!(
                    self,
                    FORMAT_SECURITY,
                    location,
                    "the format is not a string literal, and there are no arguments"
                );
            }
            return;
        };
        if !self.is_enabled(&FORMAT, location) {
            return;
        }
        let is_pack =
            |&last: &ExprId| matches!(self.unit[last].kind, ExprKind::Builtin { builtin: Builtin::VaArgPack, .. });
        let rest = rest.filter(|rest| !rest.last().is_some_and(is_pack));
        let mut reader = Reader { rest: text, format, types: self.types(), wanted: Vec::new() };
        match (reader.read(), rest) {
            (Err(Stop::Faulty(message)), _) => warning!(self, FORMAT, location, "{message}"),
            (Ok(()), Some(rest)) => {
                let wanted = reader.wanted;
                self.check_format_arguments(&wanted, rest, arguments.len() - rest.len(), location);
            }
            _ => {}
        }
    }

    fn check_format_arguments(&mut self, wanted: &[Wanted], given: &[ExprId], skipped: usize, location: Location) {
        for (index, wanted) in wanted.iter().enumerate() {
            let Some(&argument) = given.get(index) else {
                return warning!(self, FORMAT, location, "format '{}' has no matching argument", wanted.directive);
            };
            let actual = self.type_of(argument);
            if let Some(ty) = wanted.ty.filter(|&ty| !self.suits_format(actual, ty, wanted.indirections)) {
                let expected = (0..wanted.indirections).fold(ty, |ty, _| self.unit.types.pointer_to(ty));
                let (directive, number) = (&wanted.directive, skipped + index + 1);
                let (expected, actual, at) = (self.show(expected), self.show(actual), self.location_of(argument));
                warning!(
                    self,
                    FORMAT,
                    at,
                    "format '{directive}' expects {expected}, but argument {number} has type {actual}"
                );
            }
        }
        if let Some(&extra) = given.get(wanted.len()) {
            warning!(self, FORMAT_EXTRA_ARGUMENTS, self.location_of(extra), "too many arguments for the format");
        }
    }

    fn suits_format(&self, actual: Type, wanted: Type, indirections: u8) -> bool {
        let types = self.types();
        if types.is_invalid(actual) || (wanted == Type::VOID && types.plain(actual) == Type::NULLPTR) {
            return true;
        }
        let Some(actual) = (0..indirections).try_fold(actual, |ty, _| types.pointee(ty)) else { return false };
        let unsigned = |ty| types.plain(types.with_sign(ty, false));
        let same_format = types.is_float(wanted)
            && wanted == Type::DOUBLE
            && types.float_format(actual) == types.float_format(wanted);
        wanted == Type::VOID
            || unsigned(actual) == unsigned(wanted)
            || (same_format && types.plain(actual) != Type::LONG_DOUBLE)
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    format: Format,
    types: &'a Types,
    wanted: Vec<Wanted>,
}

impl Reader<'_> {
    fn read(&mut self) -> Result<(), Stop> {
        while let Some(start) = self.rest.iter().position(|&byte| byte == b'%') {
            let text = &self.rest[start..];
            self.rest = &text[1..];
            let first = self.wanted.len();
            self.directive()?;
            let directive = String::from_utf8_lossy(&text[..text.len() - self.rest.len()]);
            self.wanted[first..].iter_mut().for_each(|wanted| wanted.directive = directive.to_string());
        }
        Ok(())
    }

    fn skip(&mut self, set: &[u8]) {
        self.rest = &self.rest[self.rest.iter().take_while(|byte| set.contains(byte)).count()..];
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn want(&mut self, ty: Option<Type>, indirections: u8) {
        self.wanted.push(Wanted { directive: String::new(), ty, indirections });
    }

    /// A width or a precision.
    fn amount(&mut self) -> Result<(), Stop> {
        if !self.format.is_scan && self.eat("*") {
            self.want(Some(Type::INT), 0);
        }
        self.skip(b"0123456789");
        if self.eat("$") { Err(Stop::Positional) } else { Ok(()) }
    }

    /// Reads from after the `%`.
    fn directive(&mut self) -> Result<(), Stop> {
        let is_scan = self.format.is_scan;
        let is_suppressed = is_scan && self.eat("*");
        self.skip(if self.format.is_microsoft { b"-+ #0'" } else { b"-+ #0'I" });
        self.amount()?;
        if !is_scan && self.eat(".") {
            self.amount()?;
        }
        let allocates = is_scan && self.eat("m");
        let lengths =
            ["hh", "h", "ll", "l", "q", "L", "j", "z", "Z", "t", "I64", "I32", "I", "w8", "w16", "w32", "w64"];
        let length = lengths.into_iter().find(|length| self.eat(length)).unwrap_or("");
        let Some((&conversion, rest)) = self.rest.split_first() else {
            return Err(Stop::Faulty("the format ends within a conversion".to_owned()));
        };
        self.rest = rest;
        if conversion == b'[' && is_scan {
            _ = (self.eat("^"), self.eat("]"));
            let end = self.rest.iter().position(|&byte| byte == b']');
            self.rest =
                &self.rest[end.ok_or_else(|| Stop::Faulty("no ']' closes the '%[' in the format".to_owned()))? + 1..];
        }
        if let Some((ty, indirections)) = self.argument(conversion, length)?.filter(|_| !is_suppressed) {
            self.want(ty, indirections + u8::from(allocates));
        }
        Ok(())
    }

    /// The type and indirections of a conversion's argument, if it takes one.
    fn argument(&self, conversion: u8, length: &str) -> Result<Option<(Option<Type>, u8)>, Stop> {
        let (types, is_scan) = (self.types, self.format.is_scan);
        let stored = u8::from(is_scan);
        let is_wide = length == "l" || conversion.is_ascii_uppercase();
        let character = if is_wide { Types::standard(types.model.wchar_type) } else { Type::CHAR };
        Ok(Some(match conversion {
            b'%' | b'm' => return Ok(None),
            b'd' | b'i' | b'n' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => {
                let ty = types.with_sign(self.integer(length), matches!(conversion, b'd' | b'i' | b'n'));
                if is_scan || conversion == b'n' { (Some(ty), 1) } else { (Some(types.promoted(ty)), 0) }
            }
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match length {
                "L" | "ll" => (Some(Type::LONG_DOUBLE), stored),
                "" if is_scan => (Some(Type::FLOAT), 1),
                _ => (Some(Type::DOUBLE), stored),
            },
            b'c' | b'C' if !is_scan => (Some(Type::INT), 0),
            b'c' | b'C' | b's' | b'S' => (Some(character), 1),
            b'[' if is_scan => (Some(character), 1),
            b'p' => (Some(Type::VOID), 1 + stored),
            b'Z' if self.format.is_microsoft => (None, 0),
            _ => return Err(Stop::Faulty(format!("unknown conversion '{}' in the format", conversion.escape_ascii()))),
        }))
    }

    fn integer(&self, length: &str) -> Type {
        match length {
            "hh" | "w8" => Type::CHAR,
            "h" | "w16" => Type::SHORT,
            "l" => Type::LONG,
            "ll" | "q" | "L" | "I64" => Type::LONG_LONG,
            "j" | "w64" => Types::standard(self.types.model.int64_type),
            "z" | "Z" | "I" => self.types.size_type,
            "t" => self.types.ptrdiff_type,
            _ => Type::INT,
        }
    }
}
