//! Source files, and the locations that point into them.
//!
//! A location is an offset into one address space. Each inclusion of a file takes a range of the lower half, one
//! location per byte. Each macro expansion takes a range of the upper half, one location per token of the macro's
//! body; the tokens of its arguments keep the locations that they had.

use crate::Name;
use rustc_hash::FxHashMap;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

const FIRST_EXPANSION: u32 = 1 << 31;

/// Past this many expansions, tokens take their macro's call as their location, which bounds the table's memory.
const RECORDED_EXPANSIONS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(u32);

impl Location {
    /// No place in the source.
    pub const NONE: Location = Location(0);

    /// Whether the token comes from the body of a macro.
    #[inline]
    pub fn is_in_macro(self) -> bool {
        self.0 >= FIRST_EXPANSION
    }

    /// The location `count` bytes further on in a file, or `count` tokens further on in an expansion.
    #[inline]
    pub fn plus(self, count: usize) -> Location {
        Location(self.0 + count as u32)
    }

    /// The location `count` bytes further back in a file.
    pub fn minus(self, count: usize) -> Location {
        Location(self.0 - count as u32)
    }
}

/// One inclusion of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A file's name as diagnostics and line tables give it. Paths are numbered densely from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathId(u32);

impl PathId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MacroId(u32);

/// A place as the user knows it, with `#line` applied. Lines and columns (in bytes) count from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub path: PathId,
    pub line: u32,
    pub column: u32,
}

/// The bytes of a file, shared among its inclusions.
pub struct Text {
    pub bytes: Vec<u8>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Arc<Text> {
        Arc::new(Text { bytes, line_starts: OnceLock::new() })
    }

    /// The zero-based line that holds `offset`, and where that line starts.
    fn line_at(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', &self.bytes).map(|end| end as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, starts[line])
    }
}

/// Reads source bytes: a byte order mark is dropped, UTF-16 becomes UTF-8, and all else passes unchanged.
pub fn read_source(input: impl Read, expected_length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_length + 32);
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    builder.utf8_passthru(true).strip_bom(true).build(input).read_to_end(&mut bytes)?;
    Ok(bytes)
}

struct File {
    start: Location,
    text: Arc<Text>,
    included_at: Location,
    /// In order; the first is at offset zero.
    marks: Vec<LineMark>,
}

/// From `offset` on, the file goes by another name or numbering.
#[derive(Clone, Copy)]
struct LineMark {
    offset: u32,
    path: PathId,
    /// Added, with wrapping, to the zero-based physical line.
    line_shift: u32,
    is_system: bool,
}

struct Expansion {
    start: Location,
    call: Location,
    body: MacroId,
}

struct MacroBody {
    name: Name,
    first_spelling: u32,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    paths: Vec<Arc<str>>,
    path_ids: FxHashMap<Arc<str>, PathId>,
    expansions: Vec<Expansion>,
    expanded_tokens: u32,
    macros: Vec<MacroBody>,
    spellings: Vec<Location>,
    /// Whether any file has had a `#line` or a line marker, as generated code does.
    pub has_line_directives: bool,
}

/// Questions about locations.
impl Sources {
    /// Where a location is for the user: inside a macro's body, that is the outermost macro call.
    pub fn position(&self, location: Location) -> Option<Position> {
        let (file, offset) = self.file_and_offset(self.call_site(location))?;
        let mark = file.mark_at(offset);
        let (line, line_start) = file.text.line_at(offset);
        Some(Position { path: mark.path, line: line.wrapping_add(mark.line_shift), column: offset - line_start + 1 })
    }

    pub fn path(&self, path: PathId) -> &str {
        &self.paths[path.index()]
    }

    /// The outermost macro call that produced the token, or the location itself if it is in a file.
    pub fn call_site(&self, mut location: Location) -> Location {
        while location.is_in_macro() {
            location = self.expansion_at(location).call;
        }
        location
    }

    /// Where the token was written.
    pub fn spelling(&self, location: Location) -> Location {
        if !location.is_in_macro() {
            return location;
        }
        let expansion = self.expansion_at(location);
        let first = self.macros[expansion.body.0 as usize].first_spelling;
        self.spellings[(first + (location.0 - expansion.start.0)) as usize]
    }

    /// The macro whose body holds the token, and the location of the macro's name in the call.
    pub fn macro_call(&self, location: Location) -> Option<(Name, Location)> {
        let expansion = location.is_in_macro().then(|| self.expansion_at(location))?;
        Some((self.macros[expansion.body.0 as usize].name, expansion.call))
    }

    /// Whether the token was written in a system header, perhaps in a macro that the user's code calls.
    pub fn is_in_system_header(&self, location: Location) -> bool {
        self.file_and_offset(self.spelling(location)).is_some_and(|(file, offset)| file.mark_at(offset).is_system)
    }

    /// The `#include` directive that brought in the location's file.
    pub fn included_at(&self, location: Location) -> Option<Location> {
        let (file, _) = self.file_and_offset(self.call_site(location))?;
        Some(file.included_at).filter(|&directive| directive != Location::NONE)
    }

    /// Whether the preprocessor reads `a` before `b`.
    pub fn is_before(&self, a: Location, b: Location) -> bool {
        self.chain(a) < self.chain(b)
    }

    /// Whether the location is in the file that is being compiled, and no `#line` has said otherwise.
    pub fn is_in_main_file(&self, location: Location) -> bool {
        let file = self.file_and_offset(self.call_site(location));
        file.is_some_and(|(file, _)| file.included_at == Location::NONE && file.marks.len() == 1)
    }

    /// The text from one location to a later one in the same file.
    pub fn text_between(&self, from: Location, to: Location) -> Option<&[u8]> {
        let (file, start) = self.file_and_offset(from).filter(|_| !from.is_in_macro())?;
        file.text.bytes.get(start as usize..)?.get(..to.0.checked_sub(from.0)? as usize)
    }

    /// The physical line around a location in a file, and the location's offset in that line.
    pub fn line_text(&self, location: Location) -> Option<(&[u8], usize)> {
        let (file, offset) = self.file_and_offset(location)?;
        let (_, start) = file.text.line_at(offset);
        let rest = &file.text.bytes[start as usize..];
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        Some((line.trim_ascii_end(), (offset - start) as usize))
    }

    /// The `#include` directives and macro calls that lead from the main file to the location, and the location.
    fn chain(&self, location: Location) -> Vec<u32> {
        let outer = |&at: &Location| self.macro_call(at).map(|(_, call)| call).or_else(|| self.included_at(at));
        let mut chain: Vec<u32> = std::iter::successors(Some(location), outer).map(|at| at.0).collect();
        chain.reverse();
        chain
    }

    fn file_and_offset(&self, location: Location) -> Option<(&File, u32)> {
        let index = self.files.partition_point(|file| file.start.0 <= location.0).checked_sub(1)?;
        let file = &self.files[index];
        Some((file, location.0 - file.start.0))
    }

    fn expansion_at(&self, location: Location) -> &Expansion {
        &self.expansions[self.expansions.partition_point(|expansion| expansion.start.0 <= location.0) - 1]
    }
}

/// What the preprocessor records.
impl Sources {
    /// Gives the file a range of locations, or fails once 2 GiB of source have taken them all.
    pub fn add_file(&mut self, path: &str, text: Arc<Text>, included_at: Location, is_system: bool) -> Option<FileId> {
        let start = self.files.last().map_or(Location(1), |last| last.start.plus(last.text.bytes.len() + 1));
        if start.0 as usize + text.bytes.len() >= FIRST_EXPANSION as usize {
            return None;
        }
        let marks = vec![LineMark { offset: 0, path: self.intern_path(path), line_shift: 1, is_system }];
        self.files.push(File { start, text, included_at, marks });
        Some(FileId(self.files.len() as u32 - 1))
    }

    pub fn start_of(&self, file: FileId) -> Location {
        self.files[file.0 as usize].start
    }

    pub fn intern_path(&mut self, path: &str) -> PathId {
        if let Some(&id) = self.path_ids.get(path) {
            return id;
        }
        let (id, path) = (PathId(self.paths.len() as u32), Arc::<str>::from(path));
        self.paths.push(path.clone());
        self.path_ids.insert(path, id);
        id
    }

    /// Says that the line that holds `offset` is line `line` of `path`.
    pub fn mark_line(&mut self, file: FileId, offset: usize, path: PathId, line: u32, is_system: bool) {
        self.has_line_directives = true;
        let file = &mut self.files[file.0 as usize];
        let line_shift = line.wrapping_sub(file.text.line_at(offset as u32).0);
        file.marks.push(LineMark { offset: offset as u32, path, line_shift, is_system });
    }

    /// Makes the rest of the file a system header.
    pub fn mark_system_header(&mut self, file: FileId, from: Location) {
        let file = &mut self.files[file.0 as usize];
        let last = file.mark_at(u32::MAX);
        file.marks.push(LineMark {
            offset: last.offset.max(from.0.saturating_sub(file.start.0)),
            is_system: true,
            ..last
        });
    }

    /// Records where each token of a macro's body was written.
    pub fn add_macro(&mut self, name: Name, spellings: impl Iterator<Item = Location>) -> MacroId {
        self.macros.push(MacroBody { name, first_spelling: self.spellings.len() as u32 });
        self.spellings.extend(spellings);
        MacroId(self.macros.len() as u32 - 1)
    }

    /// The location of the first of the body's `token_count` tokens in one expansion, while locations last.
    #[inline]
    pub fn add_expansion(&mut self, body: MacroId, token_count: usize, call: Location) -> Option<Location> {
        let used = self.expanded_tokens as usize + token_count;
        if used >= FIRST_EXPANSION as usize || self.expansions.len() == RECORDED_EXPANSIONS {
            return None;
        }
        let start = Location(FIRST_EXPANSION + self.expanded_tokens);
        self.expanded_tokens = used as u32;
        self.expansions.push(Expansion { start, call, body });
        Some(start)
    }
}

impl File {
    fn mark_at(&self, offset: u32) -> LineMark {
        self.marks[self.marks.partition_point(|mark| mark.offset <= offset) - 1]
    }
}
