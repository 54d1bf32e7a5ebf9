//! What the command line tells the parser.

use gantry_preprocess::Standard;
use gantry_source::Charset;

/// Where a field is an `Option`, `None` leaves the choice to the target or the standard.
#[derive(Clone, Debug, Default)]
pub struct LanguageOptions {
    /// `-std=`
    pub standard: Standard,
    /// `-fsigned-char`, `-funsigned-char`
    pub char_is_signed: Option<bool>,
    /// `-fexec-charset=`
    pub execution_charset: Charset,
    /// `-fshort-wchar`
    pub short_wchar: bool,
    /// `-fshort-enums`
    pub short_enums: bool,
    /// `-fcommon`
    pub common: bool,
    /// `-fgnu89-inline`
    pub gnu89_inline: Option<bool>,
    /// `-ffreestanding`
    pub freestanding: bool,
    /// `-fno-builtin`
    pub no_builtin: bool,
    /// `-fno-builtin-NAME`
    pub no_builtins: Vec<String>,
    /// `-fms-extensions`
    pub microsoft_extensions: Option<bool>,
    /// `-mms-bitfields`
    pub microsoft_bit_fields: Option<bool>,
    /// `-fpack-struct=N`
    pub pack_struct: Option<u32>,
    /// `-fopenmp`
    pub openmp: bool,
    /// `-fexceptions`
    pub exceptions: bool,
    /// `-fcf-protection=branch`, without which `nocf_check` means nothing.
    pub tracks_branches: bool,
    /// `-fno-asm`
    pub no_asm: bool,
    /// `-flax-vector-conversions`
    pub lax_vector_conversions: bool,
    /// `-frounding-math`
    pub rounding_math: bool,
    /// Any level above `-O0`.
    pub optimize: bool,
    /// `-fno-toplevel-reorder`
    pub no_reorder: bool,
    /// `-fkeep-inline-functions`
    pub keep_inline_functions: bool,
    /// `-ftest-coverage`: note where GCC places an expression, as for the sanitizers.
    pub notes_locations: bool,
    /// `-fsanitize=`
    pub sanitizers: crate::tree::Sanitizers,
    /// `-fsingle-precision-constant`
    pub single_precision_constant: bool,
}
