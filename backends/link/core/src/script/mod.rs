//! GNU ld's script language, and its version scripts, read into plain trees.

mod commands;
mod expression;
mod files;
mod matcher;
mod pattern;
mod scanner;
mod sections;
mod versions;

pub use commands::{Include, parse_assignment, parse_script};
pub use expression::{BinaryOperator, Expression, Function, Query, UnaryOperator};
pub use files::find_script;
pub use matcher::{Matcher, VersionMatcher, version_matcher};
pub use pattern::Pattern;
pub use scanner::{Location, Source};
pub use versions::{SymbolPattern, VersionNode, parse_symbol_list, parse_version_script};

#[derive(Default)]
pub struct Script<'a> {
    /// `INPUT` and `GROUP`.
    pub files: Vec<FileCommand<'a>>,
    pub search_folders: Vec<&'a str>,
    pub entry: Option<&'a str>,
    /// `EXTERN`.
    pub wanted: Vec<&'a str>,
    pub output_format: Option<&'a str>,
    pub allocates_commons: bool,
    pub regions: Vec<Region<'a>>,
    /// Each alias, with the region that it names.
    pub region_aliases: Vec<(&'a str, &'a str)>,
    pub program_headers: Option<Vec<ProgramHeader<'a>>>,
    pub versions: Vec<VersionNode<'a>>,
    /// What `SECTIONS` holds, and the assignments around it.
    pub statements: Vec<Statement<'a>>,
    pub insertions: Vec<Insertion<'a>>,
}

pub enum FileCommand<'a> {
    File { name: &'a str, as_needed: bool },
    GroupStart,
    GroupEnd,
}

/// An entry of `MEMORY`.
pub struct Region<'a> {
    pub name: &'a str,
    pub attributes: &'a str,
    pub origin: Expression<'a>,
    pub length: Expression<'a>,
    pub location: Location<'a>,
}

/// An entry of `PHDRS`.
pub struct ProgramHeader<'a> {
    pub name: &'a str,
    pub kind: u32,
    pub has_file_header: bool,
    pub has_program_headers: bool,
    pub load_address: Option<Expression<'a>>,
    pub flags: Option<Expression<'a>>,
    pub location: Location<'a>,
}

/// Statements that `INSERT` puts beside an output section of another script.
pub struct Insertion<'a> {
    pub statements: Vec<Statement<'a>>,
    pub is_after: bool,
    pub section: &'a str,
}

pub enum Statement<'a> {
    Action(Action<'a>),
    Output(Box<OutputSection<'a>>),
}

/// An assignment, or an expression that is evaluated for its `ASSERT`.
pub struct Action<'a> {
    pub target: Target<'a>,
    pub value: Expression<'a>,
    pub location: Location<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    Nothing,
    Dot,
    Symbol { name: &'a str, is_provided: bool, is_hidden: bool },
}

#[derive(Default)]
pub struct OutputSection<'a> {
    pub name: &'a str,
    pub address: Option<Expression<'a>>,
    pub kind: OutputKind,
    pub load_address: Option<Expression<'a>>,
    pub alignment: Option<Expression<'a>>,
    /// `SUBALIGN`.
    pub input_alignment: Option<Expression<'a>>,
    /// `ONLY_IF_RW` or `ONLY_IF_RO`.
    pub only_if_writable: Option<bool>,
    pub items: Vec<Item<'a>>,
    pub region: Option<&'a str>,
    pub load_region: Option<&'a str>,
    pub segments: Vec<&'a str>,
    pub fill: Option<Fill<'a>>,
    pub location: Location<'a>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputKind {
    #[default]
    Ordinary,
    /// It takes addresses, but no room in the file.
    NoLoad,
    ReadOnly,
    /// `INFO`, `COPY` or `DSECT`: it is in the file, but not in memory.
    NotAllocated,
}

pub enum Item<'a> {
    Action(Action<'a>),
    Inputs(InputRule<'a>),
    /// `BYTE`, `SHORT`, `LONG` or `QUAD`.
    Data {
        size: usize,
        value: Expression<'a>,
    },
    Fill(Fill<'a>),
}

pub enum Fill<'a> {
    /// A plain hexadecimal number, which may have any length.
    Bytes(Vec<u8>),
    /// Four bytes, with the highest first.
    Value(Expression<'a>),
}

/// `FILE(SECTION ...)`.
#[derive(Default)]
pub struct InputRule<'a> {
    pub file: FilePattern<'a>,
    pub sorts_files: bool,
    pub excluded_files: Vec<FilePattern<'a>>,
    pub sections: Vec<SectionPattern<'a>>,
    /// `INPUT_SECTION_FLAGS`.
    pub required_flags: u64,
    pub forbidden_flags: u64,
    pub is_kept: bool,
}

/// `FILE` or `ARCHIVE:FILE`.
#[derive(Default)]
pub struct FilePattern<'a> {
    pub archive: Option<Pattern<'a>>,
    pub file: Pattern<'a>,
}

#[derive(Default)]
pub struct SectionPattern<'a> {
    pub name: Pattern<'a>,
    pub excluded_files: Vec<FilePattern<'a>>,
    /// The outer one first.
    pub sorts: Vec<Sort>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Name,
    Alignment,
    InitPriority,
    /// `SORT_NONE`, which overrides `--sort-section`.
    Never,
}

impl<'a> Statement<'a> {
    /// The statement itself, or the actions inside it.
    pub fn actions(&self) -> impl Iterator<Item = &Action<'a>> {
        let (own, items) = match self {
            Statement::Action(action) => (Some(action), &[][..]),
            Statement::Output(section) => (None, &section.items[..]),
        };
        let inner = items.iter().filter_map(|item| if let Item::Action(action) = item { Some(action) } else { None });
        own.into_iter().chain(inner)
    }

    /// Its expressions, other than those that give a symbol its value.
    pub fn layout_expressions(&self) -> Vec<&Expression<'a>> {
        let actions = self.actions().filter(|action| !matches!(action.target, Target::Symbol { .. }));
        let mut expressions: Vec<_> = actions.map(|action| &action.value).collect();
        if let Statement::Output(section) = self {
            let attributes = [&section.address, &section.load_address, &section.alignment, &section.input_alignment];
            expressions.extend(attributes.into_iter().flatten());
            for item in &section.items {
                if let Item::Data { value, .. } | Item::Fill(Fill::Value(value)) = item {
                    expressions.push(value);
                }
            }
        }
        expressions
    }
}

impl<'a> Script<'a> {
    pub fn all_statements(&self) -> impl Iterator<Item = &Statement<'a>> {
        self.insertions.iter().flat_map(|insertion| &insertion.statements).chain(&self.statements)
    }

    /// Adds what a later script says. Its files and folders are for the caller to take first.
    pub fn append(&mut self, later: Script<'a>) {
        self.entry = later.entry.or(self.entry);
        self.wanted.extend(later.wanted);
        self.output_format = self.output_format.or(later.output_format);
        self.allocates_commons |= later.allocates_commons;
        self.regions.extend(later.regions);
        self.region_aliases.extend(later.region_aliases);
        if let Some(headers) = later.program_headers {
            self.program_headers.get_or_insert_default().extend(headers);
        }
        self.versions.extend(later.versions);
        self.statements.extend(later.statements);
        self.insertions.extend(later.insertions);
    }
}
