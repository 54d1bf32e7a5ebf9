//! Keywords, and the modes in which each is one.

use crate::LanguageOptions;
use crate::types::{FloatKind, Qualifiers};
use gantry_preprocess::{Edition, Preprocessor, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// The token is not a keyword.
    None,

    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Int64,
    Int128,
    BitInt,
    Float(FloatKind),
    /// `__float80`
    Extended,
    Signed,
    Unsigned,
    Complex,
    Struct,
    Union,
    Enum,
    Typeof,
    TypeofUnqual,
    AutoType,
    Qualifier(Qualifiers),
    Alignas,
    Attribute,
    Declspec,
    /// A Microsoft keyword that means nothing on a 64-bit target, such as `__stdcall`.
    Ignored,

    Typedef,
    Extern,
    Static,
    Auto,
    Register,
    ThreadLocal,
    Constexpr,
    Inline,
    ForceInline,
    Noreturn,

    StaticAssert,
    Extension,
    Label,
    Asm,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    Try,
    Except,
    Finally,
    Leave,

    Sizeof,
    Alignof,
    Generic,
    Real,
    Imag,
    True,
    False,
    Nullptr,
    FunctionName,
}

impl Keyword {
    #[inline]
    pub fn of(token: Token) -> Keyword {
        KEYWORDS[usize::from(token.keyword)].1
    }

    /// Whether it can start a type name.
    #[inline]
    pub fn starts_type(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Void | Bool
                | Char
                | Short
                | Int
                | Long
                | Int64
                | Int128
                | BitInt
                | Float(_)
                | Extended
                | Signed
                | Unsigned
                | Complex
                | Struct
                | Union
                | Enum
                | Typeof
                | TypeofUnqual
                | AutoType
                | Qualifier(_)
                | Alignas
                | Attribute
                | Declspec
                | Ignored
        )
    }

    /// Whether it is a storage class or a function specifier.
    #[inline]
    pub fn is_storage(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Typedef | Extern | Static | Auto | Register | ThreadLocal | Constexpr | Inline | ForceInline | Noreturn
        )
    }
}

#[derive(Clone, Copy)]
enum Mode {
    Never,
    Always,
    Since(Edition),
    Gnu,
    GnuOrSince(Edition),
    Microsoft,
}

const KEYWORDS: &[(&str, Keyword, Mode)] = {
    use Edition::{C23, C99};
    use Keyword::*;
    use Mode::*;
    &[
        ("", None, Never),
        ("void", Void, Always),
        ("_Bool", Bool, Always),
        ("bool", Bool, Since(C23)),
        ("char", Char, Always),
        ("short", Short, Always),
        ("int", Int, Always),
        ("long", Long, Always),
        ("__int8", Char, Microsoft),
        ("__int16", Short, Microsoft),
        ("__int32", Int, Microsoft),
        ("__int64", Int64, Microsoft),
        ("__int128", Int128, Always),
        ("__int128__", Int128, Always),
        ("_BitInt", BitInt, Always),
        ("float", Float(FloatKind::Float), Always),
        ("double", Float(FloatKind::Double), Always),
        ("_Float16", Float(FloatKind::Float16), Always),
        ("_Float32", Float(FloatKind::Float32), Always),
        ("_Float64", Float(FloatKind::Float64), Always),
        ("_Float128", Float(FloatKind::Float128), Always),
        ("_Float32x", Float(FloatKind::Float32x), Always),
        ("_Float64x", Float(FloatKind::Float64x), Always),
        ("__float128", Float(FloatKind::Float128), Always),
        ("__float80", Extended, Always),
        ("signed", Signed, Always),
        ("__signed", Signed, Always),
        ("__signed__", Signed, Always),
        ("unsigned", Unsigned, Always),
        ("_Complex", Complex, Always),
        ("__complex", Complex, Always),
        ("__complex__", Complex, Always),
        ("struct", Struct, Always),
        ("union", Union, Always),
        ("enum", Enum, Always),
        ("typeof", Typeof, GnuOrSince(C23)),
        ("__typeof", Typeof, Always),
        ("__typeof__", Typeof, Always),
        ("typeof_unqual", TypeofUnqual, Since(C23)),
        ("__typeof_unqual", TypeofUnqual, Always),
        ("__typeof_unqual__", TypeofUnqual, Always),
        ("__auto_type", AutoType, Always),
        ("const", Qualifier(Qualifiers::CONST), Always),
        ("__const", Qualifier(Qualifiers::CONST), Always),
        ("__const__", Qualifier(Qualifiers::CONST), Always),
        ("volatile", Qualifier(Qualifiers::VOLATILE), Always),
        ("__volatile", Qualifier(Qualifiers::VOLATILE), Always),
        ("__volatile__", Qualifier(Qualifiers::VOLATILE), Always),
        ("restrict", Qualifier(Qualifiers::RESTRICT), Since(C99)),
        ("__restrict", Qualifier(Qualifiers::RESTRICT), Always),
        ("__restrict__", Qualifier(Qualifiers::RESTRICT), Always),
        ("_Atomic", Qualifier(Qualifiers::ATOMIC), Always),
        ("_Alignas", Alignas, Always),
        ("alignas", Alignas, Since(C23)),
        ("__attribute", Attribute, Always),
        ("__attribute__", Attribute, Always),
        ("__declspec", Declspec, Microsoft),
        ("__cdecl", Ignored, Microsoft),
        ("__stdcall", Ignored, Microsoft),
        ("__fastcall", Ignored, Microsoft),
        ("__thiscall", Ignored, Microsoft),
        ("__unaligned", Ignored, Microsoft),
        ("__ptr64", Ignored, Microsoft),
        ("__w64", Ignored, Microsoft),
        ("typedef", Typedef, Always),
        ("extern", Extern, Always),
        ("static", Static, Always),
        ("auto", Auto, Always),
        ("register", Register, Always),
        ("_Thread_local", ThreadLocal, Always),
        ("__thread", ThreadLocal, Always),
        ("thread_local", ThreadLocal, Since(C23)),
        ("constexpr", Constexpr, Since(C23)),
        ("inline", Inline, GnuOrSince(C99)),
        ("__inline", Inline, Always),
        ("__inline__", Inline, Always),
        ("__forceinline", ForceInline, Microsoft),
        ("__try", Try, Microsoft),
        ("__except", Except, Microsoft),
        ("__finally", Finally, Microsoft),
        ("__leave", Leave, Microsoft),
        ("_Noreturn", Noreturn, Always),
        ("_Static_assert", StaticAssert, Always),
        ("static_assert", StaticAssert, Since(C23)),
        ("__extension__", Extension, Always),
        ("__label__", Label, Always),
        ("asm", Asm, Gnu),
        ("__asm", Asm, Always),
        ("__asm__", Asm, Always),
        ("if", If, Always),
        ("else", Else, Always),
        ("switch", Switch, Always),
        ("case", Case, Always),
        ("default", Default, Always),
        ("while", While, Always),
        ("do", Do, Always),
        ("for", For, Always),
        ("goto", Goto, Always),
        ("continue", Continue, Always),
        ("break", Break, Always),
        ("return", Return, Always),
        ("sizeof", Sizeof, Always),
        ("_Alignof", Alignof, Always),
        ("alignof", Alignof, Since(C23)),
        ("__alignof", Alignof, Always),
        ("__alignof__", Alignof, Always),
        ("_Generic", Generic, Always),
        ("__real", Real, Always),
        ("__real__", Real, Always),
        ("__imag", Imag, Always),
        ("__imag__", Imag, Always),
        ("true", True, Since(C23)),
        ("false", False, Since(C23)),
        ("nullptr", Nullptr, Since(C23)),
        ("__func__", FunctionName, Always),
        ("__FUNCTION__", FunctionName, Always),
        ("__PRETTY_FUNCTION__", FunctionName, Always),
    ]
};

pub fn register_keywords(preprocessor: &mut Preprocessor, options: &LanguageOptions, microsoft: bool) {
    let gnu = options.standard.gnu && !options.no_asm;
    for (code, &(text, _, mode)) in KEYWORDS.iter().enumerate() {
        let is_keyword = match mode {
            Mode::Never => false,
            Mode::Always => true,
            Mode::Since(edition) => options.standard.edition >= edition,
            Mode::Gnu => gnu,
            Mode::GnuOrSince(edition) => gnu || options.standard.edition >= edition,
            Mode::Microsoft => microsoft,
        };
        if is_keyword {
            preprocessor.set_keyword(text, code as u16);
        }
    }
}

/// The keywords that a misspelt name may have been meant as. Too many names are near `for` to suggest that.
pub fn spellings<'a>() -> impl Iterator<Item = &'a str> {
    let is_common = |mode| matches!(mode, Mode::Always | Mode::GnuOrSince(_));
    KEYWORDS.iter().filter(move |entry| is_common(entry.2) && entry.1 != Keyword::For).map(|entry| entry.0)
}
