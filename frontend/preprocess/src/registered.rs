//! The attributes and pragmas that plugins add to the language.

use crate::{Preprocessor, Query, Token, TokenKind};

#[derive(Clone, Debug, Default)]
pub struct Registered {
    /// Each is named `name` or `vendor::name`.
    pub attributes: Vec<Extension>,
    /// Each is named by one word, or by two with a space between them.
    pub pragmas: Vec<Extension>,
}

#[derive(Clone, Debug)]
pub struct Extension {
    pub name: String,
    pub places: Vec<Annotatable>,
}

/// What an annotation may be written on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotatable {
    Function,
    Variable,
    Member,
    Type,
    Loop,
    Unit,
}

/// The first words of the pragmas that mean something to Gantry, on some target.
const OWN_PRAGMAS: &str = "GCC STDC alloc_text auto_inline bss_seg clang code_seg comment const_seg data_seg \
    fenv_access float_control fp_contract message ms_struct omp once optimize pack pop_macro push_macro \
    redefine_extname scalar_storage_order section weak";

/// Those among them that are only hints, which Gantry leaves to plugins.
const HINTS: [&str; 4] = ["GCC ivdep", "GCC novector", "GCC unroll", "clang loop"];

pub fn is_own_pragma(name: &str) -> bool {
    let first = name.split(' ').next();
    OWN_PRAGMAS.split_whitespace().any(|own| Some(own) == first) && !HINTS.contains(&name)
}

fn without_underscores(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

impl Registered {
    /// GNU's syntax counts as the vendor `gnu`, and stands for any vendor's attribute of the name.
    pub fn attribute(&self, vendor: &str, name: &str) -> Option<&Extension> {
        let (vendor, name) = (without_underscores(vendor), without_underscores(name));
        self.attributes.iter().find(|attribute| {
            let (own_vendor, own_name) = attribute.name.split_once("::").unwrap_or(("gnu", &attribute.name));
            own_name == name && (vendor == own_vendor || vendor == "gnu")
        })
    }

    pub(crate) fn answers(&self, query: Query, name: &str) -> bool {
        match (query, name.split_once("::")) {
            (Query::Builtin, _) | (Query::CAttribute, None) => false,
            (_, Some((vendor, name))) => self.attribute(vendor, name).is_some(),
            (Query::Attribute, None) => self.attribute("gnu", name).is_some(),
        }
    }
}

impl<'a> Preprocessor<'a> {
    pub fn registered(&self) -> &'a Registered {
        &self.options.registered
    }

    /// The pragma that these tokens start with, and how many of them are its name.
    pub fn registered_pragma(&self, tokens: &[Token]) -> Option<(&'a Extension, usize)> {
        let is_word = |(word, &token): (&str, &Token)| token.kind == TokenKind::Identifier && self.text(token) == word;
        let matching = self.registered().pragmas.iter().filter_map(|pragma| {
            let length = pragma.name.split(' ').count();
            (length <= tokens.len() && pragma.name.split(' ').zip(tokens).all(is_word)).then_some((pragma, length))
        });
        matching.max_by_key(|&(_, length)| length)
    }
}
