//! The manual's part on the Rust SDK, from every source file of the SDK and of this crate.

use crate::header::fold;
use crate::manual::{entry, one_line};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const FREE_FUNCTIONS: &str = "Free functions";

pub fn sources() -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![PathBuf::from("src"), PathBuf::from("../sdk/src")]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// What is said under the name of one type or module.
#[derive(Default)]
struct Section {
    summary: String,
    entries: String,
}

pub fn generate() -> String {
    let texts: Vec<_> = sources().into_iter().map(|path| (fs::read_to_string(&path).unwrap(), path)).collect();
    let mut sections = BTreeMap::new();
    for (source, path) in &texts {
        let module = path.file_stem().unwrap().to_str().unwrap();
        let is_public = |parent: &Path| {
            let list = fs::read_to_string(parent.with_file_name("mod.rs")).unwrap_or_default();
            list.contains(&format!("pub mod {module};"))
        };
        let home = if is_public(path) { format!("Module {module}") } else { FREE_FUNCTIONS.to_owned() };
        read(source, &home, &mut sections);
    }
    sections.retain(|_, section| !section.entries.is_empty());
    sections.iter().map(|(name, section)| format!("\n### {name}\n\n{}{}", section.summary, section.entries)).collect()
}

fn plain(docs: &str) -> String {
    docs.replace("[`", "`").replace("`]", "`").trim().to_owned()
}

/// The type that an `impl`, a `struct`, an `enum` or a `trait` is about.
fn type_in(code: &str) -> &str {
    let after_generics = code.split_once("> ").filter(|_| code.starts_with("impl<")).map_or(code, |(_, rest)| rest);
    let subject = after_generics.split_once(" for ").map_or(after_generics, |(_, subject)| subject);
    let mut words = subject.split(|character: char| !character.is_alphanumeric());
    words.find(|word| word.starts_with(char::is_uppercase)).unwrap_or_default()
}

/// Adds each public item of a file to the section of its type, or to `home`.
fn read(source: &str, home: &str, sections: &mut BTreeMap<String, Section>) {
    let (mut docs, mut owner, mut offset) = (String::new(), String::new(), 0);
    // Whether the members of the current item are public without saying so.
    let (mut is_open, mut is_hidden) = (false, false);
    for line in source.split_inclusive('\n') {
        let (rest, code) = (&source[offset..], line.trim());
        offset += line.len();
        if let Some(doc) = code.strip_prefix("///") {
            docs += doc;
            continue;
        }
        if code.starts_with("#[") {
            is_hidden |= code == "#[doc(hidden)]";
            continue;
        }
        let starts_with = |words: &[&str]| words.iter().any(|word| code.starts_with(word));
        let is_type = starts_with(&["pub struct", "pub enum", "pub trait"]);
        if line.starts_with(char::is_alphabetic) {
            is_open = starts_with(&["pub enum", "pub trait"]);
            owner = match code.strip_prefix("macro_rules! ") {
                Some("handles {") => "Every handle".to_owned(),
                Some("codes {") => "Every enumeration".to_owned(),
                Some("flags {") => "Every set of flags".to_owned(),
                _ if is_type || code.starts_with("impl") => type_in(code).to_owned(),
                _ => home.to_owned(),
            };
        }
        let is_function = starts_with(&["pub fn", "pub const fn"]) || (is_open && code.starts_with("fn "));
        let is_member =
            line.starts_with(' ') && !is_type && !code.contains('$') && (is_open || code.starts_with("pub "));
        let section = sections.entry(owner.clone()).or_default();
        if code == "shorthands! {" {
            let list = &rest[line.len()..rest.find('}').unwrap()];
            let names: Vec<_> = list.split(';').filter_map(|shorthand| shorthand.split_whitespace().next()).collect();
            let meaning = "Each builds the instruction of its name. A conversion takes its result type first.";
            sections.entry("Builder".to_owned()).or_default().entries += &entry(&names.join("`, `"), meaning);
        } else if docs.is_empty() || is_hidden {
            // It is not public.
        } else if is_function {
            let end = rest.find('{').unwrap().min(rest.find(";\n").unwrap_or(usize::MAX));
            let signature = one_line(&rest[..end]).replace("$name", "Self");
            section.entries += &entry(signature.trim_start_matches("pub "), &plain(&docs));
        } else if is_type && !line.starts_with(' ') {
            section.summary = fold(&plain(&docs), "") + "\n";
        } else if is_member && !describes_interface(source) {
            let member = code.trim_start_matches("pub ").split(" = ").next().unwrap();
            section.entries += &entry(member.trim_end_matches([',', ' ', '{']), &plain(&docs));
        }
        docs.clear();
        is_hidden = false;
    }
}

/// Whether it is the file whose types serve only to generate the header and this manual.
fn describes_interface(source: &str) -> bool {
    source.contains("macro_rules! host_functions")
}
