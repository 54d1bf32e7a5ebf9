//! Microsoft's pragmas: sections, the linker's directives, and options for the functions that follow.

use super::optimize::{NO_OPTIMIZATION, add_options};
use crate::parser::Parser;
use crate::tree::{DeclFlags, GlobalId};
use gantry_preprocess::{Token, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::RecordStyle;

/// The directives that the linker obeys when it finds them in an object.
const OBEYED_DIRECTIVES: [&str; 10] = [
    "alternatename",
    "defaultlib",
    "entry",
    "export",
    "heap",
    "include",
    "manifestdependency",
    "section",
    "stack",
    "subsystem",
];
/// Those that only tune the image, or that concern Microsoft's own libraries and tools.
const IDLE_DIRECTIVES: [&str; 8] =
    ["failifmismatch", "filealign", "ignore", "incremental", "merge", "nodefaultlib", "nologo", "opt"];

#[derive(Default)]
pub(crate) struct MicrosoftPragmas {
    code: Segment,
    data: Segment,
    constants: Segment,
    zeros: Segment,
    /// `alloc_text`: functions, and their sections.
    placed_functions: Vec<(Name, String)>,
    /// `function`: library functions whose calls must be made.
    called_functions: Vec<Name>,
    /// The options that forbid something stay for the rest of the file, since that is always right.
    restrictions: Vec<String>,
    is_unoptimized: bool,
}

/// The section that one kind of definition goes in, if not the usual one.
#[derive(Default)]
struct Segment {
    section: Option<String>,
    /// Each with the label that it was pushed under.
    saved: Vec<(Option<String>, Option<String>)>,
}

enum Operand {
    Word(String),
    /// Adjacent strings are joined.
    Text(String),
}

impl Operand {
    fn word(&self) -> Option<&str> {
        if let Operand::Word(word) = self { Some(word) } else { None }
    }

    fn text(&self) -> Option<&str> {
        if let Operand::Text(text) = self { Some(text) } else { None }
    }
}

impl MicrosoftPragmas {
    pub fn options(&self) -> impl Iterator<Item = String> {
        self.restrictions.iter().cloned().chain(self.is_unoptimized.then(|| NO_OPTIMIZATION.to_owned()))
    }

    pub fn must_call(&self, function: Name) -> bool {
        self.called_functions.contains(&function)
    }
}

impl Segment {
    /// `[push | pop] [, label] [, "section"]`. Says whether a `pop` found its `push`.
    fn change(&mut self, words: &[&str], section: Option<&str>) -> bool {
        let label = words.get(1).map(|&label| label.to_owned());
        match words.first() {
            Some(&"push") => self.saved.push((label, self.section.clone())),
            Some(&"pop") => {
                let found = self.saved.iter().rposition(|(own, _)| label.is_none() || *own == label);
                let Some(index) = found else { return false };
                self.section = self.saved.swap_remove(index).1;
                self.saved.truncate(index);
            }
            _ => self.section = None,
        }
        if let Some(section) = section {
            self.section = Some(section.to_owned());
        }
        true
    }
}

impl Parser<'_, '_> {
    /// Says whether it was one of Microsoft's.
    pub(super) fn microsoft_pragma(&mut self, pragma: Token) -> bool {
        let (operands, location) = (self.pragma_operands(pragma), pragma.location);
        let words: Vec<&str> = operands.iter().filter_map(Operand::word).collect();
        let text = operands.iter().find_map(Operand::text);
        let is_windows = self.target.backend.traits().has_dlls;
        let state = &mut self.pragmas.microsoft;
        match (&words[..], text) {
            (&[kind @ ("code_seg" | "data_seg" | "const_seg" | "bss_seg"), ref words @ ..], section) => {
                let segment = match kind {
                    "code_seg" => &mut state.code,
                    "data_seg" => &mut state.data,
                    "const_seg" => &mut state.constants,
                    _ => &mut state.zeros,
                };
                if !segment.change(words, section) {
                    warning!(self, PRAGMAS, location, "'#pragma {kind}(pop)' has no matching 'push'");
                }
            }
            (["alloc_text", functions @ ..], Some(section)) => self.place_functions(functions, section),
            (["alloc_text", section, functions @ ..], None) => self.place_functions(functions, section),
            (["section", properties @ ..], Some(name)) if is_windows => {
                self.declare_section(name, properties, location)
            }
            (["comment", "linker"], Some(directives)) if is_windows => self.pass_to_linker(directives, location),
            (["function", functions @ ..], _) => functions.iter().for_each(|function| self.insist_on_calls(function)),
            (["optimize", switch @ ("on" | "off")], Some(_)) => state.is_unoptimized = *switch == "off",
            (["strict_gs_check", .., "on"], _) => add_options(&mut state.restrictions, "stack-protector-strong"),
            (["float_control", "precise", "on", ..], _) => add_options(&mut state.restrictions, "no-fast-math"),
            (["float_control", "except", "on", ..], _) => {
                add_options(&mut state.restrictions, "no-fast-math,trapping-math");
            }
            (["strict_gs_check" | "float_control" | "intrinsic", ..], _) => {}
            (["include_alias", ..], _) => {
                self.refuse_microsoft_pragma("'#pragma include_alias' is not supported", location)
            }
            _ => return false,
        }
        true
    }

    fn pragma_operands(&self, pragma: Token) -> Vec<Operand> {
        let (mut operands, mut previous) = (Vec::new(), TokenKind::End);
        for &token in self.pp.pragma_tokens(pragma) {
            match (token.kind, operands.last_mut()) {
                (TokenKind::String, Some(Operand::Text(text))) if previous == TokenKind::String => {
                    text.push_str(&self.pragma_word(token));
                }
                (TokenKind::String, _) => operands.push(Operand::Text(self.pragma_word(token))),
                (TokenKind::Identifier, _) => operands.push(Operand::Word(self.pragma_word(token))),
                _ => {}
            }
            previous = token.kind;
        }
        operands
    }

    /// A program that MinGW GCC builds cannot depend on the pragma, since that compiler ignores it.
    fn refuse_microsoft_pragma(&mut self, message: &str, location: Location) {
        match self.target.data_model.records {
            RecordStyle::VisualC => error!(self, location, "{message}"),
            RecordStyle::Gcc => warning!(self, PRAGMAS, location, "{message}"),
        }
    }

    /// A section is at least as permissive as its contents need, and these properties add to that.
    fn declare_section(&mut self, name: &str, properties: &[&str], location: Location) {
        let mut flags = String::new();
        for &property in properties {
            match property {
                "read" | "long" | "short" => {}
                "write" => flags.push('w'),
                "shared" => flags.push('s'),
                "execute" => flags.push('x'),
                _ => error!(self, location, "the section property '{property}' is not supported"),
            }
        }
        if !flags.is_empty() {
            let name = name.escape_default();
            self.unit.file_scope_asm.push((format!(".pushsection \"{name}\", \"r{flags}\"\n.popsection"), location));
        }
    }

    fn pass_to_linker(&mut self, directives: &str, location: Location) {
        let mut is_quoted = false;
        let is_gap = |character: char| {
            is_quoted ^= character == '"';
            !is_quoted && character.is_ascii_whitespace()
        };
        for directive in directives.split(is_gap).filter(|directive| !directive.is_empty()) {
            let unmarked = directive.trim_start_matches(['"', '/', '-']);
            let name = unmarked.split(':').next().unwrap_or_default().to_ascii_lowercase();
            if OBEYED_DIRECTIVES.contains(&&*name) {
                let bytes: String = directive.bytes().map(|byte| format!(", {byte}")).collect();
                self.unit
                    .file_scope_asm
                    .push((format!(".pushsection .drectve\n.byte 32{bytes}\n.popsection"), location));
            } else if !IDLE_DIRECTIVES.contains(&&*name) {
                let message = format!("the linker directive '/{name}' is not supported in a pragma");
                self.refuse_microsoft_pragma(&message, location);
            }
        }
    }

    fn place_functions(&mut self, functions: &[&str], section: &str) {
        for function in functions {
            let name = self.intern(function);
            self.pragmas.microsoft.placed_functions.push((name, section.to_owned()));
        }
    }

    fn insist_on_calls(&mut self, function: &str) {
        let name = self.intern(function);
        self.pragmas.microsoft.called_functions.push(name);
        if let Some(id) = self.scopes.linked(name) {
            self.unit[id].flags -= DeclFlags::LIBRARY;
        }
    }

    /// Puts a definition in the section that a pragma has chosen for its kind, unless it names one itself.
    pub(crate) fn place_by_pragma(&mut self, id: GlobalId, has_initializer: bool) {
        let (state, global) = (&self.pragmas.microsoft, &self.unit[id]);
        let is_function = self.types().is_function(global.ty);
        let placed = state.placed_functions.iter().find(|(name, _)| is_function && Some(*name) == global.name);
        let section = match placed {
            Some((_, section)) => Some(section),
            None if is_function => state.code.section.as_ref(),
            None if global.flags.contains(DeclFlags::THREAD_LOCAL) => None,
            None if global.ty.is_const() && state.constants.section.is_some() => state.constants.section.as_ref(),
            None if global.flags.contains(DeclFlags::READ_ONLY) => None,
            None if has_initializer => state.data.section.as_ref(),
            None => state.zeros.section.as_ref(),
        };
        let Some(section) = section.cloned() else { return };
        let global = &mut self.unit[id];
        global.attributes.get_or_insert_default().section.get_or_insert(section);
        // Such an object is often found by its section alone.
        if !is_function {
            global.flags |= DeclFlags::USED;
        }
    }
}
