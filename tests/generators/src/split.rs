//! Spreads C text over several files, for `-flto`. Each definition goes to one of them and becomes external, and the
//! others get its declaration.

/// What makes a definition local to its file. The longer ones come first.
const LOCAL_WORDS: [&str; 3] = ["__attribute__((always_inline)) ", "inline ", "static "];

/// Appends to the files. `choose` gives the one for the next definition.
pub fn spread(mut text: &str, files: &mut [String], mut choose: impl FnMut() -> usize) {
    while !text.trim().is_empty() {
        let (item, rest) = first_item(text.trim_start());
        text = rest;
        let (definition, declaration) = item.external_forms();
        let home = choose();
        for (number, file) in files.iter_mut().enumerate() {
            file.extend([if number == home { &*definition } else { &*declaration }, "\n"]);
        }
    }
}

/// A declaration at file scope, or a directive.
struct Item<'a> {
    text: &'a str,
    /// Where a function's body or a variable's `=` is.
    value: Option<usize>,
}

fn first_item(text: &str) -> (Item<'_>, &str) {
    let cut = |end: usize, value| (Item { text: &text[..end], value }, &text[end..]);
    if text.starts_with('#') {
        return cut(text.find('\n').unwrap_or(text.len()), None);
    }
    let (mut depth, mut value, mut quote, mut previous) = (0, None, None, ' ');
    let is_type = |before: &str| before.starts_with("typedef") || before.ends_with("packed))");
    for (at, character) in text.char_indices().filter(|(_, character)| !character.is_whitespace()) {
        match character {
            _ if quote.is_some() => quote = quote.filter(|&quote| quote != character || previous == '\\'),
            '"' | '\'' => quote = Some(character),
            '(' | '[' | '{' => {
                let opens_body = (character, previous, depth) == ('{', ')', 0) && !is_type(text[..at].trim_end());
                value = value.or(opens_body.then_some(at));
                depth += 1;
            }
            '}' if depth == 1 && value.is_some_and(|start| text[start..].starts_with('{')) => {
                return cut(at + 1, value);
            }
            ')' | ']' | '}' => depth -= 1,
            '=' if depth == 0 => value = value.or(Some(at)),
            ';' if depth == 0 => return cut(at + 1, value),
            _ => {}
        }
        previous = if previous == '\\' { ' ' } else { character };
    }
    cut(text.len(), None)
}

impl Item<'_> {
    /// For the file that is to define it, and for the others.
    fn external_forms(&self) -> (String, String) {
        let (old_head, value) = self.text.split_at(self.value.unwrap_or(self.text.len() - 1));
        let is_shared = ["#", "typedef", "extern", "_Static_assert"].iter().any(|start| old_head.starts_with(start));
        let defines_type = old_head.contains('{');
        // Only its initializer gives the size of such a table, so each file keeps a copy.
        let is_table =
            old_head.starts_with("static") && old_head.trim_end().ends_with("[]") && old_head.contains("const");
        if is_shared || defines_type || is_table {
            return (self.text.to_owned(), self.text.to_owned());
        }
        let head = LOCAL_WORDS.iter().fold(old_head.to_owned(), |head, word| without_word(&head, word));
        (format!("{head}{value}"), format!("extern {head};"))
    }
}

/// A parameter may have `static` within its brackets, which stays.
fn without_word(head: &str, word: &str) -> String {
    let starts_word = |&(at, _): &(usize, &str)| at == 0 || head[..at].ends_with(' ');
    match head.match_indices(word).find(starts_word) {
        Some((at, _)) => [&head[..at], &head[at + word.len()..]].concat(),
        None => head.to_owned(),
    }
}
