//! A function's text in the form that is compared from pass to pass.

use rustc_hash::FxHashMap;

const FACTS_COLUMN: usize = 48;

/// Writes each callee, global, signature and constant where it is used. Their numbers shift whenever an earlier one
/// goes, which would bury a pass's real changes.
pub fn inline_declarations(text: &str) -> String {
    let (mut meanings, mut out) = (FxHashMap::default(), String::with_capacity(text.len()));
    for line in text.lines() {
        if let Some((name, meaning)) = declaration(line) {
            meanings.insert(name, meaning);
        } else if line.starts_with("    ") && !line.trim_start().starts_with(';') {
            let start = out.len();
            for piece in line.split(';').next().unwrap_or_default().trim_end().split_inclusive([' ', '(', ',']) {
                let word = piece.trim_end_matches([' ', '(', ',']);
                out.extend([meanings.get(word).copied().unwrap_or(word), &piece[word.len()..]]);
            }
            if let Some((_, facts)) = line.split_once(";!") {
                out += &format!("{:1$};!{facts}", "", FACTS_COLUMN.saturating_sub(out.len() - start).max(1));
            }
            out.push('\n');
        } else if !(line.is_empty() && out.ends_with("{\n")) {
            out.extend([line, "\n"]);
        }
    }
    out
}

fn declaration(line: &str) -> Option<(&str, &str)> {
    let (name, meaning) = line.trim().split_once(" = ")?;
    match name.trim_end_matches(|character: char| character.is_ascii_digit()) {
        "fn" => Some((name, meaning.rsplit_once(' ')?.0)),
        "gv" => Some((name, meaning.trim_start_matches("symbol ").trim_start_matches("tls "))),
        "sig" | "const" => Some((name, meaning)),
        _ => None,
    }
}
