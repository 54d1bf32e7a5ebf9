//! The compiler of resource scripts (`.rc` files), after preprocessing.

mod cursor;
mod dialog;
mod images;
mod lexer;
mod menu;
mod version;

use crate::bytes::Put;
use crate::{Id, Resource};
use anyhow::{Context, Result, bail, ensure};
use cursor::{Cursor, Unexpected};
use lexer::Kind;
use object::pe;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const AMERICAN_ENGLISH: u16 = 0x0409;
const STRINGS_PER_BLOCK: u16 = 16;
/// Hints about memory, which only 16-bit Windows took.
const MEMORY_KEYWORDS: &[&str] =
    &["MOVEABLE", "FIXED", "PURE", "IMPURE", "PRELOAD", "LOADONCALL", "DISCARDABLE", "SHARED", "NONSHARED"];

#[derive(Clone, Debug, Default)]
pub struct ScriptOptions {
    /// Searched for the files that the script names, after the working folder and the script's own.
    pub include_folders: Vec<PathBuf>,
    pub language: Option<u16>,
    /// That of text which is not UTF-8, until a `#pragma code_page`. The default is 1252.
    pub code_page: Option<u32>,
}

#[derive(Clone, Copy)]
enum Statement {
    /// Icons and cursors, as the types of the group and of its images.
    Images(u16, u16),
    Bitmap,
    Menu {
        extended: bool,
    },
    Dialog {
        extended: bool,
    },
    Accelerators,
    Version,
    Raw(u16),
    Unsupported,
}

const STATEMENTS: &[(&str, Statement)] = &[
    ("ICON", Statement::Images(pe::RT_GROUP_ICON, pe::RT_ICON)),
    ("CURSOR", Statement::Images(pe::RT_GROUP_CURSOR, pe::RT_CURSOR)),
    ("BITMAP", Statement::Bitmap),
    ("MENU", Statement::Menu { extended: false }),
    ("MENUEX", Statement::Menu { extended: true }),
    ("DIALOG", Statement::Dialog { extended: false }),
    ("DIALOGEX", Statement::Dialog { extended: true }),
    ("ACCELERATORS", Statement::Accelerators),
    ("VERSIONINFO", Statement::Version),
    ("RCDATA", Statement::Raw(pe::RT_RCDATA)),
    ("MESSAGETABLE", Statement::Raw(pe::RT_MESSAGETABLE)),
    ("MANIFEST", Statement::Raw(pe::RT_MANIFEST)),
    ("HTML", Statement::Raw(pe::RT_HTML)),
    ("ANICURSOR", Statement::Raw(pe::RT_ANICURSOR)),
    ("ANIICON", Statement::Raw(pe::RT_ANIICON)),
    ("DLGINIT", Statement::Raw(240)),
    ("FONT", Statement::Unsupported),
    ("TOOLBAR", Statement::Unsupported),
];

struct Script<'a> {
    cursor: Cursor,
    options: &'a ScriptOptions,
    language: u16,
    resources: Vec<Resource>,
    /// By language and number.
    strings: BTreeMap<(u16, u16), Vec<u16>>,
}

pub fn compile_script(preprocessed: &[u8], options: &ScriptOptions) -> Result<Vec<Resource>> {
    let tokens = lexer::tokenize(preprocessed, options.code_page.map(lexer::encoding).transpose()?)?;
    let language = options.language.unwrap_or(AMERICAN_ENGLISH);
    let mut script =
        Script { cursor: Cursor::new(tokens), options, language, resources: Vec::new(), strings: BTreeMap::new() };
    while *script.cursor.peek() != Kind::End {
        if let Err(error) = script.statement() {
            let (file, line) = script.cursor.place(!error.is::<Unexpected>());
            return Err(error.context(format!("{file}:{line}")));
        }
    }
    script.add_string_blocks();
    Ok(script.resources)
}

impl Script<'_> {
    fn statement(&mut self) -> Result<()> {
        if self.cursor.keyword("LANGUAGE") {
            self.language = language(&mut self.cursor)?;
            return Ok(());
        }
        if self.cursor.keyword("STRINGTABLE") {
            return self.string_table();
        }
        let name = self.cursor.id()?;
        let statement = self.cursor.one_of(STATEMENTS);
        let custom = if statement.is_none() { Some(self.cursor.id()?) } else { None };
        let mut language = self.language;
        while attribute(&mut self.cursor, &mut language)? {}
        let cursor = &mut self.cursor;
        let (kind, data) = match statement.unwrap_or(Statement::Raw(0)) {
            Statement::Images(group, image) => (group, self.images(image, language)?),
            Statement::Bitmap => (pe::RT_BITMAP, images::bitmap(&self.file()?)?),
            Statement::Menu { extended } => (pe::RT_MENU, menu::menu(cursor, extended)?),
            Statement::Dialog { extended } => (pe::RT_DIALOG, dialog::dialog(cursor, extended, &mut language)?),
            Statement::Accelerators => (pe::RT_ACCELERATOR, menu::accelerators(cursor)?),
            Statement::Version => (pe::RT_VERSION, version::version(cursor)?),
            Statement::Raw(kind) if cursor.at_block() => (kind, cursor.raw_data()?),
            Statement::Raw(kind) => (kind, self.file()?),
            Statement::Unsupported => bail!("FONT and TOOLBAR resources are not supported"),
        };
        self.resources.push(Resource { kind: custom.unwrap_or(Id::Number(kind)), name, language, data });
        Ok(())
    }

    /// Adds each image of an icon or cursor file under the next free number, and returns the group that lists them.
    fn images(&mut self, kind: u16, language: u16) -> Result<Vec<u8>> {
        let first = self.resources.iter().filter(|resource| resource.kind == Id::Number(kind)).count() as u16 + 1;
        let split = images::split(&self.file()?, kind == pe::RT_CURSOR, first);
        let (group, images) =
            split.context("the file is not an icon or cursor as the statement says, or is truncated")?;
        for (number, data) in (first..=u16::MAX).zip(images) {
            self.resources.push(Resource { kind: Id::Number(kind), name: Id::Number(number), language, data });
        }
        Ok(group)
    }

    fn file(&mut self) -> Result<Vec<u8>> {
        let beside_script = Path::new(self.cursor.place(false).0).with_file_name("");
        let name = self.cursor.path()?;
        let folders = [Path::new(""), &beside_script]
            .into_iter()
            .chain(self.options.include_folders.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| folder.join(&name)).find(|path| path.is_file());
        let path = path.with_context(|| format!("cannot find '{name}'"))?;
        std::fs::read(&path).with_context(|| format!("cannot read '{}'", path.display()))
    }

    fn string_table(&mut self) -> Result<()> {
        let mut language = self.language;
        while attribute(&mut self.cursor, &mut language)? {}
        let added = self.cursor.block(|cursor| {
            let number = cursor.number()? as u16;
            cursor.comma();
            let text = cursor.text()?;
            ensure!(text.len() <= u16::MAX.into(), "string {number} is longer than 65,535 characters");
            ensure!(self.strings.insert((language, number), text).is_none(), "string {number} is defined twice");
            Ok(())
        });
        added.map(drop)
    }

    fn add_string_blocks(&mut self) {
        let mut blocks: Vec<_> =
            self.strings.keys().map(|(language, number)| (*language, number / STRINGS_PER_BLOCK)).collect();
        blocks.dedup();
        for (language, block) in blocks {
            let mut data = Vec::new();
            for index in 0..STRINGS_PER_BLOCK {
                let text =
                    self.strings.get(&(language, block * STRINGS_PER_BLOCK + index)).map_or(&[][..], Vec::as_slice);
                data.put16(text.len() as u16);
                data.put_units(text);
            }
            self.resources.push(Resource {
                kind: Id::Number(pe::RT_STRING),
                name: Id::Number(block + 1),
                language,
                data,
            });
        }
    }
}

/// Reads one of the attributes that any resource may have, if one is next.
fn attribute(cursor: &mut Cursor, own_language: &mut u16) -> Result<bool> {
    if cursor.keyword("LANGUAGE") {
        *own_language = language(cursor)?;
    } else if cursor.keyword("CHARACTERISTICS") || cursor.keyword("VERSION") {
        cursor.number()?;
    } else {
        return Ok(MEMORY_KEYWORDS.iter().any(|keyword| cursor.keyword(keyword)));
    }
    Ok(true)
}

fn language(cursor: &mut Cursor) -> Result<u16> {
    Ok((cursor.number()? | cursor.next_number()? << 10) as u16)
}
