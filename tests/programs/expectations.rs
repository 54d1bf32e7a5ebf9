//! What a test program says about itself, in comments.
//!
//! | comment | meaning |
//! |---|---|
//! | `// flags: -std=c23 -lm` | more options |
//! | `// targets: linux musl` | only these of `linux` (x86-64 with glibc), `windows`, `musl`, `aarch64` and `riscv64` |
//! | `// levels: -O0 -O2` | only these levels |
//! | `// stdout: text` | the next line that it prints; by default it prints nothing |
//! | `// exit: 3` | its exit status; by default 0 |
//! | `// with: a.c`, `// with-gcc: a.c` | files in `support/` to link in, built by Gantry or by GCC |
//! | `code // error: text`, `code // warning: text` | this line gets a diagnostic that contains the text |

use gantry_test_support::{LEVELS, PORT_LEVELS, Platform};
use std::fs;
use std::path::Path;

const SEVERITIES: [&str; 2] = ["error", "warning"];

#[derive(Default)]
pub struct Expectations {
    pub flags: Vec<String>,
    platforms: Vec<Platform>,
    levels: Vec<String>,
    pub stdout: String,
    pub exit: i32,
    pub with: Vec<String>,
    pub with_gcc: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Expectations {
    pub fn read(source: &Path) -> Expectations {
        let mut expected =
            Expectations { platforms: [&Platform::ALL[..], &Platform::PORTS].concat(), ..Expectations::default() };
        for (line, text) in (1..).zip(String::from_utf8_lossy(&fs::read(source).unwrap()).lines()) {
            for (key, value) in text.split("// ").skip(1).filter_map(|comment| comment.split_once(':')) {
                expected.add(line, key, value.strip_prefix(' ').unwrap_or(value));
            }
        }
        assert!(!expected.platforms.is_empty(), "{} names no known target", source.display());
        expected
    }

    /// Each target and level to test. Errors come before any level matters, and are tested on the main targets if
    /// the file is for any of them.
    pub fn builds(&self) -> Vec<(Platform, String)> {
        let mut builds = Vec::new();
        for &platform in &self.platforms {
            let usual = match (Platform::ALL.contains(&platform), self.has_errors()) {
                (true, false) => &LEVELS[..],
                (true, true) => &LEVELS[..1],
                (false, false) => &PORT_LEVELS[..],
                (false, true) if self.platforms.iter().any(|other| Platform::ALL.contains(other)) => continue,
                (false, true) => &PORT_LEVELS[..1],
            };
            let levels = if self.levels.is_empty() {
                usual.iter().map(|&level| level.into()).collect()
            } else {
                self.levels.clone()
            };
            builds.extend(levels.into_iter().map(|level| (platform, level)));
        }
        builds
    }

    fn add(&mut self, line: usize, key: &str, value: &str) {
        let words = || value.split_whitespace().map(str::to_owned);
        match key {
            "flags" => self.flags.extend(words()),
            "targets" => self.platforms.retain(|platform| value.contains(platform.name())),
            "levels" => self.levels.extend(words()),
            "stdout" => self.stdout.extend([value, "\n"]),
            "exit" => self.exit = value.trim().parse().expect("an exit status is a number"),
            "with" => self.with.extend(words()),
            "with-gcc" => self.with_gcc.extend(words()),
            _ if SEVERITIES.contains(&key) => {
                self.diagnostics.push(Diagnostic { line, severity: key.to_owned(), text: value.trim().to_owned() });
            }
            _ => {}
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|mark| mark.severity == "error")
    }
}

#[derive(Debug)]
pub struct Diagnostic {
    /// 0 if it is about another file, or about none.
    line: usize,
    severity: String,
    text: String,
}

impl Diagnostic {
    /// Reads a line such as `a.c:3:1: error: text`. The quoted source under it has a `|` in its margin.
    pub fn parse(output: &str, source: &Path) -> Option<Diagnostic> {
        let found =
            SEVERITIES.iter().filter_map(|severity| Some((output.split_once(&format!("{severity}: "))?, severity)));
        let ((place, text), severity) = found.min_by_key(|((place, _), _)| place.len())?;
        let line = place.strip_prefix(source.to_str()?).and_then(|rest| rest.split(':').nth(1)?.parse().ok());
        let diagnostic = Diagnostic { line: line.unwrap_or(0), severity: severity.to_string(), text: text.to_owned() };
        (!place.contains('|')).then_some(diagnostic)
    }

    pub fn matches(&self, reported: &Diagnostic) -> bool {
        (self.line, &self.severity) == (reported.line, &reported.severity) && reported.text.contains(&self.text)
    }
}
