//! Version scripts, and the lists of symbols that share their syntax.

use super::Pattern;
use super::scanner::{Scanner, Source, Word};
use anyhow::Result;

#[derive(Default)]
pub struct VersionNode<'a> {
    /// `None` if the script only says what is exported.
    pub name: Option<&'a str>,
    pub parents: Vec<&'a str>,
    pub globals: Vec<SymbolPattern<'a>>,
    pub locals: Vec<SymbolPattern<'a>>,
}

#[derive(Clone, Copy)]
pub struct SymbolPattern<'a> {
    pub pattern: Pattern<'a>,
    /// Whether it is in `extern "C++"`.
    pub is_demangled: bool,
}

pub fn parse_version_script(source: Source<'_>) -> Result<Vec<VersionNode<'_>>> {
    let mut scanner = Scanner::new(source);
    let mut nodes = vec![scanner.version_node()?];
    while !scanner.is_at_end() {
        nodes.push(scanner.version_node()?);
    }
    Ok(nodes)
}

/// The file of `--dynamic-list`.
pub fn parse_symbol_list(source: Source<'_>) -> Result<Vec<SymbolPattern<'_>>> {
    Ok(parse_version_script(source)?.into_iter().flat_map(|node| node.globals).collect())
}

impl<'a> Scanner<'a> {
    pub fn version_node(&mut self) -> Result<VersionNode<'a>> {
        let mut node = VersionNode::default();
        if !self.is_at("{") {
            node.name = Some(self.word(Word::Name)?);
        }
        self.expect("{")?;
        let mut is_local = false;
        while !self.eat("}") {
            if self.eat_label("global") {
                is_local = false;
            } else if self.eat_label("local") {
                is_local = true;
            } else {
                self.symbol_entry(if is_local { &mut node.locals } else { &mut node.globals }, false)?;
            }
        }
        while !self.eat(";") {
            node.parents.push(self.word(Word::Name).map_err(|_| self.unexpected("';'"))?);
        }
        Ok(node)
    }

    fn eat_label(&mut self, label: &str) -> bool {
        let mut ahead = *self;
        let is_found = ahead.eat_keyword(label) && !ahead.is_at("::") && ahead.eat(":");
        if is_found {
            *self = ahead;
        }
        is_found
    }

    fn symbol_entry(&mut self, list: &mut Vec<SymbolPattern<'a>>, is_demangled: bool) -> Result<()> {
        let is_quoted = self.is_at("\"");
        let word = self.word(Word::Path)?;
        if word == "extern" && self.is_at("\"") {
            self.language_block(list)?;
        } else {
            let pattern = if is_quoted { Pattern::literal(word) } else { Pattern::new(word) };
            list.push(SymbolPattern { pattern, is_demangled });
        }
        if self.is_at("}") { Ok(()) } else { self.expect(";") }
    }

    fn language_block(&mut self, list: &mut Vec<SymbolPattern<'a>>) -> Result<()> {
        let is_demangled = match self.word(Word::Path)? {
            "C" => false,
            "C++" => true,
            other => return Err(self.error(format!("the language is \"C\" or \"C++\", not \"{other}\""))),
        };
        self.expect("{")?;
        self.descend()?;
        while !self.eat("}") {
            self.symbol_entry(list, is_demangled)?;
        }
        self.depth -= 1;
        Ok(())
    }
}
