//! The kinds of test.

mod arithmetic;
mod control;
mod floats;
mod kernels;
mod loops;
mod nests;
mod records;
mod vectors;

use crate::writer::Writer;
use clap::ValueEnum;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Family {
    /// Integer arithmetic behind range tests
    Arithmetic,
    /// Counted loops and pointers, over overlapping and unaligned arrays
    Loops,
    /// The loops over pixels, samples and matrices that are vectorized, and their unrolled forms
    Kernels,
    /// Nests of loops over matrices that may overlap
    Nests,
    /// Structs, unions, bit-fields and _BitInt of every width
    Records,
    /// Floating point of every format, and __int128
    Floats,
    /// GNU vectors and chains of x86 intrinsics
    Vectors,
    /// Attributes, redeclarations, setjmp, VLAs, label addresses and asm over random control flow
    Control,
}

impl Family {
    pub(crate) fn write_test(self, writer: &mut Writer) {
        match self {
            Family::Arithmetic => arithmetic::write(writer),
            Family::Loops => loops::write(writer),
            Family::Kernels => kernels::write(writer),
            Family::Nests => nests::write(writer),
            Family::Records => records::write(writer),
            Family::Floats => floats::write(writer),
            Family::Vectors => vectors::write(writer),
            Family::Control => control::write(writer),
        }
    }

    pub(crate) fn tests_in_a_program(self) -> usize {
        match self {
            Family::Arithmetic | Family::Loops => 80,
            Family::Nests => 20,
            Family::Kernels | Family::Records | Family::Floats | Family::Vectors | Family::Control => 40,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}
