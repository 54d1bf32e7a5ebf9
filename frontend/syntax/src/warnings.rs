//! The parser's warnings, with GCC's names and groups.

use gantry_source::Warning;

pub const PLAIN: Warning = Warning::PLAIN;
pub const REQUIRED: Warning = Warning::REQUIRED;
pub const PEDANTIC: Warning = Warning::PEDANTIC;

pub const IMPLICIT_FUNCTION: Warning = Warning::on("implicit-function-declaration", &["implicit", "pedantic"]);
pub const IMPLICIT_FUNCTION_C89: Warning = Warning::off("implicit-function-declaration", &["implicit", "all"]);
pub const IMPLICIT_INT: Warning = Warning::on("implicit-int", &["implicit", "pedantic"]);
pub const IMPLICIT_INT_C89: Warning = Warning::off("implicit-int", &["implicit", "all"]);

pub const ATTRIBUTES: Warning = Warning::on("attributes", &[]);
pub const BUILTIN_DECLARATION_MISMATCH: Warning = Warning::on("builtin-declaration-mismatch", &[]);
pub const DEPRECATED: Warning = Warning::on("deprecated-declarations", &[]);
pub const DISCARDED_QUALIFIERS: Warning = Warning::on("discarded-qualifiers", &["pedantic"]);
pub const DISTINCT_POINTER_TYPES: Warning = Warning::on("compare-distinct-pointer-types", &["pedantic"]);
pub const DIVISION_BY_ZERO: Warning = Warning::on("div-by-zero", &[]);
pub const INCOMPATIBLE_POINTER_TYPES: Warning = Warning::on("incompatible-pointer-types", &["pedantic"]);
pub const INT_CONVERSION: Warning = Warning::on("int-conversion", &["pedantic"]);
pub const INT_TO_POINTER_CAST: Warning = Warning::on("int-to-pointer-cast", &[]);
pub const MISPLACED_ATTRIBUTE: Warning = Warning::on("attributes", &["pedantic"]);
pub const MULTICHAR: Warning = Warning::on("multichar", &[]);
pub const OVERFLOW: Warning = Warning::on("overflow", &[]);
pub const POINTER_TO_INT_CAST: Warning = Warning::on("pointer-to-int-cast", &[]);
pub const PRAGMAS: Warning = Warning::on("pragmas", &[]);
pub const RETURN_LOCAL_ADDRESS: Warning = Warning::on("return-local-addr", &[]);
pub const RETURN_MISMATCH: Warning = Warning::on("return-type", &["pedantic"]);
pub const SHIFT_COUNT_NEGATIVE: Warning = Warning::on("shift-count-negative", &[]);
pub const SHIFT_COUNT_OVERFLOW: Warning = Warning::on("shift-count-overflow", &[]);
pub const SIZEOF_ARRAY_ARGUMENT: Warning = Warning::on("sizeof-array-argument", &[]);
pub const SWITCH_OUTSIDE_RANGE: Warning = Warning::on("switch-outside-range", &[]);
pub const UNUSED_RESULT: Warning = Warning::on("unused-result", &[]);
pub const VARARGS: Warning = Warning::on("varargs", &[]);

pub const ADDRESS: Warning = Warning::off("address", &["all"]);
pub const ARRAY_BOUNDS: Warning = Warning::off("array-bounds", &["all"]);
pub const BOOL_COMPARE: Warning = Warning::off("bool-compare", &["all"]);
pub const CHAR_SUBSCRIPTS: Warning = Warning::off("char-subscripts", &["all"]);
pub const DANGLING_ELSE: Warning = Warning::off("dangling-else", &["parentheses", "all"]);
pub const ENUM_COMPARE: Warning = Warning::off("enum-compare", &["all"]);
pub const FORMAT: Warning = Warning::off("format", &["all"]);
pub const FORMAT_EXTRA_ARGUMENTS: Warning = Warning::off("format-extra-args", &["format", "all"]);
pub const MAIN: Warning = Warning::off("main", &["all", "pedantic"]);
pub const MISLEADING_INDENTATION: Warning = Warning::off("misleading-indentation", &["all"]);
pub const MISSING_BRACES: Warning = Warning::off("missing-braces", &["all"]);
pub const PARENTHESES: Warning = Warning::off("parentheses", &["all"]);
pub const POINTER_SIGN: Warning = Warning::off("pointer-sign", &["all", "pedantic"]);
pub const RETURN_TYPE: Warning = Warning::off("return-type", &["all"]);
pub const SEQUENCE_POINT: Warning = Warning::off("sequence-point", &["all"]);
pub const SIZEOF_POINTER_MEMACCESS: Warning = Warning::off("sizeof-pointer-memaccess", &["all"]);
pub const SWITCH: Warning = Warning::off("switch", &["all"]);
pub const UNINITIALIZED: Warning = Warning::off("uninitialized", &["all", "extra"]);
pub const UNKNOWN_PRAGMAS: Warning = Warning::off("unknown-pragmas", &["all"]);
pub const UNUSED: Warning = Warning::off("unused", &["all"]);
pub const UNUSED_BUT_SET_VARIABLE: Warning = Warning::off("unused-but-set-variable", &["unused", "all"]);
pub const UNUSED_CONST_VARIABLE: Warning = Warning::off("unused-const-variable", &["unused-variable", "unused", "all"]);
pub const UNUSED_FUNCTION: Warning = Warning::off("unused-function", &["unused", "all"]);
pub const UNUSED_LABEL: Warning = Warning::off("unused-label", &["unused", "all"]);
pub const UNUSED_LOCAL_TYPEDEFS: Warning = Warning::off("unused-local-typedefs", &["unused", "all"]);
pub const UNUSED_VALUE: Warning = Warning::off("unused-value", &["unused", "all"]);
pub const UNUSED_VARIABLE: Warning = Warning::off("unused-variable", &["unused", "all"]);

pub const EMPTY_BODY: Warning = Warning::off("empty-body", &["extra"]);
pub const ENUM_CONVERSION: Warning = Warning::off("enum-conversion", &["extra"]);
pub const IGNORED_QUALIFIERS: Warning = Warning::off("ignored-qualifiers", &["extra"]);
pub const IMPLICIT_FALLTHROUGH: Warning = Warning::off("implicit-fallthrough", &["extra"]);
pub const MISSING_FIELD_INITIALIZERS: Warning = Warning::off("missing-field-initializers", &["extra"]);
pub const SIGN_COMPARE: Warning = Warning::off("sign-compare", &["extra"]);
pub const TYPE_LIMITS: Warning = Warning::off("type-limits", &["extra"]);
pub const UNUSED_PARAMETER: Warning = Warning::off("unused-parameter", &["extra"]);

pub const DECLARATION_AFTER_STATEMENT: Warning = Warning::off("declaration-after-statement", &[]);
pub const DECLARATION_AFTER_STATEMENT_C89: Warning = Warning::off("declaration-after-statement", &["pedantic"]);
pub const FORMAT_SECURITY: Warning = Warning::off("format-security", &[]);
pub const LONG_LONG: Warning = Warning::off("long-long", &["pedantic"]);
pub const MISSING_PROTOTYPES: Warning = Warning::off("missing-prototypes", &[]);
pub const OLD_STYLE_DEFINITION: Warning = Warning::off("old-style-definition", &[]);
pub const POINTER_ARITHMETIC: Warning = Warning::off("pointer-arith", &["pedantic"]);
pub const SHADOW: Warning = Warning::off("shadow", &[]);
pub const STRICT_PROTOTYPES: Warning = Warning::off("strict-prototypes", &[]);
pub const UNUSED_PARAMETER_BY_NAME: Warning = Warning::off("unused-parameter", &[]);
pub const VLA: Warning = Warning::off("vla", &[]);
pub const VLA_C89: Warning = Warning::off("vla", &["pedantic"]);
