//! A script's outermost commands, and assignments.

use super::scanner::{Scanner, Source, Word};
use super::{Action, Expression, FileCommand, Insertion, ProgramHeader, Region, Script, Statement, Target};
use anyhow::Result;
use object::elf;

/// Finds and reads the file that `INCLUDE` names. It is told the script so far, for its `SEARCH_DIR`s.
pub type Include<'i, 'a> = &'i mut dyn FnMut(&str, &Script<'a>) -> Result<Source<'a>>;

const UNSUPPORTED: &[&str] = &[
    "OVERLAY",
    "NOCROSSREFS",
    "NOCROSSREFS_TO",
    "OUTPUT",
    "STARTUP",
    "LD_FEATURE",
    "INHIBIT_COMMON_ALLOCATION",
    "FORCE_GROUP_ALLOCATION",
    "CREATE_OBJECT_SYMBOLS",
    "ALIGN_WITH_INPUT",
];

const SEGMENT_KINDS: &[(&str, u32)] = &[
    ("PT_NULL", elf::PT_NULL),
    ("PT_LOAD", elf::PT_LOAD),
    ("PT_DYNAMIC", elf::PT_DYNAMIC),
    ("PT_INTERP", elf::PT_INTERP),
    ("PT_NOTE", elf::PT_NOTE),
    ("PT_PHDR", elf::PT_PHDR),
    ("PT_TLS", elf::PT_TLS),
    ("PT_GNU_EH_FRAME", elf::PT_GNU_EH_FRAME),
    ("PT_GNU_STACK", elf::PT_GNU_STACK),
    ("PT_GNU_RELRO", elf::PT_GNU_RELRO),
    ("PT_GNU_PROPERTY", elf::PT_GNU_PROPERTY),
];

pub(super) struct Parser<'i, 'a> {
    pub scanner: Scanner<'a>,
    pub script: Script<'a>,
    include: Include<'i, 'a>,
}

pub fn parse_script<'a>(source: Source<'a>, include: Include<'_, 'a>) -> Result<Script<'a>> {
    let mut parser = Parser { scanner: Scanner::new(source), script: Script::default(), include };
    parser.list(None, &mut Parser::command)?;
    Ok(parser.script)
}

/// The argument of `--defsym`.
pub fn parse_assignment(text: &str) -> Result<Action<'_>> {
    let mut scanner = Scanner::new(Source { name: "--defsym", text });
    let action = scanner.assignment(false, false)?.ok_or_else(|| scanner.unexpected("NAME=EXPRESSION"))?;
    if scanner.is_at_end() { Ok(action) } else { Err(scanner.unexpected("the end")) }
}

impl<'a> Parser<'_, 'a> {
    /// Reads entries up to the `end` sign or else the end of the file. Any of them may be an `INCLUDE`.
    pub fn list(&mut self, end: Option<&str>, entry: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            while self.scanner.eat(";") || self.scanner.eat(",") {}
            match end {
                Some(sign) if self.scanner.is_at_end() || self.scanner.is_at(sign) => return self.scanner.expect(sign),
                None if self.scanner.is_at_end() => return Ok(()),
                _ => self.refuse_unsupported()?,
            }
            if !self.scanner.eat_keyword("INCLUDE") {
                entry(self)?;
                continue;
            }
            let start = self.scanner;
            let name = self.scanner.word(Word::Path)?;
            let source = (self.include)(name, &self.script).map_err(|error| start.error(format!("{error:#}")))?;
            let outer = std::mem::replace(&mut self.scanner, Scanner::new(source));
            self.scanner.depth = outer.depth;
            self.scanner.descend()?;
            self.list(None, entry)?;
            self.scanner = outer;
        }
    }

    pub fn block(&mut self, entry: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.scanner.expect("{")?;
        self.list(Some("}"), entry)
    }

    pub fn refuse_unsupported(&self) -> Result<()> {
        if let Some(word) = UNSUPPORTED.iter().find(|word| self.scanner.is_at_keyword(word)) {
            return Err(self.scanner.error(format!("the built-in linker has no {word}; -fuse-ld=bfd has")));
        }
        Ok(())
    }

    fn command(&mut self) -> Result<()> {
        let Parser { scanner, script, .. } = self;
        if let Some(action) = scanner.action()? {
            script.statements.push(Statement::Action(action));
        } else if scanner.eat_call("INPUT") {
            self.files(false)?;
        } else if scanner.eat_call("GROUP") {
            script.files.push(FileCommand::GroupStart);
            self.files(false)?;
            self.script.files.push(FileCommand::GroupEnd);
        } else if scanner.eat_call("ENTRY") {
            script.entry = Some(scanner.last_word(Word::Path)?);
        } else if scanner.eat_call("EXTERN") {
            script.wanted.extend(scanner.words(Word::Path)?);
        } else if scanner.eat_call("SEARCH_DIR") {
            script.search_folders.push(scanner.last_word(Word::Path)?);
        } else if scanner.eat_call("OUTPUT_FORMAT") {
            script.output_format = scanner.words(Word::Path)?.first().copied();
        } else if scanner.eat_call("OUTPUT_ARCH") || scanner.eat_call("TARGET") {
            // Every object is checked against the processor of the link.
            scanner.last_word(Word::Path)?;
        } else if scanner.eat_call("REGION_ALIAS") {
            let [alias, region] = scanner.words(Word::Name)?[..] else {
                return Err(scanner.error("REGION_ALIAS takes two names"));
            };
            script.region_aliases.push((alias, region));
        } else if scanner.eat_keyword("FORCE_COMMON_ALLOCATION") {
            script.allocates_commons = true;
        } else if scanner.eat_keyword("VERSION") {
            scanner.expect("{")?;
            while !scanner.eat("}") {
                script.versions.push(scanner.version_node()?);
            }
        } else if scanner.eat_keyword("INSERT") {
            self.insertion()?;
        } else if scanner.eat_keyword("SECTIONS") {
            self.block(&mut Parser::sections_statement)?;
        } else if scanner.eat_keyword("MEMORY") {
            self.block(&mut Parser::region)?;
        } else if scanner.eat_keyword("PHDRS") {
            script.program_headers.get_or_insert_default();
            self.block(&mut Parser::program_header)?;
        } else {
            return Err(scanner.unexpected("a command of a linker script"));
        }
        Ok(())
    }

    fn files(&mut self, as_needed: bool) -> Result<()> {
        while !self.scanner.eat(")") {
            if !as_needed && self.scanner.eat_call("AS_NEEDED") {
                self.files(true)?;
            } else {
                self.script.files.push(FileCommand::File { name: self.scanner.word(Word::Path)?, as_needed });
            }
            self.scanner.eat(",");
        }
        Ok(())
    }

    fn insertion(&mut self) -> Result<()> {
        let is_after = self.scanner.eat_keyword("AFTER");
        if !is_after && !self.scanner.eat_keyword("BEFORE") {
            return Err(self.scanner.unexpected("AFTER or BEFORE"));
        }
        let section = self.scanner.word(Word::Name)?;
        let statements = std::mem::take(&mut self.script.statements);
        self.script.insertions.push(Insertion { statements, is_after, section });
        Ok(())
    }

    fn region(&mut self) -> Result<()> {
        let scanner = &mut self.scanner;
        let location = scanner.location();
        let name = scanner.word(Word::Name)?;
        let mut attributes = "";
        if scanner.eat("(") {
            attributes = scanner.advance(scanner.rest.find(')').unwrap_or(0));
            scanner.expect(")")?;
        }
        scanner.expect(":")?;
        let origin = scanner.setting(["ORIGIN", "org", "o"])?;
        scanner.eat(",");
        let length = scanner.setting(["LENGTH", "len", "l"])?;
        self.script.regions.push(Region { name, attributes, origin, length, location });
        Ok(())
    }

    fn program_header(&mut self) -> Result<()> {
        let scanner = &mut self.scanner;
        let location = scanner.location();
        let name = scanner.word(Word::Name)?;
        let kind = match SEGMENT_KINDS.iter().find(|(name, _)| scanner.eat_keyword(name)) {
            Some(&(_, kind)) => kind,
            None => match scanner.expression()? {
                Expression::Number(number) if number <= u32::MAX.into() => number as u32,
                _ => return Err(scanner.error("a segment's type is a number or a name such as PT_LOAD")),
            },
        };
        let (has_file_header, has_program_headers, load_address, flags) = (false, false, None, None);
        let mut header =
            ProgramHeader { name, kind, has_file_header, has_program_headers, load_address, flags, location };
        while !scanner.eat(";") {
            if scanner.eat_keyword("FILEHDR") {
                header.has_file_header = true;
            } else if scanner.eat_keyword("PHDRS") {
                header.has_program_headers = true;
            } else if scanner.eat_call("AT") {
                header.load_address = Some(scanner.last_expression()?);
            } else if scanner.eat_call("FLAGS") {
                header.flags = Some(scanner.last_expression()?);
            } else {
                return Err(scanner.unexpected("';'"));
            }
        }
        self.script.program_headers.get_or_insert_default().push(header);
        Ok(())
    }
}

impl<'a> Scanner<'a> {
    /// `NAME = EXPRESSION`, for a name with these spellings.
    fn setting(&mut self, spellings: [&str; 3]) -> Result<Expression<'a>> {
        if !spellings.iter().any(|spelling| self.eat_keyword(spelling)) {
            return Err(self.unexpected(spellings[0]));
        }
        self.expect("=")?;
        self.expression()
    }

    /// An assignment or an assertion, if one comes next.
    pub fn action(&mut self) -> Result<Option<Action<'a>>> {
        let location = self.location();
        if self.is_at_keyword("ASSERT") {
            return Ok(Some(Action { target: Target::Nothing, value: self.expression()?, location }));
        }
        for (keyword, is_provided, is_hidden) in
            [("PROVIDE", true, false), ("PROVIDE_HIDDEN", true, true), ("HIDDEN", false, true)]
        {
            if self.eat_call(keyword) {
                let action =
                    self.assignment(is_provided, is_hidden)?.ok_or_else(|| self.unexpected("an assignment"))?;
                self.expect(")")?;
                return Ok(Some(action));
            }
        }
        let action = self.assignment(false, false)?;
        if action.is_some() && !self.eat(",") {
            self.expect(";")?;
        }
        Ok(action)
    }

    fn assignment(&mut self, is_provided: bool, is_hidden: bool) -> Result<Option<Action<'a>>> {
        let location = self.location();
        let mut ahead = *self;
        if self.peek(Word::Symbol).is_empty() && !self.is_at("\"") {
            return Ok(None);
        }
        let name = ahead.word(Word::Symbol)?;
        let operator = ahead.compound_assignment();
        if operator.is_none() && !ahead.eat("=") {
            return Ok(None);
        }
        *self = ahead;
        let (target, old_value) = match name {
            "." => (Target::Dot, Expression::Dot),
            _ => (Target::Symbol { name, is_provided, is_hidden }, Expression::Symbol(name)),
        };
        let mut value = self.expression()?;
        if let Some(operator) = operator {
            value = Expression::binary(operator, old_value, value);
        }
        Ok(Some(Action { target, value, location }))
    }
}
