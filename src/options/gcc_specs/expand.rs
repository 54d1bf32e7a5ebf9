//! The text of one spec: words, `%{condition:text}` and `%:function(arguments)`.

use anyhow::{Context, Result, bail, ensure};

const DEEPEST: usize = 100;

/// `switches` are the options given, without their dashes.
pub fn words(text: &str, switches: &[String]) -> Result<Vec<String>> {
    Expansion { switches, depth: 0, words: Vec::new(), word: String::new() }.finish(text)
}

struct Expansion<'a> {
    switches: &'a [String],
    depth: usize,
    words: Vec<String>,
    word: String,
}

impl Expansion<'_> {
    fn finish(mut self, text: &str) -> Result<Vec<String>> {
        self.expand(text)?;
        self.end_word();
        Ok(self.words)
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.words.push(std::mem::take(&mut self.word));
        }
    }

    fn expand(&mut self, text: &str) -> Result<()> {
        ensure!(self.depth < DEEPEST, "it nests more than {DEEPEST} deep");
        self.depth += 1;
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => self.word.extend(characters.next()),
                '%' => characters = self.directive(characters.as_str())?.chars(),
                _ if character.is_ascii_whitespace() => self.end_word(),
                _ => self.word.push(character),
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads what follows a `%`, and gives the text after that.
    fn directive<'t>(&mut self, text: &'t str) -> Result<&'t str> {
        if let Some(rest) = text.strip_prefix('%') {
            self.word.push('%');
            return Ok(rest);
        }
        if let Some(rest) = text.strip_prefix('{') {
            let (clauses, rest) = split_outside(rest, '}', ['{', '}']).context("a '%{' has no '}'")?;
            return self.choose(clauses).map(|()| rest);
        }
        if let Some((name, rest)) = text.strip_prefix(':').and_then(|call| call.split_once('(')) {
            let (arguments, rest) = split_outside(rest, ')', ['(', ')']).context("a '(' has no ')'")?;
            return self.call(name, arguments).map(|()| rest);
        }
        bail!("'%{}' is not supported", text.split_whitespace().next().unwrap_or_default())
    }

    /// `S:X; T:Y; :Z`, of which the first that holds counts.
    fn choose(&mut self, mut clauses: &str) -> Result<()> {
        while !clauses.is_empty() {
            let (clause, later) = split_outside(clauses, ';', ['{', '}']).unwrap_or((clauses, ""));
            let (condition, text) =
                clause.split_once(':').with_context(|| format!("'%{{{clause}}}' is not supported"))?;
            if self.holds(condition.trim())? {
                return self.expand(text.trim());
            }
            clauses = later;
        }
        Ok(())
    }

    fn holds(&self, condition: &str) -> Result<bool> {
        let mut holds = condition.is_empty();
        for test in condition.split('|').map(str::trim).filter(|test| !test.is_empty()) {
            let pattern = test.trim_start_matches('!');
            let is_plain = !pattern.starts_with(['.', ',', '%']) && !pattern.contains(['&', '\\']);
            ensure!(is_plain, "the condition '{test}' is not supported");
            holds |= self.is_given(pattern) != test.starts_with('!');
        }
        Ok(holds)
    }

    fn is_given(&self, pattern: &str) -> bool {
        let matches =
            |switch: &str| pattern.strip_suffix('*').map_or(switch == pattern, |start| switch.starts_with(start));
        let mut switches = self.switches.iter();
        while let Some(switch) = switches.next() {
            if matches(switch) && !switches.clone().any(|later| overrides(later, switch)) {
                return true;
            }
        }
        false
    }

    fn call(&mut self, name: &str, arguments: &str) -> Result<()> {
        let arguments = Expansion { words: Vec::new(), word: String::new(), ..*self }.finish(arguments)?;
        match (name, &arguments[..]) {
            ("getenv", [variable, suffix]) => {
                self.word += &std::env::var(variable).with_context(|| format!("it reads '{variable}'"))?;
                self.word += suffix;
            }
            // It says where GCC's own plugins are.
            ("find-plugindir", []) => {}
            _ => bail!("'%:{name}' with {} arguments is not supported", arguments.len()),
        }
        Ok(())
    }
}

/// Splits at the first `separator` that is in no pair of `brackets`.
fn split_outside(text: &str, separator: char, [open, close]: [char; 2]) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        if character == separator && depth == 0 {
            return Some((&text[..at], &text[at + 1..]));
        }
        depth += i32::from(character == open) - i32::from(character == close);
    }
    None
}

fn overrides(later: &str, earlier: &str) -> bool {
    let negates = |negative: &str, positive: &str| {
        let is_negative = negative.starts_with(['f', 'm', 'W']) && negative[1..].starts_with("no-");
        is_negative && negative.replacen("no-", "", 1) == positive
    };
    let are_levels = later.starts_with('O') && earlier.starts_with('O');
    are_levels || negates(later, earlier) || negates(earlier, later)
}
