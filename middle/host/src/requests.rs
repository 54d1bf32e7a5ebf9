//! What plugins ask of the front end when they register.

use gantry_edit::{Checked, require};
use gantry_plugin_abi::describe::Flags;
pub use gantry_plugin_abi::{Annotatable, SourceFlags};

#[derive(Clone, Default)]
pub struct Requests {
    pub facts: SourceFlags,
    pub attributes: Vec<Spelling>,
    pub pragmas: Vec<Spelling>,
}

/// An attribute or a pragma.
#[derive(Clone)]
pub struct Spelling {
    pub name: String,
    pub places: Annotatable,
}

impl Requests {
    pub(crate) fn add_attribute(&mut self, name: &str, places: Annotatable) -> Checked {
        require!(has_words(name, "::"), "'{name}' cannot be the name of an attribute; use 'name' or 'vendor::name'");
        require!(!places.contains(Annotatable::MODULE), "an attribute cannot be on the module; use a pragma");
        let attribute = self.spelling(name, places)?;
        self.attributes.push(attribute);
        Ok(())
    }

    pub(crate) fn add_pragma(&mut self, name: &str, places: Annotatable) -> Checked {
        require!(
            has_words(name, " "),
            "'{name}' cannot be the name of a pragma; use one identifier, or two and a space"
        );
        let is_clear = places == Annotatable::MODULE || !places.contains(Annotatable::MODULE);
        require!(is_clear, "the pragma '{name}' cannot be both on the module and on what follows it");
        let pragma = self.spelling(name, places)?;
        self.pragmas.push(pragma);
        Ok(())
    }

    fn spelling(&mut self, name: &str, places: Annotatable) -> Checked<Spelling> {
        let known: Annotatable = Annotatable::NAMED.iter().map(|&(_, flag)| flag).collect();
        require!(places.intersects(known), "say what '{name}' may be written on");
        // A file that does not use it may still inline a loop that does.
        if places.contains(Annotatable::LOOP) {
            self.facts |= SourceFlags::LOOPS;
        }
        Ok(Spelling { name: name.to_owned(), places })
    }
}

/// Whether a name is one identifier, or two with the separator between them.
fn has_words(name: &str, separator: &str) -> bool {
    let is_identifier = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    name.splitn(2, separator).all(is_identifier)
}
