//! Attributes in GNU, C23 and Microsoft syntax. They are gathered here, and applied by what they belong to.

use super::attribute_table::{Meaning, meaning, microsoft_meaning, standard_version, without_underscores};
use super::keyword::Keyword;
use super::optimize::add_options;
use super::placement::Restricted;
use crate::parser::{Parse, Parser};
use crate::state::AttributeNames;
use crate::tree::{Attributes, DeclFlags, ExprKind, Format, GlobalId, TlsModel, Visibility};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::Abi;

/// The greatest alignment that ELF's linkers take.
const MAX_ALIGNMENT: u128 = 1 << 28;

#[derive(Clone, Debug, Default)]
pub(crate) struct AttributeSet {
    pub flags: DeclFlags,
    pub type_flags: TypeFlags,
    pub restricted: Restricted,
    pub abi: Option<Abi>,
    pub names: AttributeNames,
    /// 0 if none is asked for.
    pub alignment: u32,
    pub rare: Option<Box<RareAttributes>>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct TypeFlags: u8 {
        const PACKED = 1 << 0;
        const MAY_ALIAS = 1 << 1;
        const TRANSPARENT_UNION = 1 << 2;
        const MICROSOFT_STRUCT = 1 << 3;
        const GCC_STRUCT = 1 << 4;
        /// The alignment, or some of it, is from `_Alignas`.
        const ALIGNAS = 1 << 5;
        const UNTRACKED = 1 << 6;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RareAttributes {
    /// Those that the tree keeps.
    pub kept: Attributes,
    pub visibility: Option<Visibility>,
    pub vector_size: Option<u64>,
    pub mode: Option<Name>,
    pub cleanup: Option<GlobalId>,
    pub alias: Option<String>,
    pub is_indirect: bool,
    pub is_weak_reference: bool,
    /// Indices into [`super::Annotations`].
    pub annotations: Vec<usize>,
}

fn is_versioned_name(text: &str) -> bool {
    let is_name = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it));
    text.split_once("@@").or(text.split_once('@')).is_some_and(|(name, version)| is_name(name) && is_name(version))
}

impl Visibility {
    pub(super) fn parse(text: &str) -> Option<Visibility> {
        match text {
            "default" => Some(Visibility::Default),
            "hidden" => Some(Visibility::Hidden),
            "protected" => Some(Visibility::Protected),
            "internal" => Some(Visibility::Internal),
            _ => None,
        }
    }
}

impl AttributeSet {
    pub fn rare_mut(&mut self) -> &mut RareAttributes {
        self.rare.get_or_insert_default()
    }

    pub fn is_maybe_unused(&self) -> bool {
        self.flags.contains(DeclFlags::MAYBE_UNUSED)
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn at_standard_attribute(&mut self) -> bool {
        self.at(TokenKind::LeftBracket) && self.peek().kind == TokenKind::LeftBracket
    }

    #[inline]
    pub(super) fn at_attribute(&mut self) -> bool {
        matches!(self.keyword(), Keyword::Attribute | Keyword::Declspec | Keyword::Ignored)
            || self.at_standard_attribute()
    }

    pub(super) fn attributes(&mut self) -> Parse<AttributeSet> {
        let mut set = AttributeSet::default();
        self.more_attributes(&mut set)?;
        Ok(set)
    }

    #[inline]
    pub(super) fn more_attributes(&mut self, set: &mut AttributeSet) -> Parse<()> {
        while self.at_attribute() {
            self.attribute_specifier(set)?;
        }
        Ok(())
    }

    pub(super) fn attribute_specifier(&mut self, set: &mut AttributeSet) -> Parse<()> {
        self.take_pragmas(set);
        let is_declspec = self.keyword() == Keyword::Declspec;
        let (open, close, count) = match self.keyword() {
            Keyword::Ignored => {
                self.advance();
                return Ok(());
            }
            Keyword::Attribute => (TokenKind::LeftParen, TokenKind::RightParen, 2),
            Keyword::Declspec => (TokenKind::LeftParen, TokenKind::RightParen, 1),
            _ => {
                self.since(Edition::C23, self.token().location, "'[[]]' attributes");
                (TokenKind::LeftBracket, TokenKind::RightBracket, 2)
            }
        };
        self.eat(TokenKind::Identifier);
        (0..count).try_for_each(|_| self.expect(open).map(drop))?;
        loop {
            if self.at(TokenKind::Identifier) {
                self.attribute(set, open == TokenKind::LeftBracket, is_declspec)?;
            } else if !self.eat(TokenKind::Comma) {
                return (0..count).try_for_each(|_| self.expect(close).map(drop));
            }
        }
    }

    fn attribute(&mut self, set: &mut AttributeSet, is_bracketed: bool, is_declspec: bool) -> Parse<()> {
        let mut name = self.token().name();
        let location = self.advance();
        let mut is_ours = !is_bracketed || standard_version(self.word(name)).is_some();
        let mut vendor = None;
        if is_bracketed && self.eat_colon() && self.eat_colon() {
            is_ours = self.word(name) == "gnu";
            vendor = Some(name);
            name = self.attribute_word()?;
        } else if is_bracketed && is_ours {
            set.restricted |= Restricted::of_standard_attribute(self.word(name));
            self.check_standard_arguments(name, location);
        }
        self.written_attributes.add(&mut set.names, name);
        if (vendor.is_some() || !is_bracketed) && self.annotation_attribute(set, vendor, name, location)? {
            return Ok(());
        }
        let has_arguments = self.at(TokenKind::LeftParen);
        let of_declspec = is_declspec.then(|| microsoft_meaning(self.word(name))).flatten();
        match of_declspec.or_else(|| meaning(self.target, self.word(name))).filter(|_| is_ours) {
            // With a deallocator, `malloc` makes no promise about aliasing.
            Some(Meaning::Flag(DeclFlags::MALLOC)) if has_arguments => {}
            Some(Meaning::Flag(flag)) => set.flags |= flag,
            Some(Meaning::TypeFlag(flag)) => set.type_flags |= flag,
            Some(Meaning::Convention(abi)) => {
                if set.abi.replace(abi).is_some_and(|earlier| earlier != abi) {
                    error!(self, location, "'{}' cannot be combined with another calling convention", self.word(name));
                }
            }
            // Code for Windows is full of them, so GCC is quiet there. Elsewhere probes rely on its warning.
            Some(Meaning::OldConvention) if set.abi.unwrap_or(self.target.abi) == Abi::Win64 => {}
            Some(Meaning::OldConvention) => {
                warning!(self, ATTRIBUTES, location, "the '{}' attribute is ignored on x86-64", self.word(name));
            }
            Some(Meaning::Fallthrough) => set.restricted |= Restricted::FALLTHROUGH,
            Some(Meaning::Unsanitized(checks)) => set.rare_mut().kept.unsanitized |= checks,
            // Only sanitizers use these promises, and the C library's headers are full of them.
            Some(Meaning::Nonnull | Meaning::ReturnsNonnull) if self.options.sanitizers.is_empty() => {}
            Some(Meaning::Nonnull) => return self.nonnull_arguments(set),
            Some(Meaning::ReturnsNonnull) => set.rare_mut().kept.returns_nonnull = true,
            Some(Meaning::Hint) => {}
            Some(Meaning::Unsupported) => {
                error!(self, location, "the '{}' attribute is not supported", self.word(name))
            }
            Some(meaning) => {
                let has_arguments = self.eat(TokenKind::LeftParen) && !self.eat(TokenKind::RightParen);
                if !has_arguments {
                    self.bare_attribute(set, meaning, name, location);
                    return Ok(());
                }
                self.nested(|parser| parser.attribute_arguments(set, meaning, name, location))?;
                return self.expect(TokenKind::RightParen).map(drop);
            }
            None => warning!(self, ATTRIBUTES, location, "ignoring the unknown attribute '{}'", self.word(name)),
        }
        if has_arguments { self.skip_parentheses() } else { Ok(()) }
    }

    fn check_standard_arguments(&mut self, name: Name, location: Location) {
        if !self.at(TokenKind::LeftParen) {
            return;
        }
        if !matches!(self.word(name), "deprecated" | "nodiscard") {
            error!(self, location, "the '{}' attribute takes no arguments", self.word(name));
        } else if self.peek().kind != TokenKind::String {
            error!(self, location, "the argument of the '{}' attribute must be a string", self.word(name));
        }
    }

    fn word(&self, name: Name) -> &str {
        without_underscores(self.text(name))
    }

    /// An identifier, which may be a keyword.
    pub(crate) fn attribute_word(&mut self) -> Parse<Name> {
        let token = self.token();
        if self.eat(TokenKind::Identifier) { Ok(token.name()) } else { Err(self.expected("an identifier")) }
    }

    fn bare_attribute(&mut self, set: &mut AttributeSet, meaning: Meaning, name: Name, location: Location) {
        match meaning {
            Meaning::Aligned => set.alignment = set.alignment.max(self.types().model.biggest_alignment.into()),
            Meaning::Message(flag) => set.flags |= flag,
            Meaning::Startup => self.set_priority(set, name, u16::MAX),
            Meaning::Alias if self.word(name) == "weakref" => set.rare_mut().is_weak_reference = true,
            _ => error!(self, location, "the '{}' attribute needs an argument", self.word(name)),
        }
    }

    fn set_priority(&self, set: &mut AttributeSet, name: Name, priority: u16) {
        let kept = &mut set.rare_mut().kept;
        *(if self.word(name) == "constructor" { &mut kept.constructor } else { &mut kept.destructor }) = Some(priority);
    }

    /// Reads what is between the parentheses.
    fn attribute_arguments(&mut self, set: &mut AttributeSet, meaning: Meaning, name: Name, at: Location) -> Parse<()> {
        match meaning {
            Meaning::Aligned => set.alignment = set.alignment.max(self.alignment_expression()?),
            Meaning::AllocSize => {
                let first = self.argument_index()?;
                let second = if self.eat(TokenKind::Comma) { self.argument_index()? } else { None };
                set.rare_mut().kept.alloc_size = first.map(|first| (first, second));
            }
            Meaning::Cleanup => {
                // Naming it does not take its address, which a nested function may lack.
                let function = self.assignment_expression()?;
                set.rare_mut().cleanup = match self.unit[function].kind {
                    ExprKind::Global(id) if self.types().is_function(self.unit[id].ty) => Some(id),
                    _ => self.unit.direct_callee(function),
                };
                if set.rare_mut().cleanup.is_none() && !self.is_invalid(function) {
                    error!(self, at, "the argument of 'cleanup' must name a function");
                }
            }
            Meaning::Copy => {
                let original = self.without_evaluating(Self::assignment_expression)?;
                self.copy_attributes(original, set);
            }
            Meaning::Format => set.rare_mut().kept.format = self.format_arguments()?,
            Meaning::Mode => set.rare_mut().mode = Some(self.attribute_word()?),
            Meaning::NoSanitize => self.no_sanitize_arguments(set, at)?,
            Meaning::Optimize => loop {
                let list = match self.at(TokenKind::String) {
                    true => self.string_text()?,
                    false => self.attribute_number()?.unwrap_or(0).to_string(),
                };
                add_options(&mut set.rare_mut().kept.optimize, &list);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            },
            Meaning::Startup => match self.attribute_number()?.map(u16::try_from) {
                Some(Ok(priority)) => self.set_priority(set, name, priority),
                _ => error!(self, at, "the priority must be from 0 to 65535"),
            },
            Meaning::Target => set.rare_mut().kept.target.extend(self.target_switches()?),
            Meaning::TargetClones => match self.target_switches()? {
                list if list.len() == 1 => warning!(self, ATTRIBUTES, at, "ignoring 'target_clones' with one version"),
                list if list.iter().filter(|&switch| switch == "default").count() != 1 => {
                    error!(self, at, "'target_clones' needs a 'default' version, and only one")
                }
                list => set.rare_mut().kept.clones = list,
            },
            Meaning::VectorSize => set.rare_mut().vector_size = self.attribute_number()?.map(|size| size as u64),
            _ => {
                let text = self.string_text()?;
                self.string_attribute(set, meaning, name, text, at);
            }
        }
        Ok(())
    }

    fn target_switches(&mut self) -> Parse<Vec<String>> {
        let mut switches = Vec::new();
        loop {
            switches.extend(self.string_text()?.split(',').map(|item| item.trim().to_owned()));
            if !self.eat(TokenKind::Comma) {
                return Ok(switches);
            }
        }
    }

    fn string_attribute(&mut self, set: &mut AttributeSet, meaning: Meaning, name: Name, text: String, at: Location) {
        if let Meaning::Message(flag) = meaning {
            set.flags |= flag;
        }
        let rare = set.rare_mut();
        match (meaning, self.word(name)) {
            (Meaning::Alias, word) => {
                rare.is_indirect = word == "ifunc";
                rare.is_weak_reference |= word == "weakref";
                rare.alias = Some(text);
            }
            (Meaning::CallDiagnostic, "error") => rare.kept.call_error = Some(text),
            (Meaning::CallDiagnostic, _) => rare.kept.call_warning = Some(text),
            (Meaning::SymbolVersion, _) if is_versioned_name(&text) => rare.kept.versions.push(text),
            (Meaning::SymbolVersion, _) => error!(self, at, "the argument of 'symver' must have the form NAME@VERSION"),
            (Meaning::Section, word) => {
                rare.kept.section = Some(text);
                // What Microsoft's compiler places is found by the section's name alone.
                set.flags.set(DeclFlags::USED, word == "allocate" || set.flags.contains(DeclFlags::USED));
            }
            (Meaning::ZeroedRegisters, _) => rare.kept.zeroed_registers = Some(text),
            (Meaning::TlsModel, _) => match text.as_str() {
                "global-dynamic" => rare.kept.tls_model = Some(TlsModel::GlobalDynamic),
                "local-dynamic" => rare.kept.tls_model = Some(TlsModel::LocalDynamic),
                "initial-exec" => rare.kept.tls_model = Some(TlsModel::InitialExec),
                "local-exec" => rare.kept.tls_model = Some(TlsModel::LocalExec),
                _ => {
                    error!(self, at, "the TLS model must be global-dynamic, local-dynamic, initial-exec or local-exec")
                }
            },
            (Meaning::Visibility, _) => match Visibility::parse(&text) {
                Some(visibility) => rare.visibility = Some(visibility),
                None => error!(self, at, "the visibility must be default, hidden, protected or internal"),
            },
            _ => rare.kept.deprecation = Some(text),
        }
    }

    fn format_arguments(&mut self) -> Parse<Option<Format>> {
        let style = self.attribute_word()?;
        self.expect(TokenKind::Comma)?;
        let string = self.argument_index()?;
        self.expect(TokenKind::Comma)?;
        let first_argument = self.argument_index()?;
        let (dialect, family) = self.word(style).split_once('_').unwrap_or(("", self.word(style)));
        let is_microsoft = dialect == "ms" || (dialect.is_empty() && self.target.microsoft_extensions);
        let string = string.filter(|_| matches!(family, "printf" | "scanf"));
        Ok(string.map(|string| Format { is_scan: family == "scanf", is_microsoft, string, first_argument }))
    }

    pub(crate) fn attribute_number(&mut self) -> Parse<Option<u128>> {
        Ok(self.constant_expression("the argument of the attribute")?.map(|(value, _)| value))
    }

    /// Counted from 1 in the source, where 0 means none, and from 0 in the result.
    pub(super) fn argument_index(&mut self) -> Parse<Option<u32>> {
        Ok(self.attribute_number()?.and_then(|number| u32::try_from(number).ok()?.checked_sub(1)))
    }

    /// Gives 0, which asks for nothing, in place of a faulty one.
    pub(super) fn alignment_expression(&mut self) -> Parse<u32> {
        let location = self.token().location;
        let alignment = self.constant_expression("the alignment")?.map_or(0, |(value, _)| value);
        if alignment != 0 && !alignment.is_power_of_two() {
            error!(self, location, "the alignment {} is not a positive power of 2", alignment as i128);
        } else if alignment > MAX_ALIGNMENT {
            error!(self, location, "the alignment {alignment} exceeds the limit of {MAX_ALIGNMENT}");
        } else {
            return Ok(alignment as u32);
        }
        Ok(0)
    }
}
