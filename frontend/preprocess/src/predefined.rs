//! The predefined macros, as the text of their definitions: those of GCC 12.2 that are true of Gantry.

use crate::float_formats::{DOUBLE, FloatFormat, HALF, QUAD, SINGLE, X87};
use crate::{Edition, Language, Options, Predefined};
use gantry_targets::{DataModel, IntegerType, LongDouble, Relocation, Target};
use std::fmt::{Display, Write};

const GCC_VERSION: [u32; 3] = [12, 2, 0];

/// The macros that are the same on every target and under every option.
const CONSTANTS: &str = "\
__ATOMIC_RELAXED=0 __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5 \
__CHAR_BIT__=8 __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 \
__BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__ __FLOAT_WORD_ORDER__=__ORDER_LITTLE_ENDIAN__ \
__FLT_RADIX__=2 __FLT_EVAL_METHOD__=0 __FLT_EVAL_METHOD_TS_18661_3__=0 \
__SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __SIZEOF_INT128__=16 __BITINT_MAXWIDTH__=128 \
__GCC_ATOMIC_TEST_AND_SET_TRUEVAL __GCC_HAVE_SYNC_COMPARE_AND_SWAP_1 __GCC_HAVE_SYNC_COMPARE_AND_SWAP_2 \
__GCC_HAVE_SYNC_COMPARE_AND_SWAP_4 __GCC_HAVE_SYNC_COMPARE_AND_SWAP_8 __GXX_ABI_VERSION=1017 \
__REGISTER_PREFIX__= __USER_LABEL_PREFIX__= __PRAGMA_REDEFINE_EXTNAME __gantry__";

const FAST_MATH: &str = "__FAST_MATH__ __ASSOCIATIVE_MATH__ __RECIPROCAL_MATH__ __NO_SIGNED_ZEROS__";

pub fn text(target: &Target, options: &Options) -> String {
    let mut macros = Definitions(String::with_capacity(20_000));
    macros.standard(options);
    if options.predefined.only_standard {
        return macros.0;
    }
    macros.all(CONSTANTS.split(' '));
    macros.all(options.predefined.cpu_features.macros().iter().map(String::as_str));
    macros.all(target.processor.macros.iter().chain(&target.macros).map(String::as_str));
    if options.standard.gnu {
        macros.all(target.gnu_macros.iter().map(String::as_str));
    }
    macros.dialect(target, options);
    macros.code_generation(target, &options.predefined);
    macros.integers(&data_model(target, options));
    macros.floats(&target.data_model);
    macros.0
}

/// The directive for `NAME` or `NAME=text`, as `-D` spells a macro.
pub fn define_directive(option: &str) -> String {
    let (name, body) = option.split_once('=').unwrap_or((option, "1"));
    ["#define ", name, " ", body, "\n"].concat()
}

/// The target's types, as the options change them.
pub fn data_model(target: &Target, options: &Options) -> DataModel {
    let (model, options) = (target.data_model, &options.predefined);
    let wchar_type = if options.short_wchar { IntegerType::UnsignedShort } else { model.wchar_type };
    DataModel { char_is_signed: options.char_is_signed.unwrap_or(model.char_is_signed), wchar_type, ..model }
}

struct Definitions(String);

impl Definitions {
    /// Defines the macro whose name is these parts.
    fn set(&mut self, name: &[&str], value: impl Display) {
        self.0 += "#define ";
        name.iter().for_each(|part| self.0 += part);
        writeln!(self.0, " {value}").expect("writing to memory cannot fail");
    }

    fn flag(&mut self, name: &str, is_defined: bool) {
        if is_defined {
            self.set(&[name], 1);
        }
    }

    fn all<'a>(&mut self, options: impl Iterator<Item = &'a str>) {
        self.0.extend(options.map(define_directive));
    }

    fn standard(&mut self, options: &Options) {
        self.flag("__STDC__", true);
        self.set(&["__STDC_HOSTED__"], u8::from(!options.predefined.freestanding));
        if options.language == Language::Assembly {
            return self.flag("__ASSEMBLER__", true);
        }
        if let Some(version) = options.standard.version() {
            self.set(&["__STDC_VERSION__"], version);
        }
        if options.standard.edition >= if options.standard.gnu { Edition::C99 } else { Edition::C11 } {
            self.all(["__STDC_UTF_16__", "__STDC_UTF_32__"].into_iter());
        }
        self.all(["__STDC_EMBED_NOT_FOUND__=0", "__STDC_EMBED_FOUND__=1", "__STDC_EMBED_EMPTY__=2"].into_iter());
    }

    fn dialect(&mut self, target: &Target, options: &Options) {
        let narrow = options.predefined.execution_charset.name();
        self.set(&["__GNUC_EXECUTION_CHARSET_NAME"], format_args!("\"{narrow}\""));
        let [major, minor, patch] = options.predefined.gnuc_version.unwrap_or(GCC_VERSION);
        if [major, minor, patch] != [0; 3] {
            self.set(&["__GNUC__"], major);
            self.set(&["__GNUC_MINOR__"], minor);
            self.set(&["__GNUC_PATCHLEVEL__"], patch);
        }
        self.set(&["__VERSION__"], format_args!("\"{major}.{minor}.{patch} (Gantry {})\"", env!("CARGO_PKG_VERSION")));
        let gnu89_inline = options.predefined.gnu89_inline || options.standard.edition < Edition::C99;
        self.flag(if gnu89_inline { "__GNUC_GNU_INLINE__" } else { "__GNUC_STDC_INLINE__" }, true);
        self.flag("__STRICT_ANSI__", !options.standard.gnu);
        self.flag("__CHAR_UNSIGNED__", !data_model(target, options).char_is_signed);
        self.flag("_REENTRANT", options.predefined.pthread);
        if options.predefined.openmp {
            self.set(&["_OPENMP"], 201511);
        }
    }

    fn code_generation(&mut self, target: &Target, options: &Predefined) {
        self.flag("__OPTIMIZE__", options.optimize || options.optimize_size);
        self.flag("__OPTIMIZE_SIZE__", options.optimize_size);
        self.flag("__NO_INLINE__", options.no_inline || !(options.optimize || options.optimize_size));
        self.all(FAST_MATH.split(' ').filter(|_| options.fast_math));
        self.flag("__NO_TRAPPING_MATH__", options.no_trapping_math);
        self.flag("__NO_MATH_ERRNO__", options.no_math_errno);
        self.flag("__ROUNDING_MATH__", options.rounding_math);
        self.flag("__SUPPORT_SNAN__", options.signaling_nans);
        self.set(&["__FINITE_MATH_ONLY__"], u8::from(options.fast_math));
        for name in ["__GCC_IEC_559", "__GCC_IEC_559_COMPLEX"] {
            self.set(&[name], if options.fast_math { 0 } else { 2 });
        }
        let position_independence: &[&str] = match options.relocation.unwrap_or(target.default_relocation) {
            Relocation::Static => &[],
            Relocation::Pic => &["__PIC__", "__pic__"],
            Relocation::Pie => &["__PIC__", "__pic__", "__PIE__", "__pie__"],
        };
        position_independence.iter().for_each(|name| self.set(&[name], 2));
        if !position_independence.is_empty() {
            self.all(target.processor.pic_macros.iter().map(String::as_str));
        }
        self.flag("__EXCEPTIONS", options.exceptions);
        self.flag("__ARM_FEATURE_BTI_DEFAULT", options.marks_branch_targets);
        if options.return_signing != 0 {
            self.set(&["__ARM_FEATURE_PAC_DEFAULT"], options.return_signing);
        }
        if options.control_protection != 0 {
            self.set(&["__CET__"], options.control_protection);
        }
        match options.stack_protector.as_deref() {
            Some("-all") => self.set(&["__SSP_ALL__"], 2),
            Some("-strong") => self.set(&["__SSP_STRONG__"], 3),
            Some("-explicit") => self.set(&["__SSP_EXPLICIT__"], 4),
            protector => self.flag("__SSP__", protector.is_some()),
        }
        for kind in ["BOOL", "CHAR", "CHAR16_T", "CHAR32_T", "WCHAR_T", "SHORT", "INT", "LONG", "LLONG", "POINTER"] {
            self.set(&["__GCC_ATOMIC_", kind, "_LOCK_FREE"], 2);
        }
    }

    fn integers(&mut self, model: &DataModel) {
        let of = |kind| Integer::of(kind, model);
        let (short, int, int64) = (of(IntegerType::Short), of(IntegerType::Int), of(model.int64_type));
        let (long, long_long) = (of(IntegerType::Long), of(IntegerType::LongLong));
        for (name, integer) in
            [("SCHAR", CHAR), ("SHRT", short), ("INT", int), ("LONG", long), ("LONG_LONG", long_long)]
        {
            self.maximum(&["__", name, "_MAX__"], integer);
            self.set(&["__", name, "_WIDTH__"], integer.bytes * 8);
        }
        let (size, ptrdiff, wchar, wint) =
            (of(model.size_type), of(model.ptrdiff_type), of(model.wchar_type), of(model.wint_type));
        let sizes = [("SHORT", short), ("INT", int), ("LONG", long), ("LONG_LONG", long_long), ("POINTER", size)];
        for (name, integer) in
            sizes.into_iter().chain([("SIZE_T", size), ("PTRDIFF_T", ptrdiff), ("WCHAR_T", wchar), ("WINT_T", wint)])
        {
            self.set(&["__SIZEOF_", name, "__"], integer.bytes);
        }
        self.typedef("SIZE", "", size, true);
        self.typedef("PTRDIFF", "", ptrdiff, true);
        for (name, integer) in [("WCHAR", wchar), ("WINT", wint), ("SIG_ATOMIC", int)] {
            self.typedef(name, "", integer, true);
            let minimum =
                if integer.is_signed { format!("(-__{name}_MAX__ - 1)") } else { format!("0{}", integer.suffix()) };
            self.set(&["__", name, "_MIN__"], minimum);
        }
        self.set(&["__CHAR16_TYPE__"], short.unsigned().name());
        self.set(&["__CHAR32_TYPE__"], int.unsigned().name());
        self.set(&["__GNUC_WIDE_EXECUTION_CHARSET_NAME"], format_args!("\"UTF-{}LE\"", wchar.bytes * 8));
        self.set(&["__BIGGEST_ALIGNMENT__"], model.biggest_alignment);
        let (fast16, fast32) = (of(model.int_fast16_type), of(model.int_fast32_type));
        for (bits, exact, fast) in [("8", CHAR, CHAR), ("16", short, fast16), ("32", int, fast32), ("64", int64, int64)]
        {
            self.typedef_pair("", bits, exact);
            self.typedef_pair("_LEAST", bits, exact);
            self.typedef_pair("_FAST", bits, fast);
        }
        self.typedef_pair("MAX", "", int64);
        self.typedef_pair("PTR", "", ptrdiff);
    }

    /// The signed and unsigned types of one of `<stdint.h>`'s families.
    fn typedef_pair(&mut self, family: &str, bits: &str, signed: Integer) {
        for (prefix, integer) in [("INT", signed), ("UINT", signed.unsigned())] {
            self.typedef(&[prefix, family].concat(), bits, integer, integer.is_signed && !family.is_empty());
            if matches!(family, "" | "MAX") {
                let paste = if integer.suffix().is_empty() { "" } else { " ## " };
                self.set(&["__", prefix, family, bits, "_C(c)"], format_args!("c{paste}{}", integer.suffix()));
            }
        }
    }

    fn typedef(&mut self, name: &str, bits: &str, integer: Integer, has_width: bool) {
        self.set(&["__", name, bits, "_TYPE__"], integer.name());
        self.maximum(&["__", name, bits, "_MAX__"], integer);
        if has_width {
            self.set(&["__", name, bits, "_WIDTH__"], integer.bytes * 8);
        }
    }

    fn maximum(&mut self, name: &[&str], integer: Integer) {
        let value = u64::MAX >> (64 - 8 * integer.bytes + usize::from(integer.is_signed));
        self.set(name, format_args!("{value:#x}{}", integer.suffix()));
    }

    fn floats(&mut self, model: &DataModel) {
        let (long_double, bytes, extended) = match model.long_double {
            LongDouble::Double => (&DOUBLE, 8, &X87),
            LongDouble::X87 => (&X87, 16, &X87),
            LongDouble::Quad => (&QUAD, 16, &QUAD),
        };
        self.set(&["__SIZEOF_LONG_DOUBLE__"], bytes);
        self.set(&["__DECIMAL_DIG__"], long_double.decimal_digits);
        self.float("FLT", &SINGLE, "", "F");
        self.float("DBL", &DOUBLE, "((double)", "L)");
        self.float("LDBL", long_double, "", "L");
        self.float("FLT16", &HALF, "", "F16");
        self.float("FLT32", &SINGLE, "", "F32");
        self.float("FLT64", &DOUBLE, "", "F64");
        self.float("FLT128", &QUAD, "", "F128");
        self.float("FLT32X", &DOUBLE, "", "F32x");
        self.float("FLT64X", extended, "", "F64x");
    }

    fn float(&mut self, name: &str, format: &FloatFormat, before: &str, after: &str) {
        let mut set = |property, value: &dyn Display| self.set(&["__", name, "_", property, "__"], value);
        set("MANT_DIG", &format.precision);
        set("DIG", &format.digits);
        set("DECIMAL_DIG", &format.decimal_digits);
        set("MAX_EXP", &format.max_exponent);
        set("MIN_EXP", &format_args!("({})", 3 - format.max_exponent));
        set("MAX_10_EXP", &format.decimal_exponents.1);
        set("MIN_10_EXP", &format_args!("({})", format.decimal_exponents.0));
        let FloatFormat { max, min, epsilon, true_min, .. } = format;
        for (property, value) in
            [("MAX", max), ("NORM_MAX", max), ("MIN", min), ("EPSILON", epsilon), ("DENORM_MIN", true_min)]
        {
            set(property, &format_args!("{before}{value}{after}"));
        }
        ["HAS_DENORM", "HAS_INFINITY", "HAS_QUIET_NAN"].into_iter().for_each(|property| set(property, &1));
        set("IS_IEC_60559", &2);
    }
}

#[derive(Clone, Copy)]
pub struct Integer {
    pub bytes: usize,
    pub is_signed: bool,
    /// From zero for `char` to four for `long long`.
    rank: usize,
}

const CHAR: Integer = Integer { bytes: 1, is_signed: true, rank: 0 };

impl Integer {
    pub fn of(kind: IntegerType, model: &DataModel) -> Integer {
        use IntegerType::*;
        let (bytes, rank) = match kind {
            Short | UnsignedShort => (2, 1),
            Int | UnsignedInt => (4, 2),
            Long | UnsignedLong => (model.long_bytes.into(), 3),
            LongLong | UnsignedLongLong => (8, 4),
        };
        Integer { bytes, is_signed: matches!(kind, Short | Int | Long | LongLong), rank }
    }

    fn unsigned(self) -> Integer {
        Integer { is_signed: false, ..self }
    }

    fn name(self) -> &'static str {
        let signed = ["signed char", "short int", "int", "long int", "long long int"];
        let unsigned =
            ["unsigned char", "short unsigned int", "unsigned int", "long unsigned int", "long long unsigned int"];
        (if self.is_signed { signed } else { unsigned })[self.rank]
    }

    /// The suffix of a constant of the promoted type.
    fn suffix(self) -> &'static str {
        (if self.is_signed { ["", "", "", "L", "LL"] } else { ["", "", "U", "UL", "ULL"] })[self.rank]
    }
}
