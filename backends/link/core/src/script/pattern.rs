//! Shell wildcards over names that need not be UTF-8: `*`, `?`, `[a-z]`, `[!a-z]` and `\`.

#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub text: &'a str,
    /// How many bytes come before the first wildcard.
    plain_length: usize,
}

impl Default for Pattern<'_> {
    fn default() -> Self {
        Pattern::new("*")
    }
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Pattern<'a> {
        Pattern { text, plain_length: text.find(['*', '?', '[', '\\']).unwrap_or(text.len()) }
    }

    pub fn literal(text: &'a str) -> Pattern<'a> {
        Pattern { text, plain_length: text.len() }
    }

    pub fn is_literal(&self) -> bool {
        self.plain_length == self.text.len()
    }

    pub fn matches_all(&self) -> bool {
        self.text == "*" && !self.is_literal()
    }

    /// Whether some name that begins with these bytes might match.
    pub fn allows_start(&self, start: &[u8]) -> bool {
        self.text.as_bytes()[..self.plain_length].iter().zip(start).all(|(own, other)| own == other)
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let (plain, wild) = self.text.as_bytes().split_at(self.plain_length);
        name.strip_prefix(plain).is_some_and(|rest| wild == b"*" || matches(wild, rest))
    }
}

fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    // What follows the last star, and the part of the name at which it was last tried.
    let mut retry = None;
    loop {
        if let Some(rest) = pattern.strip_prefix(b"*") {
            pattern = rest;
            retry = Some((rest, name));
            continue;
        }
        let Some((&byte, later)) = name.split_first() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, byte) {
            (pattern, name) = (rest, later);
            continue;
        }
        let Some((rest, [_, shorter @ ..])) = retry else { return false };
        (pattern, name) = (rest, shorter);
        retry = Some((rest, shorter));
    }
}

/// The rest of the pattern, if its first element takes the byte.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (is_match, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', rest @ ..] => match_set(rest, byte).unwrap_or((byte == b'[', rest)),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    is_match.then_some(rest)
}

/// Whether the set has the byte, and what follows its `]`. `None` if it is never closed.
fn match_set(pattern: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let is_negated = matches!(pattern.first()?, b'!' | b'^');
    let pattern = &pattern[usize::from(is_negated)..];
    // A bracket that comes first is a member.
    let end = 1 + pattern.get(1..)?.iter().position(|found| *found == b']')?;
    let mut members = &pattern[..end];
    let mut is_member = false;
    loop {
        let (range, rest) = match members {
            [] => return Some((is_member != is_negated, &pattern[end + 1..])),
            [low, b'-', high, rest @ ..] => (*low..=*high, rest),
            [only, rest @ ..] => (*only..=*only, rest),
        };
        is_member |= range.contains(&byte);
        members = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn wildcards_match_as_in_a_shell() {
        let cases = [
            ("a*b*c", "aXbXbc", true),
            ("a*b", "abX", false),
            ("*crtend?.o", "/lib/crtendS.o", true),
            ("[a-c]x", "bx", true),
            ("[!a-c]x", "bx", false),
            ("[]]", "]", true),
            ("a[", "a[", true),
            ("a\\*", "ab", false),
            ("plain", "plainer", false),
        ];
        for (pattern, name, expected) in cases {
            assert_eq!(Pattern::new(pattern).matches(name.as_bytes()), expected, "{pattern} {name}");
        }
    }
}
