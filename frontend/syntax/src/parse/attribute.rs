//! Attributes in GNU, C23 and Microsoft syntax. They are gathered here, and applied by what they belong to.

use super::keyword::Keyword;
use super::placement::Restricted;
use crate::parser::{Parse, Parser};
use crate::tree::{Attributes, DeclFlags, Format, GlobalId, TlsModel, Visibility};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::{Abi, Target};

/// The greatest alignment that ELF's linkers take.
const MAX_ALIGNMENT: u128 = 1 << 28;

#[derive(Clone, Debug, Default)]
pub(crate) struct AttributeSet {
    pub flags: DeclFlags,
    pub type_flags: TypeFlags,
    pub restricted: Restricted,
    pub abi: Option<Abi>,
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
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Flag(DeclFlags),
    TypeFlag(TypeFlags),
    Convention(Abi),
    /// A hint or a promise that no correct program's behaviour depends on.
    Hint,
    /// It would change behaviour, in a way that Gantry cannot.
    Unsupported,
    Alias,
    Aligned,
    AllocSize,
    CallDiagnostic,
    Cleanup,
    Copy,
    Fallthrough,
    Format,
    Message(DeclFlags),
    Mode,
    Optimize,
    Section,
    Startup,
    SymbolVersion,
    Target,
    TlsModel,
    VectorSize,
    Visibility,
}

fn meaning(target: &Target, name: &str) -> Option<Meaning> {
    use Meaning::*;
    let has_dlls = target.backend.traits().has_dlls;
    Some(match name {
        "nothrow"
        | "leaf"
        | "nonnull"
        | "artificial"
        | "access"
        | "alloc_align"
        | "assume"
        | "assume_aligned"
        | "cdecl"
        | "stdcall"
        | "fastcall"
        | "thiscall"
        | "regparm"
        | "designated_init"
        | "externally_visible"
        | "format_arg"
        | "no_icf"
        | "no_instrument_function"
        | "no_profile_instrument_function"
        | "no_reorder"
        | "no_sanitize"
        | "no_sanitize_address"
        | "no_address_safety_analysis"
        | "no_sanitize_coverage"
        | "no_sanitize_thread"
        | "no_sanitize_undefined"
        | "no_split_stack"
        | "no_stack_limit"
        | "nocf_check"
        | "noclone"
        | "nonstring"
        | "noplt"
        | "returns_nonnull"
        | "sentinel"
        | "simd"
        | "target_clones"
        | "warn_unused"
        | "warn_if_not_aligned"
        | "uninitialized"
        | "unsequenced"
        | "reproducible" => Hint,
        "restrict" | "noalias" | "novtable" | "safebuffers" | "allocator" if target.microsoft_extensions => Hint,
        "always_inline" => Flag(DeclFlags::ALWAYS_INLINE),
        "cold" => Flag(DeclFlags::COLD),
        "common" => Flag(DeclFlags::COMMON),
        "const" => Flag(DeclFlags::CONST),
        "dllexport" if has_dlls => Flag(DeclFlags::DLL_EXPORT),
        "dllimport" if has_dlls => Flag(DeclFlags::DLL_IMPORT),
        "flatten" => Flag(DeclFlags::FLATTEN),
        "gnu_inline" => Flag(DeclFlags::GNU_INLINE),
        "hot" => Flag(DeclFlags::HOT),
        "malloc" => Flag(DeclFlags::MALLOC),
        "naked" => Flag(DeclFlags::NAKED),
        "no_stack_protector" => Flag(DeclFlags::NO_STACK_PROTECTOR),
        "nocommon" => Flag(DeclFlags::NO_COMMON),
        "noinline" => Flag(DeclFlags::NO_INLINE),
        "noipa" => Flag(DeclFlags::NO_IPA.union(DeclFlags::NO_INLINE)),
        "noreturn" | "_Noreturn" => Flag(DeclFlags::NO_RETURN),
        "pure" => Flag(DeclFlags::PURE),
        "retain" => Flag(DeclFlags::RETAIN),
        "returns_twice" => Flag(DeclFlags::RETURNS_TWICE),
        "selectany" if has_dlls => Flag(DeclFlags::SELECT_ANY),
        "stack_protect" => Flag(DeclFlags::STACK_PROTECT),
        "thread" if target.microsoft_extensions => Flag(DeclFlags::THREAD_LOCAL),
        "unused" | "maybe_unused" => Flag(DeclFlags::MAYBE_UNUSED),
        "used" => Flag(DeclFlags::USED),
        "warn_unused_result" => Flag(DeclFlags::WARN_UNUSED_RESULT),
        "weak" => Flag(DeclFlags::WEAK),
        "nodiscard" => Flag(DeclFlags::NO_DISCARD),
        "deprecated" => Message(DeclFlags::DEPRECATED),
        "unavailable" => Message(DeclFlags::UNAVAILABLE),
        "gcc_struct" => TypeFlag(TypeFlags::GCC_STRUCT),
        "may_alias" => TypeFlag(TypeFlags::MAY_ALIAS),
        "ms_struct" if target.processor.convention_named("ms").is_some() => TypeFlag(TypeFlags::MICROSOFT_STRUCT),
        "packed" => TypeFlag(TypeFlags::PACKED),
        "transparent_union" => TypeFlag(TypeFlags::TRANSPARENT_UNION),
        "alias" | "ifunc" | "weakref" => Alias,
        "aligned" => Aligned,
        "align" if target.microsoft_extensions => Aligned,
        "alloc_size" => AllocSize,
        "cleanup" => Cleanup,
        "constructor" | "destructor" => Startup,
        "copy" => Copy,
        "error" | "warning" => CallDiagnostic,
        "fallthrough" => Fallthrough,
        "format" => Format,
        "mode" => Mode,
        "optimize" => Optimize,
        "section" => Section,
        "symver" if target.backend.traits().has_symbol_versions && target.processor.has_assembler => SymbolVersion,
        "symver" => Unsupported,
        "target" => Target,
        "tls_model" => TlsModel,
        "vector_size" => VectorSize,
        "visibility" => Visibility,
        "force_align_arg_pointer"
        | "scalar_storage_order"
        | "interrupt"
        | "no_caller_saved_registers"
        | "ms_hook_prologue"
        | "patchable_function_entry"
        | "zero_call_used_regs"
        | "ext_vector_type"
        | "shared" => Unsupported,
        _ => Convention(target.processor.convention_named(name.strip_suffix("_abi")?)?),
    })
}

fn is_versioned_name(text: &str) -> bool {
    let is_name = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it));
    text.split_once("@@").or(text.split_once('@')).is_some_and(|(name, version)| is_name(name) && is_name(version))
}

pub(crate) fn without_underscores(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

/// The date of the standard's attribute of this name.
fn standard_version(name: &str) -> Option<u32> {
    match name {
        "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard" | "noreturn" | "_Noreturn" | "unsequenced"
        | "reproducible" => Some(202_311),
        _ => None,
    }
}

/// The value of `__has_attribute`, or with `is_bracketed` of `__has_c_attribute`.
pub(crate) fn attribute_version(target: &Target, name: &str, is_bracketed: bool) -> u32 {
    let is_known = |name| meaning(target, without_underscores(name)).is_some_and(|known| known != Meaning::Unsupported);
    match name.split_once("::") {
        Some((scope, name)) => (without_underscores(scope) == "gnu" && is_known(name)).into(),
        None if is_bracketed => standard_version(without_underscores(name)).unwrap_or(0),
        None => is_known(name).into(),
    }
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
        let (open, close, count) = match self.keyword() {
            Keyword::Ignored => {
                self.advance();
                return Ok(());
            }
            Keyword::Attribute => (TokenKind::LeftParen, TokenKind::RightParen, 2),
            Keyword::Declspec => (TokenKind::LeftParen, TokenKind::RightParen, 1),
            _ => {
                self.since(Edition::C23, self.token.location, "'[[]]' attributes");
                (TokenKind::LeftBracket, TokenKind::RightBracket, 2)
            }
        };
        self.eat(TokenKind::Identifier);
        (0..count).try_for_each(|_| self.expect(open).map(drop))?;
        loop {
            if self.at(TokenKind::Identifier) {
                self.attribute(set, open == TokenKind::LeftBracket)?;
            } else if !self.eat(TokenKind::Comma) {
                return (0..count).try_for_each(|_| self.expect(close).map(drop));
            }
        }
    }

    fn attribute(&mut self, set: &mut AttributeSet, is_bracketed: bool) -> Parse<()> {
        let mut name = self.token.name();
        let location = self.advance();
        let mut is_ours = !is_bracketed || standard_version(self.word(name)).is_some();
        if is_bracketed && self.eat_colon() && self.eat_colon() {
            is_ours = self.word(name) == "gnu";
            name = self.attribute_word()?;
        } else if is_bracketed && is_ours {
            set.restricted |= Restricted::of_standard_attribute(self.word(name));
            self.check_standard_arguments(name, location);
        }
        let has_arguments = self.at(TokenKind::LeftParen);
        match meaning(self.target, self.word(name)).filter(|_| is_ours) {
            // With a deallocator, `malloc` makes no promise about aliasing.
            Some(Meaning::Flag(DeclFlags::MALLOC)) if has_arguments => {}
            Some(Meaning::Flag(flag)) => set.flags |= flag,
            Some(Meaning::TypeFlag(flag)) => set.type_flags |= flag,
            Some(Meaning::Convention(abi)) => {
                if set.abi.replace(abi).is_some_and(|earlier| earlier != abi) {
                    error!(self, location, "'{}' cannot be combined with another calling convention", self.word(name));
                }
            }
            Some(Meaning::Fallthrough) => set.restricted |= Restricted::FALLTHROUGH,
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
    fn attribute_word(&mut self) -> Parse<Name> {
        let token = self.token;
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
                let function = self.value_expression()?;
                set.rare_mut().cleanup = self.unit.direct_callee(function);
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
            Meaning::Optimize => loop {
                if self.at(TokenKind::String) {
                    let switches = self.string_text()?;
                    self.check_optimize_switches(&switches, at);
                } else {
                    self.attribute_number()?;
                }
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            },
            Meaning::Startup => match self.attribute_number()?.map(u16::try_from) {
                Some(Ok(priority)) => self.set_priority(set, name, priority),
                _ => error!(self, at, "the priority must be from 0 to 65535"),
            },
            Meaning::Target => loop {
                let list = self.string_text()?;
                set.rare_mut().kept.target.extend(list.split(',').map(|item| item.trim().to_owned()));
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            },
            Meaning::VectorSize => set.rare_mut().vector_size = self.attribute_number()?.map(|size| size as u64),
            _ => {
                let text = self.string_text()?;
                self.string_attribute(set, meaning, name, text, at);
            }
        }
        Ok(())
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
            (Meaning::Section, _) => rare.kept.section = Some(text),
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

    fn attribute_number(&mut self) -> Parse<Option<u128>> {
        Ok(self.constant_expression("the argument of the attribute")?.map(|(value, _)| value))
    }

    /// Counted from 1 in the source, where 0 means none, and from 0 in the result.
    fn argument_index(&mut self) -> Parse<Option<u32>> {
        Ok(self.attribute_number()?.and_then(|number| u32::try_from(number).ok()?.checked_sub(1)))
    }

    /// Gives 0, which asks for nothing, in place of a faulty one.
    pub(super) fn alignment_expression(&mut self) -> Parse<u32> {
        let location = self.token.location;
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

    /// Most switches only tune the code. Those that define what is otherwise undefined are recorded.
    pub(super) fn check_optimize_switches(&mut self, switches: &str, location: Location) {
        for switch in switches.split(',').map(|switch| switch.trim().trim_start_matches("-f")) {
            match switch {
                "wrapv" | "no-strict-overflow" => self.unit.wants_wrapping = true,
                "no-strict-aliasing" => self.unit.wants_loose_aliasing = true,
                "trapv" => error!(self, location, "'-ftrapv' is not supported"),
                _ => {}
            }
        }
    }
}
