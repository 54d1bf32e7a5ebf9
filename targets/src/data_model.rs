//! The sizes and layouts of C's types, where targets differ.

use serde::Deserialize;

/// On every target `short` has 2 bytes, `int` 4 and `long long` 8, and a scalar is aligned to its size.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DataModel {
    pub pointer_bytes: u8,
    pub long_bytes: u8,
    pub char_is_signed: bool,
    pub long_double: LongDouble,
    pub bit_fields: BitFieldStyle,
    /// `size_t` and `uintptr_t`.
    pub size_type: IntegerType,
    /// `ptrdiff_t` and `intptr_t`.
    pub ptrdiff_type: IntegerType,
    /// `int64_t` and `intmax_t`.
    pub int64_type: IntegerType,
    pub wchar_type: IntegerType,
    pub wint_type: IntegerType,
    pub int_fast16_type: IntegerType,
    pub int_fast32_type: IntegerType,
    /// What `__attribute__((aligned))` means with no argument.
    pub biggest_alignment: u8,
    #[serde(default)]
    pub records: RecordStyle,
    /// Whether an enumeration without negative values is `int` too, rather than `unsigned int`.
    #[serde(default)]
    pub enums_are_signed: bool,
    /// Microsoft's convention says nothing of `_Float16` and of vectors below 16 bytes. Clang treats them as
    /// floating-point values and 16-byte vectors, and GCC as integers.
    #[serde(default)]
    pub widens_to_vector_registers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LongDouble {
    /// The same format as `double`.
    Double,
    /// The x87's 80-bit format, in 16 bytes.
    X87,
    /// IEEE binary128.
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BitFieldStyle {
    SystemV,
    Microsoft,
}

/// Whose rules hold for records with Microsoft's bit-fields. They differ on packing, unions and empty records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordStyle {
    #[default]
    Gcc,
    VisualC,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IntegerType {
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
}
