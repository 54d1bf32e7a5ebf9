//! Preprocessing tokens.

use gantry_source::{Location, Name};

/// Twelve bytes. [`crate::Preprocessor::spelling`] gives any token's text.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: u8,
    /// For an identifier, the code given to [`crate::Preprocessor::set_keyword`]; otherwise zero.
    pub keyword: u16,
    /// The index of the name, literal, pragma or embedded file.
    pub(crate) data: u32,
    pub location: Location,
}

/// The bits of [`Token::flags`].
pub(crate) mod flag {
    pub const SPACE_BEFORE: u8 = 1;
    pub const LINE_START: u8 = 2;
    pub const SPACING: u8 = SPACE_BEFORE | LINE_START;
    /// An identifier that was met inside its own macro, and so is never expanded.
    pub const PAINTED: u8 = 4;
    pub const DIGRAPH: u8 = 8;
    /// In a macro's body: followed by `##`.
    pub const PASTE_AFTER: u8 = 16;
    /// In a macro's body: preceded by `#`.
    pub const STRINGIZED: u8 = 32;
}

impl Token {
    /// A token with no text of its own: a punctuator or the end of the input.
    pub const fn new(kind: TokenKind, location: Location) -> Token {
        Token { kind, flags: 0, keyword: 0, data: 0, location }
    }

    /// The name of an identifier or keyword.
    #[inline]
    pub fn name(self) -> Name {
        debug_assert_eq!(self.kind, TokenKind::Identifier);
        Name::from_index(self.data as usize)
    }

    /// Whether the token is the first on its line.
    pub fn starts_line(self) -> bool {
        self.has(flag::LINE_START)
    }

    #[inline]
    pub(crate) fn has(self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// The same token, with the white space before it that `flags` describe.
    #[inline]
    pub(crate) fn with_spacing(self, flags: u8) -> Token {
        Token { flags: self.flags & !flag::SPACING | flags & flag::SPACING, ..self }
    }

    #[inline]
    pub(crate) fn is_named(self, name: Name) -> bool {
        self.kind == TokenKind::Identifier && self.name() == name
    }
}

impl TokenKind {
    /// Whether such a token has no place in a program once it is preprocessed.
    #[inline]
    pub(crate) fn is_stray(self) -> bool {
        matches!(self, TokenKind::Other | TokenKind::Hash | TokenKind::HashHash)
    }
}

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $other:ident,)* ; $($punctuator:ident $text:literal)*) => {
        /// Digraphs have the kinds of the punctuators that they stand for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $($(#[$doc])* $other,)*
            $(#[doc = concat!("`", $text, "`")] $punctuator,)*
        }

        impl TokenKind {
            /// The text of a punctuator; empty for other kinds.
            pub const fn text(self) -> &'static str {
                match self {
                    $(TokenKind::$punctuator => $text,)*
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    /// The end of the input, repeated for ever.
    End,
    Identifier,
    /// A preprocessing number: see [`crate::literal`].
    Number,
    /// A character constant, with its prefix and quotes.
    Character,
    /// A string literal, with its prefix and quotes. Adjacent ones are not joined.
    String,
    /// A whole `#pragma` or `_Pragma`: see [`crate::Preprocessor::pragma_tokens`].
    Pragma,
    /// Bytes from `#embed`, which stand for `int` constants with commas between: see
    /// [`crate::Preprocessor::embedded`]. It always comes as `Number , Embed , Number`.
    Embed,
    /// A stray character or an unterminated literal. The parser never sees one: it is reported and dropped.
    Other,
    /// Inside the preprocessor only: a comment that `-C` keeps.
    Comment,
    /// Inside the preprocessor only: a parameter in a macro's body.
    Parameter,
    /// Inside the preprocessor only: `__VA_OPT__`, with the number of tokens in its parentheses.
    VaOpt,
    /// Inside the preprocessor only: an empty operand of `##`.
    Placemarker,
    /// Inside the preprocessor only: the end of a macro's expansion, with the macro's name.
    MacroEnd,
    ;
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" ColonColon "::" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" LessLess "<<" GreaterGreater ">>" AmpAmp "&&" PipePipe "||"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" LessLessEqual "<<=" GreaterGreaterEqual ">>="
    Hash "#" HashHash "##"
}
