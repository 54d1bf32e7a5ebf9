//! The properties of the binary floating-point formats, as `<float.h>` gives them.

pub struct FloatFormat {
    pub precision: u32,
    /// The decimal digits that survive a round trip through the format.
    pub digits: u32,
    /// The decimal digits that tell all of its values apart.
    pub decimal_digits: u32,
    pub max_exponent: i32,
    /// The least and greatest powers of ten that are normal numbers.
    pub decimal_exponents: (i32, i32),
    pub max: &'static str,
    pub min: &'static str,
    pub epsilon: &'static str,
    pub true_min: &'static str,
}

pub const HALF: FloatFormat = FloatFormat {
    precision: 11,
    digits: 3,
    decimal_digits: 5,
    max_exponent: 16,
    decimal_exponents: (-4, 4),
    max: "6.55040000000000000000000000000000000e+4",
    min: "6.10351562500000000000000000000000000e-5",
    epsilon: "9.76562500000000000000000000000000000e-4",
    true_min: "5.96046447753906250000000000000000000e-8",
};

pub const SINGLE: FloatFormat = FloatFormat {
    precision: 24,
    digits: 6,
    decimal_digits: 9,
    max_exponent: 128,
    decimal_exponents: (-37, 38),
    max: "3.40282346638528859811704183484516925e+38",
    min: "1.17549435082228750796873653722224568e-38",
    epsilon: "1.19209289550781250000000000000000000e-7",
    true_min: "1.40129846432481707092372958328991613e-45",
};

pub const DOUBLE: FloatFormat = FloatFormat {
    precision: 53,
    digits: 15,
    decimal_digits: 17,
    max_exponent: 1024,
    decimal_exponents: (-307, 308),
    max: "1.79769313486231570814527423731704357e+308",
    min: "2.22507385850720138309023271733240406e-308",
    epsilon: "2.22044604925031308084726333618164062e-16",
    true_min: "4.94065645841246544176568792868221372e-324",
};

pub const X87: FloatFormat = FloatFormat {
    precision: 64,
    digits: 18,
    decimal_digits: 21,
    max_exponent: 16384,
    decimal_exponents: (-4931, 4932),
    max: "1.18973149535723176502126385303097021e+4932",
    min: "3.36210314311209350626267781732175260e-4932",
    epsilon: "1.08420217248550443400745280086994171e-19",
    true_min: "3.64519953188247460252840593361941982e-4951",
};

pub const QUAD: FloatFormat = FloatFormat {
    precision: 113,
    digits: 33,
    decimal_digits: 36,
    max_exponent: 16384,
    decimal_exponents: (-4931, 4932),
    max: "1.18973149535723176508575932662800702e+4932",
    min: "3.36210314311209350626267781732175260e-4932",
    epsilon: "1.92592994438723585305597794258492732e-34",
    true_min: "6.47517511943802511092443895822764655e-4966",
};
