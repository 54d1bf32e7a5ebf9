//! The C preprocessor: a pull stream of compact tokens for the parser, or text for `-E`.
//!
//! A token passes through three layers: `lexer` cuts it from a file, `directive` obeys the directives around
//! it, and `expand` replaces macro calls.

mod builtin_macros;
mod conditional;
mod define;
mod dependencies;
mod directive;
mod embed;
mod expand;
mod expression;
mod float_formats;
mod history;
mod include;
mod lexer;
mod limits;
pub mod literal;
mod macros;
mod options;
mod pragma;
mod predefined;
mod print;
mod registered;
mod scan;
mod search;
mod spellings;
mod standard;
mod startup;
mod stream;
mod substitute;
mod target_pragma;
mod token;
mod warnings;

pub use dependencies::{Dependency, RuleOptions, make_rule, quote_for_make};
pub use history::MacroEvent;
pub use options::{Folder, Language, MacroOption, Options, Predefined, PrintMacros, PrintOptions, Query, QueryHook};
pub use registered::{Annotatable, Extension, Registered, is_own_pragma};
pub use search::PRECOMPILED_MARK;
pub use standard::{Edition, Standard};
pub use token::{Token, TokenKind};

use gantry_source::{Context, Diagnostic, Location, Name, Names, Warning};
use gantry_targets::Target;
use lexer::Lexer;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

/// The main file.
pub enum Input<'a> {
    File(&'a Path),
    /// Text that is already in memory, such as standard input, with the name that diagnostics give it.
    Memory {
        name: &'a str,
        bytes: &'a [u8],
    },
}

pub struct Preprocessor<'a> {
    pub context: &'a mut Context,
    target: &'a Target,
    options: &'a Options,
    queries: QueryHook,
    dialect: scan::Dialect,
    words: Words,
    printer: Option<Box<print::Printer>>,
    history: Vec<MacroEvent>,
    batch: stream::Batch,

    spellings: spellings::Spellings,
    pragmas: Vec<Vec<Token>>,
    target_state: target_pragma::TargetState,
    embeds: Vec<Arc<Vec<u8>>>,

    main_name: String,
    agenda: VecDeque<startup::Step<'a>>,
    search: search::Search,
    files: include::Files,
    open_files: Vec<include::OpenFile>,
    lexer: Lexer,
    /// A lexer at the start of each file that has been entered.
    lexers: Vec<Lexer>,
    conditionals: Vec<conditional::Conditional>,
    is_reading_only_macros: bool,

    macros: macros::Macros,
    pending: Vec<Token>,
    scratch: Vec<Token>,
    /// The white space before a macro call, which goes to the next token.
    carried_spacing: u8,
    /// Whether a call's parentheses are open, so that the end of a file is an error.
    is_collecting: bool,
    is_in_argument: bool,
    /// The last diagnostic pragma of the expansion in progress.
    pragma_in_macro: Option<Location>,
    counter: usize,
    start_time: Option<jiff::Zoned>,

    nesting: usize,
    expansion_work: usize,
    made_bytes: usize,
}

/// The names that mean something to the preprocessor.
struct Words {
    defined: Name,
    va_args: Name,
    va_opt: Name,
    /// In the order of [`directive::DIRECTIVES`].
    directives: Vec<Name>,
}

impl Words {
    fn new(names: &mut Names) -> Words {
        let [defined, va_args, va_opt] = ["defined", "__VA_ARGS__", "__VA_OPT__"].map(|word| names.intern(word));
        let directives = directive::DIRECTIVES.iter().map(|(word, _)| names.intern(word)).collect();
        Words { defined, va_args, va_opt, directives }
    }
}

impl<'a> Preprocessor<'a> {
    /// Every failure, an unreadable input included, is a diagnostic in `context`.
    pub fn new(
        context: &'a mut Context,
        target: &'a Target,
        options: &'a Options,
        queries: QueryHook,
        input: Input,
    ) -> Self {
        let dialect = scan::Dialect::new(options);
        let mut lexer = Lexer::detached(b"", Location::NONE, dialect);
        lexer.in_directive = false;
        let mut preprocessor = Preprocessor {
            words: Words::new(&mut context.names),
            context,
            target,
            options,
            queries,
            dialect,
            printer: None,
            history: Vec::new(),
            batch: stream::Batch::default(),
            spellings: spellings::Spellings::default(),
            pragmas: Vec::new(),
            target_state: target_pragma::TargetState::new(options.predefined.cpu_features),
            embeds: Vec::new(),
            main_name: String::new(),
            agenda: VecDeque::new(),
            search: search::Search::new(options, target.case_insensitive_names),
            files: include::Files::default(),
            open_files: Vec::new(),
            lexer,
            lexers: Vec::new(),
            conditionals: Vec::new(),
            is_reading_only_macros: false,
            macros: macros::Macros::default(),
            pending: Vec::new(),
            scratch: Vec::new(),
            carried_spacing: 0,
            is_collecting: false,
            is_in_argument: false,
            pragma_in_macro: None,
            counter: 0,
            start_time: None,
            nesting: 0,
            expansion_work: 0,
            made_bytes: 0,
        };
        preprocessor.plan(input);
        preprocessor
    }

    pub fn standard(&self) -> Standard {
        self.options.standard
    }

    /// Makes identifiers with this text carry `code`, which is not zero, in [`Token::keyword`].
    pub fn set_keyword(&mut self, text: &str, code: u16) -> Name {
        let name = self.context.names.intern(text);
        self.macros.state_mut(name).keyword = code;
        name
    }

    /// The text of a token, without line splices. It stays available for as long as the preprocessor lives.
    #[inline]
    pub fn spelling(&self, token: Token) -> &[u8] {
        self.spellings.text(&self.context.names, token)
    }

    /// The tokens after the word `pragma`, with no macros expanded.
    pub fn pragma_tokens(&self, pragma: Token) -> &[Token] {
        &self.pragmas[pragma.data as usize]
    }

    /// The bytes that an [`TokenKind::Embed`] stands for; never empty.
    pub fn embedded(&self, embed: Token) -> &Arc<Vec<u8>> {
        &self.embeds[embed.data as usize]
    }

    /// The files on disk that have been read so far, each once, in order.
    pub fn dependencies(&self) -> &[Dependency] {
        &self.files.dependencies
    }

    fn text(&self, token: Token) -> Cow<'_, str> {
        String::from_utf8_lossy(self.spelling(token))
    }

    fn describe(&self, token: Token) -> String {
        if token.kind == TokenKind::End {
            "the end of the line".to_owned()
        } else {
            format!("\"{}\"", self.text(token))
        }
    }

    /// Puts back a token that has been through macro expansion.
    fn unread(&mut self, token: Token) {
        self.pending.push(Token { flags: token.flags | token::flag::PAINTED, ..token });
    }

    /// Reads a token if it is of this kind.
    fn accept(&mut self, kind: TokenKind) -> bool {
        let token = self.read_expanded();
        if token.kind != kind {
            self.unread(token);
        }
        token.kind == kind
    }

    /// Reads a token of this kind, or reports that `wanted` is missing.
    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Option<Token> {
        let token = self.read_expanded();
        if token.kind != kind {
            self.unread(token);
            self.context.error(token.location, format!("expected {wanted}, found {}", self.describe(token)));
        }
        (token.kind == kind).then_some(token)
    }

    /// Under `-pedantic`, reports a feature that came with a later edition, or with none.
    fn note_extension(&mut self, since: Option<Edition>, location: Location, feature: &str) {
        let message = match since {
            Some(edition) if self.options.standard.edition >= edition => return,
            Some(edition) => format!("{feature} is an extension before {edition:?}"),
            None => format!("{feature} is a GNU extension"),
        };
        self.context.warn(&Warning::PEDANTIC, location, message);
    }

    fn has_trigraphs(&self) -> bool {
        let Options { standard, language, trigraphs, .. } = *self.options;
        language != Language::Preprocessed && (trigraphs || (!standard.gnu && standard.edition < Edition::C23))
    }

    /// Reports a fatal error, and ends the input.
    #[cold]
    fn stop(&mut self, location: Location, message: impl Into<String>) {
        self.context.report(Diagnostic::fatal(location, message));
        self.halt();
    }

    #[cold]
    fn halt(&mut self) {
        self.pending.clear();
        self.lexer.abandon();
    }
}
