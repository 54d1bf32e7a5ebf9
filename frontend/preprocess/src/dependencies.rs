//! The files that a translation unit read, and the make rule that lists them.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Dependency {
    pub path: PathBuf,
    /// Whether it is a system header, or one that only a system header includes.
    pub is_system: bool,
    pub is_main_file: bool,
    /// How many files were open when it was first read.
    pub depth: usize,
}

#[derive(Clone, Debug, Default)]
pub struct RuleOptions {
    /// Written as they are, as `-MT` gives them; pass those of `-MQ`, and the default, through [`quote_for_make`].
    pub targets: Vec<String>,
    /// `-MM` and `-MMD`
    pub skip_system_headers: bool,
    /// `-MP`
    pub phony_headers: bool,
}

const LINE_WIDTH: usize = 76;

/// The rule as `-M` prints it. It fails for a path with a line break, which make cannot name.
pub fn make_rule(dependencies: &[Dependency], options: &RuleOptions) -> Result<Vec<u8>, String> {
    let mut rule = format!("{}:", options.targets.join(" ")).into_bytes();
    let mut phony_rules = Vec::new();
    let mut column = rule.len();
    for dependency in dependencies.iter().filter(|file| !(file.is_system && options.skip_system_headers)) {
        let path = dependency.path.as_os_str().as_encoded_bytes();
        if path.contains(&b'\n') {
            return Err(format!("a make rule cannot name {:?}, which holds a line break", dependency.path));
        }
        let word = quote_bytes(path.strip_prefix(b"./").unwrap_or(path));
        if column + 1 + word.len() > LINE_WIDTH {
            rule.extend(b" \\\n");
            column = 0;
        }
        rule.push(b' ');
        rule.extend(&word);
        column += 1 + word.len();
        if options.phony_headers && !dependency.is_main_file {
            phony_rules.extend(word);
            phony_rules.extend(b":\n");
        }
    }
    rule.push(b'\n');
    rule.extend(phony_rules);
    Ok(rule)
}

/// Escapes the characters that are special in a make rule.
pub fn quote_for_make(path: &str) -> String {
    String::from_utf8_lossy(&quote_bytes(path.as_bytes())).into_owned()
}

fn quote_bytes(path: &[u8]) -> Vec<u8> {
    let mut word = Vec::with_capacity(path.len());
    let mut backslashes = 0;
    for (index, &byte) in path.iter().enumerate() {
        match byte {
            // Make halves a run of backslashes before these.
            b' ' | b'\t' | b'#' | b':' if !is_drive_colon(path, index) => {
                word.extend(std::iter::repeat_n(b'\\', backslashes + 1))
            }
            b'$' => word.push(b'$'),
            _ => {}
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        word.push(byte);
    }
    word
}

fn is_drive_colon(path: &[u8], index: usize) -> bool {
    index == 1 && matches!(path, [_, b':', b'/' | b'\\', ..])
}
