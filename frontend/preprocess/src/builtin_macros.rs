//! The macros whose values are computed, and the operators that look like macros.

use crate::literal::quote;
use crate::macros::{Form, Macro};
use crate::{Preprocessor, Query, Token, TokenKind, warnings};
use gantry_source::Location;
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

#[derive(Clone, Copy)]
pub enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    IncludeLevel,
    Counter,
    Clock(Clock),
    Pragma,
    HasInclude { next: bool },
    HasEmbed,
    Has(Query),
}

#[derive(Clone, Copy)]
pub enum Clock {
    Date,
    Time,
    /// When the file was last changed.
    Timestamp,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__COUNTER__", Builtin::Counter),
    ("__DATE__", Builtin::Clock(Clock::Date)),
    ("__TIME__", Builtin::Clock(Clock::Time)),
    ("__TIMESTAMP__", Builtin::Clock(Clock::Timestamp)),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude { next: false }),
    ("__has_include_next", Builtin::HasInclude { next: true }),
    ("__has_embed", Builtin::HasEmbed),
    ("__has_builtin", Builtin::Has(Query::Builtin)),
    ("__has_attribute", Builtin::Has(Query::Attribute)),
    ("__has_cpp_attribute", Builtin::Has(Query::Attribute)),
    ("__has_c_attribute", Builtin::Has(Query::CAttribute)),
];

impl Preprocessor<'_> {
    pub(crate) fn define_builtins(&mut self) {
        for &(text, builtin) in BUILTINS {
            let name = self.context.names.intern(text);
            self.macros.define(Macro { name, location: Location::NONE, form: Form::Builtin(builtin) });
        }
    }

    pub(crate) fn expand_builtin(&mut self, name: Token, builtin: Builtin) -> bool {
        let number = |value: usize| (TokenKind::Number, value.to_string().into_bytes());
        let string = |text: &str| (TokenKind::String, quote(text.as_bytes()));
        let (kind, text) = match builtin {
            Builtin::Pragma => return self.pragma_operator(name),
            Builtin::File => string(&self.remap(self.path_at(name.location))),
            Builtin::FileName => string(self.path_at(name.location).rsplit(['/', '\\']).next().unwrap_or_default()),
            Builtin::BaseFile => string(&self.remap(&self.main_name)),
            Builtin::Line => number(self.context.sources.position(name.location).map_or(0, |at| at.line as usize)),
            Builtin::IncludeLevel => number(self.open_files.len().saturating_sub(1)),
            Builtin::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Builtin::Clock(clock) => string(&self.clock(name, clock)),
            Builtin::HasInclude { next } => number(self.operator(name, |this| this.has_include(next))),
            Builtin::HasEmbed => number(self.operator(name, Self::has_embed)),
            Builtin::Has(query) => number(self.operator(name, |this| this.ask(query))),
        };
        let token = self.make_token(kind, &text, name.location);
        if token.kind == kind {
            self.pending.push(token.with_spacing(name.flags));
        }
        true
    }

    fn path_at(&self, location: Location) -> &str {
        let sources = &self.context.sources;
        sources.position(location).map_or("", |position| sources.path(position.path))
    }

    fn remap(&self, path: &str) -> String {
        let mut maps = self.options.prefix_maps.iter().rev();
        maps.find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?))).unwrap_or_else(|| path.to_owned())
    }

    fn clock(&mut self, name: Token, clock: Clock) -> String {
        let message = format!("macro \"{}\" might prevent reproducible builds", self.text(name));
        self.context.warn(&warnings::DATE_TIME, name.location, message);
        let time = match (self.options.source_date_epoch, clock) {
            (Some(seconds), _) => Timestamp::from_second(seconds).ok().map(|time| time.to_zoned(TimeZone::UTC)),
            (None, Clock::Timestamp) => self.modification_time().and_then(|time| Zoned::try_from(time).ok()),
            (None, _) => Some(self.start_time.get_or_insert_with(Zoned::now).clone()),
        };
        let (format, unknown) = match clock {
            Clock::Date => ("%b %e %Y", "??? ?? ????"),
            Clock::Time => ("%H:%M:%S", "??:??:??"),
            Clock::Timestamp => ("%a %b %e %H:%M:%S %Y", "??? ??? ?? ??:??:?? ????"),
        };
        time.map_or(unknown.to_owned(), |time| time.strftime(format).to_string())
    }

    /// Reads the parentheses after `name`. `operand` gives the value, and leaves the closing one unread.
    fn operator(&mut self, name: Token, operand: impl FnOnce(&mut Self) -> Option<usize>) -> usize {
        self.parenthesized(name, operand).unwrap_or(0)
    }

    pub(crate) fn parenthesized<T>(&mut self, name: Token, operand: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.expect(TokenKind::LeftParen, &format!("'(' after \"{}\"", self.text(name)))?;
        let value = operand(self)?;
        self.expect(TokenKind::RightParen, &format!("')' after the operand of \"{}\"", self.text(name)))?;
        Some(value)
    }

    fn ask(&mut self, query: Query) -> Option<usize> {
        let name = self.qualified_name()?;
        let is_registered = self.options.registered.answers(query, &name);
        Some(((self.queries)(self.target, query, &name) as usize).max(is_registered.into()))
    }

    /// Reads `name` or `scope::name`.
    pub(crate) fn qualified_name(&mut self) -> Option<String> {
        let first = self.expect(TokenKind::Identifier, "an identifier")?;
        let is_scoped =
            self.accept(TokenKind::ColonColon) || (self.accept(TokenKind::Colon) && self.accept(TokenKind::Colon));
        if !is_scoped {
            return Some(self.text(first).into_owned());
        }
        let second = self.expect(TokenKind::Identifier, "an identifier after '::'")?;
        Some(format!("{}::{}", self.text(first), self.text(second)))
    }
}
