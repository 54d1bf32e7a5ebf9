//! The syntax of pipelines: `item, item(item, key=value), @point`, with `#` comments and quoted values.

use gantry_edit::{Checked, require};

const MAX_NESTING: usize = 64;

/// A step, or an argument of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item<'a> {
    pub name: &'a str,
    pub value: Option<&'a str>,
    pub arguments: Vec<Item<'a>>,
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}

pub fn is_bare_value(character: char) -> bool {
    !character.is_whitespace() && !matches!(character, ',' | '(' | ')' | '#' | '"')
}

pub fn parse(text: &str) -> Checked<Vec<Item<'_>>> {
    let mut parser = Parser { rest: text };
    let items = parser.list(0)?;
    if parser.rest.is_empty() { Ok(items) } else { Err(parser.expected("','")) }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn list(&mut self, depth: usize) -> Checked<Vec<Item<'a>>> {
        require!(depth < MAX_NESTING, "steps are nested more than {MAX_NESTING} deep");
        let mut items = Vec::new();
        while !(self.skip_space().is_empty() || self.rest.starts_with(')')) {
            items.push(self.item(depth)?);
            if !self.eat(',') {
                break;
            }
        }
        Ok(items)
    }

    fn item(&mut self, depth: usize) -> Checked<Item<'a>> {
        let name = self.take(|character| matches!(character, '@' | '.') || is_name_character(character));
        require!(!name.is_empty(), "{}", self.expected("a name"));
        let mut item = Item { name, ..Item::default() };
        if self.eat('=') {
            item.value = Some(self.value()?);
        } else if self.eat('(') {
            item.arguments = self.list(depth + 1)?;
            require!(self.eat(')'), "{}", self.expected("',' or ')'"));
        }
        Ok(item)
    }

    fn value(&mut self) -> Checked<&'a str> {
        if !self.eat('"') {
            return Ok(self.take(is_bare_value));
        }
        let value = self.take(|character| character != '"');
        require!(self.eat('"'), "{}", self.expected("'\"'"));
        Ok(value)
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip_space(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        }
        self.rest
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_space().strip_prefix(wanted).inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.lines().next() {
            Some(line) => format!("expected {what} before '{}'", line.chars().take(30).collect::<String>()),
            None => format!("expected {what} at the end"),
        }
    }
}
