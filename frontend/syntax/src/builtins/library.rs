//! The C library's functions: their prototypes, for calls without a declaration and for their `__builtin_` names.

use super::table::float_suffix;
use crate::constant::{Evaluator, math};
use crate::parser::Parser;
use crate::tree::{Builtin, DeclFlags, ExprId, ExprKind, Format, GlobalId, Linkage};
use crate::types::{FloatKind, Type};
use gantry_source::{Location, Name};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Each header's functions: a word with a colon gives the signature, in the letters of `signature`, of the names
/// after it. A signature with `R` or `C` is of a family, as of `sin`, `sinf` and `sinl`.
const STANDARD: &[(&str, &str)] = &[
    (
        "stdio.h",
        "iS.: printf scanf  isS.: sprintf  iszS.: snprintf  ipS.: fprintf fscanf  iSS.: sscanf  iSa: vprintf vscanf \
         isSa: vsprintf  iszSa: vsnprintf  ipSa: vfprintf vfscanf  iSSa: vsscanf  iS: puts remove  iSS: rename \
         iSp: fputs  ii: putchar  i: getchar  iip: putc fputc ungetc  ip: getc fgetc fclose fflush feof ferror \
         pSS: fopen  pSSp: freopen  p: tmpfile  ss: tmpnam gets  ssip: fgets  zpzzp: fread  zPzzp: fwrite \
         ipli: fseek  lp: ftell  vp: rewind clearerr  vS: perror  vps: setbuf  ipsiz: setvbuf  ipp: fgetpos \
         ipP: fsetpos",
    ),
    (
        "stdlib.h",
        "pz: malloc  pzz: calloc aligned_alloc  ppz: realloc  vp: free  v: abort  vi: exit _Exit quick_exit \
         ip: atexit at_quick_exit  ii: abs  ll: labs  qq: llabs  iS: atoi system  lS: atol  qS: atoll  dS: atof \
         lS*si: strtol  LS*si: strtoul  qS*si: strtoll  QS*si: strtoull  dS*s: strtod  fS*s: strtof  eS*s: strtold \
         i: rand  vu: srand  sS: getenv  vpzzp: qsort  pPPzzp: bsearch  iSz: mblen  i*wSz: mbtowc  isw: wctomb \
         z*wSz: mbstowcs  zsWz: wcstombs",
    ),
    (
        "string.h",
        "ppPz: memcpy memmove  ppiz: memset  iPPz: memcmp  pPiz: memchr  zS: strlen  ssS: strcpy strcat \
         ssSz: strncpy strncat  iSS: strcmp strcoll  iSSz: strncmp  sSi: strchr strrchr  sSS: strstr strpbrk \
         zSS: strspn strcspn  ssS: strtok  si: strerror  zsSz: strxfrm",
    ),
    (
        "ctype.h",
        "ii: isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit \
         tolower toupper",
    ),
    (
        "math.h",
        "RR: acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 \
         log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc \
         RRR: atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder  RRRR: fma  RR*i: frexp \
         RRi: ldexp scalbn  RRl: scalbln  RR*R: modf  RRR*i: remquo  RRe: nexttoward  iR: ilogb  lR: lrint lround \
         qR: llrint llround  RS: nan",
    ),
    (
        "complex.h",
        "RC: cabs carg cimag creal  CCC: cpow \
         CC: cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cproj csin csinh csqrt ctan ctanh",
    ),
    ("inttypes.h", "jj: imaxabs  jS*si: strtoimax  JS*si: strtoumax"),
    ("time.h", "l: clock  jp: time mktime  djj: difftime  sP: asctime ctime  pP: gmtime localtime  zszSP: strftime"),
    ("signal.h", "pip: signal  ii: raise"),
    ("locale.h", "siS: setlocale  p: localeconv"),
    ("setjmp.h", "vpi: longjmp"),
    ("fenv.h", "ii: feclearexcept feraiseexcept fetestexcept fesetround  i: fegetround"),
    (
        "wchar.h",
        "zW: wcslen  *w*wW: wcscpy wcscat  *w*wWz: wcsncpy wcsncat wmemcpy wmemmove  *w*wwz: wmemset  iWW: wcscmp \
         iWWz: wcsncmp wmemcmp  *wWw: wcschr wcsrchr  *wWwz: wmemchr  *wWW: wcsstr  iW.: wprintf  ipW.: fwprintf",
    ),
    (
        "wctype.h",
        "in: iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower iswprint iswpunct iswspace iswupper \
         iswxdigit  nn: towlower towupper",
    ),
];

/// Those whose names the strict standards leave to the program.
const EXTENDED: &[(&str, &str)] = &[
    ("alloca.h", "pz: alloca"),
    ("string.h", "ppPz: mempcpy  ppPiz: memccpy  ssS: stpcpy  ssSz: stpncpy  sS: strdup  sSz: strndup  zSz: strnlen"),
    (
        "strings.h",
        "vpz: bzero  vPpz: bcopy  iPPz: bcmp  sSi: index rindex  iSS: strcasecmp  iSSz: strncasecmp  ii: ffs  il: ffsl \
         iq: ffsll",
    ),
    ("ctype.h", "ii: isascii toascii"),
    ("stdlib.h", "i*pzz: posix_memalign"),
    ("unistd.h", "vi: _exit  i: fork"),
    ("math.h", "RR: exp10 j0 j1 y0 y1 roundeven significand  RiR: jn yn  RRR: drem scalb  vR*R*R: sincos"),
    ("stdio.h", "iSp: fputs_unlocked  iip: fputc_unlocked putc_unlocked  ii: putchar_unlocked  zPzzp: fwrite_unlocked"),
    (
        "",
        "ppPzz: __memcpy_chk __memmove_chk __mempcpy_chk  ppizz: __memset_chk  ssSz: __strcpy_chk __stpcpy_chk \
         __strcat_chk  ssSzz: __strncpy_chk __stpncpy_chk __strncat_chk  isizS.: __sprintf_chk \
         iszizS.: __snprintf_chk  isizSa: __vsprintf_chk  iszizSa: __vsnprintf_chk  iiS.: __printf_chk \
         ipiS.: __fprintf_chk  iiSa: __vprintf_chk  ipiSa: __vfprintf_chk  RRi: powi  vpp: __clear_cache",
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Function {
    header: &'static str,
    signature: &'static str,
    is_standard: bool,
    real: FloatKind,
}

fn functions() -> &'static FxHashMap<&'static str, Function> {
    static FUNCTIONS: OnceLock<FxHashMap<&str, Function>> = OnceLock::new();
    FUNCTIONS.get_or_init(|| {
        let mut functions = FxHashMap::with_capacity_and_hasher(400, Default::default());
        for (&(header, words), is_standard) in
            STANDARD.iter().map(|it| (it, true)).chain(EXTENDED.iter().map(|it| (it, false)))
        {
            let mut signature = "";
            for word in words.split_ascii_whitespace() {
                match word.strip_suffix(':') {
                    Some(letters) => signature = letters,
                    None => drop(
                        functions.insert(word, Function { header, signature, is_standard, real: FloatKind::Double }),
                    ),
                }
            }
        }
        functions
    })
}

pub(super) fn find(name: &str) -> Option<Function> {
    functions().get(name).copied().or_else(|| {
        let suffix =
            ["f", "l", "f32", "f64", "f128", "f32x", "f64x"].into_iter().find(|suffix| name.ends_with(suffix))?;
        let family =
            functions().get(&name[..name.len() - suffix.len()]).filter(|it| it.signature.contains(['R', 'C']))?;
        Some(Function { real: float_suffix(suffix)?, ..*family })
    })
}

/// The header that declares a well-known name.
pub(crate) fn header_of(name: &str) -> Option<&'static str> {
    let is_sized_integer = name
        .trim_start_matches('u')
        .strip_prefix("int")
        .is_some_and(|rest| matches!(rest, "8_t" | "16_t" | "32_t" | "64_t" | "ptr_t" | "max_t"));
    match name {
        "NULL" | "size_t" | "ptrdiff_t" | "wchar_t" | "offsetof" => Some("stddef.h"),
        "bool" | "true" | "false" => Some("stdbool.h"),
        "FILE" | "EOF" | "stdin" | "stdout" | "stderr" => Some("stdio.h"),
        "va_list" | "va_start" | "va_arg" | "va_end" => Some("stdarg.h"),
        "EXIT_SUCCESS" | "EXIT_FAILURE" | "RAND_MAX" => Some("stdlib.h"),
        "INT_MAX" | "INT_MIN" | "UINT_MAX" | "LONG_MAX" | "CHAR_BIT" => Some("limits.h"),
        "errno" => Some("errno.h"),
        "assert" => Some("assert.h"),
        _ if is_sized_integer => Some("stdint.h"),
        _ => find(name).map(|function| function.header).filter(|header| !header.is_empty()),
    }
}

impl Parser<'_, '_> {
    /// The library function that a plain name means under the options.
    fn library_function(&self, name: Name) -> Option<Function> {
        let (text, options) = (self.text(name), self.options);
        if options.freestanding || options.no_builtin || options.no_builtins.iter().any(|banned| banned == text) {
            return None;
        }
        if self.pragmas.microsoft.must_call(name) {
            return None;
        }
        find(text).filter(|function| (function.is_standard || options.standard.gnu) && text != "powi")
    }

    fn prototype_of(&mut self, function: Function) -> Type {
        self.decode_signature(function.signature, Type::of_float(function.real))
    }

    pub(super) fn library_prototype(&mut self, name: Name) -> Option<Type> {
        self.library_function(name).map(|function| self.prototype_of(function))
    }

    /// The global that `__builtin_f` stands for, which is apart from any `f` that the program declares.
    pub(super) fn library_builtin(&mut self, name: Name, location: Location) -> Option<GlobalId> {
        let plain = self.text(name).strip_prefix("__builtin_")?;
        let function = find(plain)?;
        let symbol = match (plain.starts_with("powi"), self.types().format_of(function.real)) {
            (true, format) => format!("__powi{}f2", ["h", "s", "d", "x", "t"][format as usize]),
            (false, _) => plain.to_owned(),
        };
        Some(self.scopes.linked(name).unwrap_or_else(|| {
            let (symbol, ty) = (self.intern(&symbol), self.prototype_of(function));
            let id = self.new_global(Some(symbol), ty, Linkage::External, location);
            self.unit[id].flags |= DeclFlags::REFERENCED;
            self.mark_library_function(id, symbol, function);
            self.scopes.link(name, id);
            id
        }))
    }

    /// A function that the compiler's own code calls, whatever the program declares.
    pub(crate) fn runtime_function(&mut self, symbol: &str, signature: &str, location: Location) -> GlobalId {
        let key = self.intern(&format!("gantry.{symbol}"));
        self.scopes.linked(key).unwrap_or_else(|| {
            let (symbol, ty) = (self.intern(symbol), self.decode_signature(signature, Type::DOUBLE));
            let id = self.new_global(Some(symbol), ty, Linkage::External, location);
            self.scopes.link(key, id);
            id
        })
    }

    /// Adds what is known of a function by its name, when it is first used.
    pub(crate) fn recognize_library_function(&mut self, id: GlobalId) {
        let global = &self.unit[id];
        let Some(name) =
            global.name.filter(|_| global.linkage == Linkage::External && self.types().is_function(global.ty))
        else {
            return;
        };
        let stem = self.text(name).trim_start_matches('_');
        if matches!(
            stem,
            "setjmp"
                | "setjmpex"
                | "setjmp3"
                | "sigsetjmp"
                | "intrinsic_setjmp"
                | "intrinsic_setjmpex"
                | "savectx"
                | "vfork"
                | "getcontext"
        ) {
            self.unit[id].flags |= DeclFlags::RETURNS_TWICE;
        }
        let Some(function) = self.library_function(name) else { return };
        let standard = self.prototype_of(function);
        let declared = self.unit[id].ty;
        if self.is_passed_alike(declared, standard) {
            self.mark_library_function(id, name, function);
        } else if function.is_standard
            && self.is_checked_library_function(name)
            && !self.unit[id].is_defined()
            && self.types().signature(declared).is_some_and(|it| it.has_prototype)
        {
            let (at, name, standard) = (self.unit[id].location, self.quote(name), self.show(standard));
            warning!(self, BUILTIN_DECLARATION_MISMATCH, at, "the library function {name} has the type {standard}");
        }
    }

    /// Whether calls of the two function types are made in the same way.
    fn is_passed_alike(&self, a: Type, b: Type) -> bool {
        let types = self.types();
        let (Some(a), Some(b)) = (types.signature(a), types.signature(b)) else { return false };
        let class = |ty| (types.size(ty), types.is_integer(ty), types.is_pointer(ty), types.float_format(ty));
        let has_same_parameters = a.is_variadic == b.is_variadic
            && a.parameters.iter().map(|&ty| class(ty)).eq(b.parameters.iter().map(|&ty| class(ty)));
        a.abi == b.abi && class(a.result) == class(b.result) && (has_same_parameters || !a.has_prototype)
    }

    fn mark_library_function(&mut self, id: GlobalId, name: Name, function: Function) {
        let text = self.text(name);
        let never_returns = matches!(text, "abort" | "exit" | "_Exit" | "_exit" | "quick_exit" | "longjmp");
        let is_scan = text.ends_with("scanf");
        let has_format = (is_scan || text.contains("printf")) && !function.signature.contains('W');
        let is_microsoft = self.target.microsoft_extensions;
        let global = &mut self.unit[id];
        global.flags |= if never_returns { DeclFlags::LIBRARY | DeclFlags::NO_RETURN } else { DeclFlags::LIBRARY };
        if has_format {
            // The format is the last parameter before the `...` or the `va_list`.
            let string = function.signature.len() as u32 - 3;
            let first_argument = function.signature.ends_with('.').then_some(string + 1);
            let format = Format { is_scan, is_microsoft, string, first_argument };
            global.attributes.get_or_insert_default().format.get_or_insert(format);
        }
    }

    /// What stands for a call that GCC never makes, even without optimization.
    pub(crate) fn fold_library_call(&mut self, id: GlobalId, arguments: &[ExprId], at: Location) -> Option<ExprId> {
        let name = self.unit[id].name?;
        let first = *arguments.first()?;
        let (types, ty) = (self.types(), self.type_of(first));
        let (size_type, same_types) =
            (types.size_type, arguments.iter().all(|&it| types.plain(self.type_of(it)) == types.plain(ty)));
        Some(match (self.text(name), arguments) {
            ("strlen", [_]) => self.constant(self.unit.literal_text(first)?.len() as u128, size_type, at),
            ("strcmp", &[_, second]) => {
                let ordering = self.unit.literal_text(first)?.cmp(self.unit.literal_text(second)?);
                self.constant(ordering as i128 as u128, Type::INT, at)
            }
            ("abs" | "labs" | "llabs" | "imaxabs", [_]) if types.is_signed(ty) => {
                self.constant((self.unit.constant(first)? as i128).unsigned_abs(), ty, at)
            }
            ("alloca", [_]) if types.is_integer(ty) => {
                let size = self.convert(first, size_type);
                self.alloca(size, 0, at)
            }
            ("fabs" | "fabsf" | "fabsl", [_]) if types.is_float(ty) => {
                self.float_operation(Builtin::FloatAbs, arguments, at)
            }
            ("copysign" | "copysignf" | "copysignl", [_, _]) if types.is_float(ty) && same_types => {
                self.float_operation(Builtin::CopySign, arguments, at)
            }
            ("conj" | "conjf" | "conjl", [_]) if types.is_complex(ty) => self.node(ExprKind::Complement(first), ty, at),
            (text @ ("creal" | "crealf" | "creall" | "cimag" | "cimagf" | "cimagl"), [_]) if types.is_complex(ty) => {
                let part = self.complex_part(first, text.starts_with("cimag"), at);
                self.value(part)
            }
            // Elsewhere the optimizer may do this, with the rounding mode in mind.
            _ if self.surroundings.is_static_initializer() => {
                let bits = self.evaluate_math(self.text(name), arguments)?;
                self.constant(bits, ty, at)
            }
            _ => return None,
        })
    }

    fn evaluate_math(&self, name: &str, arguments: &[ExprId]) -> Option<u128> {
        let (types, ty) = (self.types(), self.type_of(arguments[0]));
        let format = types
            .float_format(ty)
            .filter(|_| find(name).is_some_and(|it| types.plain(ty) == Type::of_float(it.real)))?;
        let stem = if types.plain(ty) == Type::DOUBLE { name } else { name.strip_suffix(['f', 'l'])? };
        let evaluator = Evaluator::new(&self.unit, true);
        let values: Vec<u128> = arguments.iter().map(|&argument| evaluator.bits(argument)).collect::<Option<_>>()?;
        match (stem, arguments) {
            ("ldexp" | "scalbn", &[_, exponent]) if types.is_integer(self.type_of(exponent)) => {
                math::scale(format, values[0], values[1] as i32)
            }
            _ if arguments.iter().any(|&argument| types.plain(self.type_of(argument)) != types.plain(ty)) => None,
            _ => math::evaluate(stem, format, &values),
        }
    }
}
