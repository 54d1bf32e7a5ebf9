//! The text of `--help`.

use super::spec::{Effect, NEGATION, Spec};
use super::table::SECTIONS;

const NAME_WIDTH: usize = 32;
const LINE_WIDTH: usize = 110;

pub fn options_help() -> String {
    let mut help = String::new();
    for (title, specs) in SECTIONS {
        help += &format!("\n{title}:\n");
        help.extend(specs.iter().map(row));
    }
    help
}

/// For the scripts that look for an option's name: each one in full, and none that is refused.
pub fn option_names() -> String {
    let accepted = SECTIONS.iter().flat_map(|(_, specs)| *specs).filter(|spec| !matches!(spec.effect, Effect::Refused));
    let mut names = String::new();
    for pattern in accepted.flat_map(Spec::spellings) {
        names += &format!("  {}\n", pattern.replace(NEGATION, ""));
        if pattern.contains(NEGATION) {
            names += &format!("  {}\n", pattern.replace(NEGATION, "no-"));
        }
    }
    names
}

fn row(spec: &Spec) -> String {
    let mut lines = vec![" ".to_owned()];
    for spelling in spec.patterns.replace('{', "<").replace('}', ">").split_inclusive(", ").map(str::trim_end) {
        match lines.last_mut() {
            Some(line) if line.len() + spelling.len() < LINE_WIDTH => line.extend([" ", spelling]),
            _ => lines.push(format!("  {spelling}")),
        }
    }
    let mut last = lines.pop().unwrap_or_default();
    if last.len() >= NAME_WIDTH {
        lines.push(std::mem::take(&mut last));
    }
    let kind = match spec.effect {
        Effect::Harmless | Effect::NotForC => "No effect. ",
        Effect::Refused => "Refused: ",
        _ => "",
    };
    lines.push(format!("{last:NAME_WIDTH$}{kind}{}\n", spec.help));
    lines.join("\n")
}
