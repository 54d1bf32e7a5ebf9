//! `#include`, and the stack of open files.

use crate::lexer::{Lexer, prepare};
use crate::search::{Found, Place, is_in_subfolder};
use crate::{Dependency, Language, Preprocessor, Token, TokenKind, limits};
use gantry_source::{Charset, Diagnostic, FileId, Location, Name, Text, read_source};
use rustc_hash::FxHashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inclusion {
    Plain,
    Next,
    /// `#import`
    Once,
}

/// Every file that has been read.
#[derive(Default)]
pub struct Files {
    loaded: Vec<LoadedFile>,
    by_place: FxHashMap<Place, usize>,
    /// The files that are not to be included again.
    once: Vec<usize>,
    pub dependencies: Vec<Dependency>,
}

struct LoadedFile {
    name: String,
    path: Option<PathBuf>,
    text: Arc<Text>,
    /// While this macro is defined, including the file does nothing.
    guard: Option<Name>,
}

pub struct OpenFile {
    pub id: FileId,
    loaded: usize,
    next_folder: Option<usize>,
    pub is_system: bool,
    pub first_token: Location,
    pub outer_conditionals: usize,
    /// Where [`Preprocessor::lexers`] has this file.
    pub lexer_index: u32,
    /// The lexer of the file that included this one.
    outer_lexer: Lexer,
}

pub struct HeaderName {
    pub text: String,
    is_angled: bool,
    pub location: Location,
}

impl Files {
    /// Adds text that was not found through a search, and returns its index.
    pub fn add(&mut self, name: String, path: Option<PathBuf>, text: Arc<Text>) -> usize {
        self.loaded.push(LoadedFile { name, path, text, guard: None });
        self.loaded.len() - 1
    }

    fn is_included_once(&self, index: usize) -> bool {
        let file = &self.loaded[index];
        self.once.iter().any(|&once| {
            let other = &self.loaded[once];
            let paths = file.path.as_ref().zip(other.path.as_ref()).filter(|_| file.text.bytes == other.text.bytes);
            once == index || paths.is_some_and(|(a, b)| same_file::is_same_file(a, b).unwrap_or(false))
        })
    }
}

/// Gives `read` at most `wanted` bytes of a file, and a guess of how many will come.
pub fn read_bounded(
    path: &Path,
    wanted: usize,
    read: impl FnOnce(&mut dyn Read, usize) -> io::Result<Vec<u8>>,
) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let found = file.metadata()?;
    let limit = if found.is_file() { limits::FILE_BYTES } else { limits::STREAM_BYTES };
    let check = |length: usize| match length > limit {
        true => Err(io::Error::other(format!("the file exceeds the limit of {limit} bytes"))),
        false => Ok(length),
    };
    let length = check(usize::try_from(found.len()).unwrap_or(usize::MAX).min(wanted))?;
    let bytes = read(&mut file.take(wanted.min(limit + 1) as u64), length)?;
    check(bytes.len()).map(|_| bytes)
}

impl Preprocessor<'_> {
    #[inline]
    pub(crate) fn file(&self) -> &OpenFile {
        self.open_files.last().expect("tokens come from an open file")
    }

    pub(crate) fn file_mut(&mut self) -> &mut OpenFile {
        self.open_files.last_mut().expect("tokens come from an open file")
    }

    pub(crate) fn set_guard(&mut self, guard: Name) {
        let index = self.file().loaded;
        self.files.loaded[index].guard = Some(guard);
    }

    pub(crate) fn include_no_more(&mut self) {
        self.files.once.push(self.file().loaded);
    }

    pub(crate) fn modification_time(&self) -> Option<SystemTime> {
        self.files.loaded[self.file().loaded].path.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub(crate) fn include(&mut self, word: Token, inclusion: Inclusion) -> Option<()> {
        let name = self.header_name();
        if name.is_some() {
            let rest = self.read_expanded();
            self.unread(rest);
            self.expect_line_end("include");
        }
        self.finish_directive();
        let name = name?;
        if self.open_files.len() >= limits::INCLUDE_DEPTH {
            self.stop(word.location, format!("#include is nested more than {} deep", limits::INCLUDE_DEPTH));
            return None;
        }
        let Some(found) = self.find_header(&name, inclusion == Inclusion::Next) else {
            self.report_missing(&name);
            return None;
        };
        let is_system = found.is_system || self.file().is_system;
        let index = self.include_found(Found { is_system, ..found }, name.location)?;
        self.files.once.extend((inclusion == Inclusion::Once).then_some(index));
        Some(())
    }

    pub(crate) fn has_include(&mut self, next: bool) -> Option<usize> {
        let name = self.header_name()?;
        Some(self.find_header(&name, next).is_some().into())
    }

    /// Reads `<name>` or `"name"`, as written or as macros make it.
    pub(crate) fn header_name(&mut self) -> Option<HeaderName> {
        let written = self.pending.is_empty().then(|| {
            self.lexer.skip_space(self.context);
            let location = self.lexer.location();
            self.lexer.header_name(self.context).map(|text| (text, location))
        });
        let (text, location) = written.flatten().or_else(|| self.computed_header_name())?;
        let name = String::from_utf8_lossy(&text[1..text.len() - 1]).into_owned();
        if name.is_empty() {
            self.context.error(location, "empty file name");
            return None;
        }
        Some(HeaderName { text: name, is_angled: text[0] == b'<', location })
    }

    fn computed_header_name(&mut self) -> Option<(Vec<u8>, Location)> {
        let first = self.read_expanded();
        let mut tokens = vec![first];
        let mut last = first;
        while first.kind == TokenKind::Less && !matches!(last.kind, TokenKind::Greater | TokenKind::End) {
            last = self.read_expanded();
            tokens.push(last);
        }
        let text = self.joined_text(&tokens);
        if let ([b'<', .., b'>'], TokenKind::Greater) | ([b'"', ..], TokenKind::String) = (&text[..], last.kind) {
            return Some((text, first.location));
        }
        self.unread(last);
        self.context.error(first.location, "expected \"FILENAME\" or <FILENAME>");
        None
    }

    pub(crate) fn find_header(&mut self, name: &HeaderName, next: bool) -> Option<Found> {
        let file = self.open_files.last()?;
        if let Some(first) = file.next_folder.filter(|_| next) {
            return self.search.find(&name.text, None, first);
        } else if name.is_angled {
            return self.search.find(&name.text, None, self.search.first_angled);
        }
        let path = self.files.loaded[file.loaded].path.as_deref();
        let own_folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        self.search.find(&name.text, Some(own_folder).filter(|_| !self.options.ignores_own_folder), 0)
    }

    pub(crate) fn add_dependency(&mut self, path: &Path, is_system: bool) {
        let (known, depth) = (&mut self.files.dependencies, self.open_files.len());
        if !known.iter().any(|known| known.path.as_os_str() == path.as_os_str()) {
            known.push(Dependency { path: path.to_owned(), is_system, is_main_file: false, depth });
        }
    }

    pub(crate) fn report_missing(&mut self, name: &HeaderName) {
        if self.options.missing_headers_are_generated {
            return self.add_dependency(Path::new(&name.text), name.is_angled || self.file().is_system);
        }
        let mut error = Diagnostic::fatal(name.location, format!("{}: No such file or directory", name.text));
        let of_subfolder = self.options.missing_subfolder_note.as_ref();
        let of_subfolder = of_subfolder.filter(|(subfolders, _)| is_in_subfolder(&name.text, subfolders));
        let note = of_subfolder.map(|(_, note)| note).or(self.options.missing_header_note.as_ref());
        if let Some(note) = note.filter(|_| name.is_angled) {
            error = error.with_note(Location::NONE, note);
        }
        self.context.report(error);
        self.halt();
    }

    /// Enters the file, unless its guard or `#pragma once` makes that needless, and returns its index.
    pub(crate) fn include_found(&mut self, found: Found, directive: Location) -> Option<usize> {
        let index = self.load(found.place, found.is_system, directive)?;
        let is_guarded = self.files.loaded[index].guard.is_some_and(|guard| self.macros.is_defined(guard));
        if !is_guarded && !self.files.is_included_once(index) {
            self.enter_file(index, found.next_folder, found.is_system, directive);
        }
        Some(index)
    }

    pub(crate) fn load(&mut self, place: Place, is_system: bool, directive: Location) -> Option<usize> {
        if let Some(&index) = self.files.by_place.get(&place) {
            return Some(index);
        }
        let (name, path, bytes) = match &place {
            Place::Disk(path) => {
                let read = |file: &mut dyn Read, length| self.read_text(file, length, is_system);
                (path.display().to_string(), Some(path.clone()), read_bounded(path, usize::MAX, read))
            }
            &Place::Embedded(folder, file) => {
                let (name, bytes) = self.search.embedded(folder, file);
                (name, None, Ok(bytes.to_vec()))
            }
        };
        let bytes = bytes.map_err(|error| self.stop(directive, format!("{name}: {error}"))).ok()?;
        if let Some(path) = &path {
            self.add_dependency(path, is_system);
        }
        let index = self.files.add(name, path, prepare(bytes, self.has_trigraphs()));
        self.files.by_place.insert(place, index);
        Some(index)
    }

    /// Gives UTF-8. A byte order mark overrides `-finput-charset`, and the output of `-E` has been converted already.
    pub(crate) fn read_text(&self, mut file: impl Read, length: usize, is_system: bool) -> io::Result<Vec<u8>> {
        let charset = self.options.input_charset;
        if charset == Charset::Utf8 || self.options.language == Language::Preprocessed {
            return read_source(file, length);
        }
        let mut bytes = Vec::with_capacity(length);
        file.read_to_end(&mut bytes)?;
        if BYTE_ORDER_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
            return read_source(&*bytes, length);
        }
        match charset.decode(&bytes) {
            Some(text) => Ok(text),
            // The system's headers have the odd name in UTF-8 in their comments.
            None if is_system => Ok(bytes),
            None => Err(io::Error::other(format!("it is not text in {}", charset.name()))),
        }
    }

    pub(crate) fn enter_file(
        &mut self,
        loaded: usize,
        next_folder: Option<usize>,
        is_system: bool,
        directive: Location,
    ) {
        let LoadedFile { name, text, .. } = &self.files.loaded[loaded];
        if self.lexers.len() == limits::INCLUSIONS {
            return self.stop(directive, format!("more than {} files are included", limits::INCLUSIONS));
        }
        let Some(id) = self.context.sources.add_file(name, text.clone(), directive, is_system) else {
            return self.stop(directive, "the translation unit exceeds the limit of 2 GiB of source");
        };
        let mut dialect = self.dialect;
        dialect.line_comments |= is_system;
        let start = self.context.sources.start_of(id);
        let mut lexer = Lexer::new(text.clone(), start, dialect);
        self.lexers.push(lexer.clone());
        lexer.keep_comments = self.keeps_comments();
        lexer.skip_space(self.context);
        self.open_files.push(OpenFile {
            id,
            loaded,
            next_folder,
            is_system,
            first_token: lexer.location(),
            outer_conditionals: self.conditionals.len(),
            lexer_index: self.lexers.len() as u32 - 1,
            outer_lexer: std::mem::replace(&mut self.lexer, lexer),
        });
        self.print_entry(directive, start);
        self.record_entry(directive, start);
    }

    /// Goes on from the end of a file to the next text, and returns false if there is none.
    #[inline(never)]
    pub(crate) fn leave_file(&mut self) -> bool {
        if self.context.diagnostics.has_stopped() {
            return false;
        }
        let Some(file) = self.open_files.last() else { return self.start_next() };
        self.close_conditionals(file.outer_conditionals);
        if self.open_files.len() == 1 && self.agenda.is_empty() {
            return false;
        }
        self.lexer = self.open_files.pop().expect("it was just seen").outer_lexer;
        if self.open_files.is_empty() {
            return !self.is_reading_only_macros;
        }
        self.print_line_marker(self.lexer.location().plus(1), " 2");
        self.record_exit();
        true
    }
}
