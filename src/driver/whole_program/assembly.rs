//! What the text of a module's assembly ties to its own object.

use gantry_ir::{Module, SymbolId};

/// These define nothing, and leave the assembler as they found it.
const PLAIN_DIRECTIVES: [&str; 10] =
    [".byte", ".short", ".word", ".long", ".quad", ".align", ".balign", ".p2align", ".rept", ".endr"];
const SEGMENTS: [&str; 6] = ["cs", "ds", "es", "fs", "gs", "ss"];

/// That at file scope, and that of each statement.
pub fn texts(module: &Module) -> Vec<&str> {
    let statements = module.bodies.iter().flat_map(|(_, body)| body.asms.values()).map(|asm| &asm.template);
    module.assembly.iter().chain(statements).map(String::as_str).collect()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || !character.is_ascii() || matches!(character, '_' | '.' | '$')
}

/// All that may be a symbol's name, and much else.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let whole = text.split(|character| !is_name_character(character));
    whole.flat_map(|word| [Some(word), word.strip_prefix('$')]).flatten().filter(|word| !word.is_empty())
}

/// The link may not find those files, or may find others.
pub fn reads_files(text: &str) -> bool {
    words(text).any(|word| word.eq_ignore_ascii_case(".incbin") || word.eq_ignore_ascii_case(".include"))
}

/// The words of the directives that change how the linker treats a symbol.
pub fn rebound_names(text: &str) -> impl Iterator<Item = &str> {
    let rebinds = |word| matches!(word, ".weak" | ".weakref" | ".globl" | ".global" | ".local" | ".type");
    text.split(['\n', ';']).filter(move |statement| words(statement).any(rebinds)).flat_map(words)
}

/// Whether a statement means the same however often it is copied, and into whichever object.
pub fn can_move(text: &str, module: &Module) -> bool {
    let is_directive = |word: &str| word.starts_with('.') && word.len() > 1 && !PLAIN_DIRECTIVES.contains(&word);
    let is_local = |word: &str| module.symbols.find(word).is_some_and(|id| module.symbols[id].linkage.is_local());
    let is_named_label = |before: &str| {
        let name = before.trim_end().rsplit(|character| !is_name_character(character)).next().unwrap_or_default();
        !name.bytes().all(|byte| byte.is_ascii_digit()) && !SEGMENTS.contains(&name)
    };
    let mut before_colons = text.rsplit(':').skip(1);
    let assigns = text.replace("%=", "").contains('=');
    !words(text).any(|word| is_directive(word) || is_local(word)) && !before_colons.any(is_named_label) && !assigns
}

/// Whether any of the module's assembly may depend on other assembly, or on its object's local symbols.
pub fn is_tied(module: &Module) -> bool {
    !module.assembly.is_empty() || texts(module).into_iter().any(|text| !can_move(text, module))
}

pub fn functions_with_statements(module: &Module) -> Vec<SymbolId> {
    module.bodies.iter().filter(|(_, body)| !body.asms.is_empty()).map(|(id, _)| id).collect()
}
