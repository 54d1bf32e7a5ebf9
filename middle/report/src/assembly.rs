//! Each function's part of a module's assembly.

use rustc_hash::{FxHashMap, FxHashSet};

/// What `-S` writes, with `.loc` marks.
#[derive(Default)]
pub struct Assembly {
    pub text: String,
    /// The paths that the marks number.
    pub files: Vec<String>,
}

/// Its text, and the file and line of the last `.loc`.
pub(crate) type Line<'a> = (&'a str, Option<(usize, u32)>);

impl Assembly {
    /// The instructions and labels of these functions, with files numbered as in `files`.
    pub(crate) fn split(&self, names: &FxHashSet<&str>, files: &[String]) -> FxHashMap<&str, Vec<Line<'_>>> {
        let numbers: Vec<_> = self.files.iter().map(|path| files.iter().position(|known| known == path)).collect();
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        let (mut current, mut position) = (None, None);
        for line in self.text.lines() {
            let label = line.strip_suffix(':').map(|label| label.trim_matches('"'));
            // Any other label is within a function, as those of `asm` statements are, or names data.
            let function = label.map(|label| label.trim_end_matches(".cold")).filter(|name| names.contains(name));
            let mut words = line.split_whitespace();
            match words.next() {
                _ if function.is_some() => {
                    (current, position) = (function, None);
                    if function == label {
                        continue;
                    }
                }
                Some(".loc") => {
                    let file = words.next().and_then(|file| *numbers.get(file.parse::<usize>().ok()?)?);
                    position = file.zip(words.next().and_then(|line| line.parse().ok()));
                }
                Some(".size") if words.next().map(|name| name.trim_matches(['"', ','])) == current => current = None,
                Some(".seh_endproc" | ".cfi_endproc") => current = None,
                _ => {}
            }
            let is_code = label.is_some() || line.trim_start().starts_with(|first| first != '.');
            if let Some(name) = current.filter(|_| is_code) {
                functions.entry(name).or_default().push((line, position.filter(|_| label.is_none())));
            }
        }
        functions
    }
}
