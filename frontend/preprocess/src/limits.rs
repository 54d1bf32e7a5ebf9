//! Bounds far above what real code needs, which keep any input from exhausting time, memory or the stack.

/// Files open at once.
pub const INCLUDE_DEPTH: usize = 200;
/// Files entered in one translation unit.
pub const INCLUSIONS: usize = 1_000_000;
/// The size of one source or embedded file.
pub const FILE_BYTES: usize = 1 << 30;
/// The same for a device or a pipe, whose size shows only as it is read.
pub const STREAM_BYTES: usize = 1 << 27;
/// Macro calls within the arguments of macro calls, and operators within operators in `#if`.
pub const NESTING: usize = 1024;
pub const MACRO_PARAMETERS: usize = 4096;
/// Tokens handled while expanding one macro call of the source, its nested calls included.
pub const EXPANSION_TOKENS: usize = 1 << 25;
/// Each such length of a token's text counts as one more token.
pub const BYTES_PER_TOKEN: usize = 16;
/// The text that `#` and `##` make in one translation unit.
pub const MADE_BYTES: usize = 1 << 28;
