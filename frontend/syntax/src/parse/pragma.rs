//! The pragmas that concern declarations. The preprocessor has taken its own.

use super::microsoft_pragma::MicrosoftPragmas;
use super::optimize::add_options;
use crate::LanguageOptions;
use crate::parser::Parser;
use crate::tree::{BodyFlags, Visibility};
use gantry_preprocess::{Token, TokenKind, literal};
use gantry_source::{Location, Name};

pub(crate) struct Pragmas {
    /// The greatest alignment that a member may have.
    pub pack: Option<u32>,
    pack_stack: Vec<(Option<String>, Option<u32>)>,
    pub microsoft_bit_fields: Option<bool>,
    /// `#pragma STDC FENV_ACCESS`, which lasts to the end of its block.
    pub accesses_float_environment: bool,
    /// `#pragma STDC FP_CONTRACT OFF`, likewise.
    pub forbids_contraction: bool,
    pub visibility: Vec<Visibility>,
    pub target: Vec<String>,
    optimize: Vec<String>,
    /// What `push_options` has saved of `target` and `optimize`.
    options_stack: Vec<(Vec<String>, Vec<String>)>,
    pub microsoft: MicrosoftPragmas,
    /// `#pragma weak name` and `#pragma weak name = target`.
    pub weak: Vec<(Name, Option<String>, Location)>,
    /// `#pragma redefine_extname name symbol`.
    pub renames: Vec<(Name, String)>,
}

impl Pragmas {
    pub fn new(options: &LanguageOptions) -> Pragmas {
        Pragmas {
            pack: options.pack_struct,
            pack_stack: Vec::new(),
            microsoft_bit_fields: options.microsoft_bit_fields,
            accesses_float_environment: false,
            forbids_contraction: false,
            visibility: Vec::new(),
            target: Vec::new(),
            optimize: Vec::new(),
            options_stack: Vec::new(),
            microsoft: MicrosoftPragmas::default(),
            weak: Vec::new(),
            renames: Vec::new(),
        }
    }

    /// The command-line options that they add for a function that is declared here.
    pub fn optimize_options(&self) -> Vec<String> {
        self.optimize.iter().cloned().chain(self.microsoft.options()).collect()
    }
}

impl Parser<'_, '_> {
    pub(super) fn pragma(&mut self, pragma: Token) {
        let has_microsoft = self.options.microsoft_extensions.unwrap_or(self.target.microsoft_extensions);
        if has_microsoft && self.microsoft_pragma(pragma) {
            return;
        }
        let location = pragma.location;
        let tokens = self.pp.pragma_tokens(pragma).iter();
        let is_word =
            |token: &&Token| !matches!(token.kind, TokenKind::LeftParen | TokenKind::RightParen | TokenKind::Comma);
        let words: Vec<String> = tokens.filter(is_word).map(|&token| self.pragma_word(token)).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let pragmas = &mut self.pragmas;
        match words[..] {
            ["pack", ref arguments @ ..] => self.pack_pragma(arguments, location),
            ["ms_struct", "reset"] => pragmas.microsoft_bit_fields = self.options.microsoft_bit_fields,
            ["ms_struct", switch @ ("on" | "off")] => pragmas.microsoft_bit_fields = Some(switch == "on"),
            ["weak", name] | ["weak", name, "=", _] => {
                let name = self.intern(name);
                self.pragmas.weak.push((name, words.get(3).map(|&target| target.to_owned()), location));
            }
            ["redefine_extname", name, symbol] => {
                let name = self.intern(name);
                self.pragmas.renames.push((name, symbol.to_owned()));
            }
            ["comment", "lib", ref pieces @ ..] if !pieces.is_empty() => self.unit.libraries.push(pieces.concat()),
            ["GCC", "visibility", "push", kind] => match Visibility::parse(kind) {
                Some(visibility) => pragmas.visibility.push(visibility),
                None => error!(self, location, "the visibility must be default, hidden, protected or internal"),
            },
            ["GCC", "visibility", "pop"] => drop(pragmas.visibility.pop()),
            ["GCC", "push_options"] => pragmas.options_stack.push((pragmas.target.clone(), pragmas.optimize.clone())),
            ["GCC", "pop_options"] => match pragmas.options_stack.pop() {
                Some(saved) => (pragmas.target, pragmas.optimize) = saved,
                None => warning!(self, PRAGMAS, location, "'#pragma GCC pop_options' has no matching 'push_options'"),
            },
            ["GCC", "reset_options"] => (pragmas.target, pragmas.optimize) = Default::default(),
            ["GCC", "target", ref lists @ ..] => {
                pragmas.target.extend(lists.iter().flat_map(|list| list.split(',')).map(|item| item.trim().to_owned()));
            }
            ["GCC", "optimize", ref lists @ ..] => {
                lists.iter().for_each(|list| add_options(&mut pragmas.optimize, list))
            }
            ["STDC", "FLOAT_CONST_DECIMAL64", "ON"] => {
                error!(self, location, "decimal floating point is not supported")
            }
            ["STDC", name, ref setting @ ..] => self.float_pragma(name, setting, location),
            ["fp_contract", ref setting @ ..] => self.float_pragma("FP_CONTRACT", setting, location),
            ["clang", "fp", "contract", "off", ..] => self.float_pragma("FP_CONTRACT", &["OFF"], location),
            ["fenv_access", ref setting @ ..] => self.float_pragma("FENV_ACCESS", setting, location),
            ["scalar_storage_order", "big", ..] => error!(self, location, "'scalar_storage_order' is not supported"),
            // Hints, and promises that Gantry needs none of.
            []
            | ["GCC", "unroll" | "ivdep" | "novector", ..]
            | ["omp", "simd", ..]
            | ["omp", "declare", "simd", ..]
            | ["region" | "endregion", ..] => {}
            _ => warning!(
                self,
                UNKNOWN_PRAGMAS,
                location,
                "ignoring '#pragma {}'",
                words[..words.len().min(2)].join(" ")
            ),
        }
    }

    /// The standard's pragmas (C23 6.10.8), which are all about floating point.
    fn float_pragma(&mut self, name: &str, setting: &[&str], location: Location) {
        match (name, setting) {
            ("FENV_ACCESS", ["ON" | "on"]) => {
                self.pragmas.accesses_float_environment = true;
                self.function.flags |= BodyFlags::ACCESSES_FLOAT_ENVIRONMENT;
            }
            ("FENV_ACCESS", ["OFF" | "off" | "DEFAULT"]) => self.pragmas.accesses_float_environment = false,
            ("FP_CONTRACT", ["OFF" | "off"]) => {
                self.pragmas.forbids_contraction = true;
                self.function.flags |= BodyFlags::FORBIDS_CONTRACTION;
            }
            // This allows fusing only within an expression, which passes cannot tell, so `-ffp-contract` decides.
            ("FP_CONTRACT", ["ON" | "on" | "DEFAULT"]) => self.pragmas.forbids_contraction = false,
            // Gantry keeps the full range of complex operations.
            ("CX_LIMITED_RANGE", ["ON" | "OFF" | "DEFAULT"]) => {}
            ("FENV_ACCESS" | "FP_CONTRACT" | "CX_LIMITED_RANGE", _) => {
                warning!(self, PRAGMAS, location, "'#pragma STDC {name}' must be followed by ON, OFF or DEFAULT");
            }
            ("FENV_ROUND", ["FE_DYNAMIC"]) => {}
            ("FENV_ROUND", _) => {
                error!(
                    self,
                    location,
                    "'#pragma STDC FENV_ROUND' is not supported; use 'fesetround' under '#pragma STDC FENV_ACCESS ON'"
                );
            }
            _ => warning!(self, UNKNOWN_PRAGMAS, location, "ignoring '#pragma STDC {name}'"),
        }
    }

    /// A token's spelling, or a string's contents.
    pub(super) fn pragma_word(&self, token: Token) -> String {
        let spelling = self.pp.spelling(token);
        let mut contents = Vec::new();
        if token.kind == TokenKind::String {
            literal::decode(spelling, 1, &mut contents);
        }
        String::from_utf8_lossy(if token.kind == TokenKind::String { &contents } else { spelling }).into_owned()
    }

    fn pack_pragma(&mut self, arguments: &[&str], location: Location) {
        let is_number = |word: &&&str| word.starts_with(|first: char| first.is_ascii_digit());
        let label = arguments.iter().skip(1).find(|word| !is_number(word)).map(|&word| word.to_owned());
        let limit = match arguments.iter().find(is_number).map(|word| literal::integer(word.as_bytes())) {
            None => None,
            Some(Ok(number)) if matches!(number.value, 0 | 1 | 2 | 4 | 8 | 16) => Some(number.value as u32),
            Some(_) => {
                return warning!(self, PRAGMAS, location, "the alignment in '#pragma pack' must be 1, 2, 4, 8 or 16");
            }
        };
        let pragmas = &mut self.pragmas;
        match arguments.first() {
            None => pragmas.pack = self.options.pack_struct,
            Some(&"push") => pragmas.pack_stack.push((label, pragmas.pack)),
            Some(&"pop") => {
                let stack = &mut pragmas.pack_stack;
                let labeled = stack.iter().rposition(|(own, _)| label.is_some() && *own == label);
                let Some(index) = labeled.or(stack.len().checked_sub(1)) else {
                    return warning!(self, PRAGMAS, location, "'#pragma pack(pop)' has no matching 'push'");
                };
                pragmas.pack = stack[index].1;
                stack.truncate(index);
            }
            Some(_) if limit.is_some() => {}
            Some(word) => warning!(self, PRAGMAS, location, "ignoring the unknown action '{word}' of '#pragma pack'"),
        }
        if let Some(limit) = limit {
            self.pragmas.pack = (limit != 0).then_some(limit);
        }
    }
}
