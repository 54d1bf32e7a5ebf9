//! Random constant expressions, whose types and bits must be GCC's.

use crate::{pick, prints_as_the_reference_does, seeds};
use fastrand::Rng;
use gantry_test_support::Platform;

const EXPRESSIONS: usize = 600;

const INTEGER_TYPES: &[&str] = &[
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "__int128",
    "unsigned __int128",
];

const REAL_TYPES: &[&str] =
    &["float", "double", "long double", "_Float32", "_Float64", "_Float32x", "_Float64x", "_Float128"];

const INTEGERS: &[&str] = &[
    "0",
    "1",
    "7",
    "127",
    "255u",
    "0x7fff",
    "65536",
    "2147483647",
    "2147483648",
    "0x80000000",
    "4294967295u",
    "0xffffffffl",
    "9223372036854775807",
    "0x8000000000000000",
    "18446744073709551615ull",
    "0777",
    "0b1011",
    "'a'",
    "'\\377'",
    "L'\\xffff'",
    "u'z'",
    "U'\\U0001F600'",
    "sizeof(long)",
];

const REALS: &[&str] = &[
    "0.1",
    "0.1f",
    "0.1L",
    "0.1f128",
    "3.f32",
    "2.5f64x",
    "1e10",
    "1e-7f",
    "0x1.fffffep+3f",
    "0x.8p1",
    "16777217.0",
    "123456789.123456789123456789L",
    "4.9406564584124654e-324",
    "1.00000005960464477539062500000000001f",
];

fn integer(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(random, INTEGERS).to_owned();
    }
    let (a, b) = (integer(random, depth - 1), integer(random, depth - 1));
    match random.u32(..10) {
        0 => format!("({} {a})", pick(random, &["-", "~", "!", "+"])),
        1 | 2 => format!("(({}){a})", pick(random, INTEGER_TYPES)),
        3 => format!("({a} {} ({b} | 1))", pick(random, &["/", "%"])),
        4 => format!("({a} {} ({b} & 31))", pick(random, &["<<", ">>"])),
        5 => format!("({} ? {a} : {b})", integer(random, depth - 1)),
        6 => format!("({a} {} {})", pick(random, &["<", ">=", "==", "&&"]), real(random, depth - 1)),
        7 => {
            let builtin =
                pick(random, &["clz", "ctzl", "popcountll", "parity", "ffs", "clrsbll", "bswap16", "bswap64"]);
            format!("__builtin_{builtin}({} | 256)", pick(random, INTEGERS))
        }
        _ => format!("({a} {} {b})", pick(random, &["+", "-", "*", "&", "|", "^", "<", "<=", "!=", "||"])),
    }
}

fn real(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(random, REALS).to_owned();
    }
    let a = real(random, depth - 1);
    match random.u32(..6) {
        0 => format!("(({}){a})", pick(random, REAL_TYPES)),
        1 => format!("(({})(long long){})", pick(random, REAL_TYPES), integer(random, depth - 1)),
        2 => format!("({a} / {})", pick(random, &["3", "-7.0f", "10.0L", "0.3f128"])),
        3 => format!("({a} * {})", pick(random, REALS)),
        _ => format!("({a} {} {})", pick(random, &["+", "-"]), real(random, depth - 1)),
    }
}

fn program(random: &mut Rng) -> String {
    let names: Vec<_> = [INTEGER_TYPES, REAL_TYPES].concat().iter().map(|ty| format!("{ty}: \"{ty}\"")).collect();
    let mut objects = format!("#define TYPE(x) _Generic(x, {})\n", names.join(", "));
    let mut checks = String::new();
    for index in 0..EXPRESSIONS {
        let depth = random.u32(..4);
        let expression = if random.u32(..3) == 0 { real(random, depth) } else { integer(random, depth) };
        objects += &format!("__auto_type c{index} = {expression};\n");
        checks += &format!(" printf(\"c{index} %s\", TYPE(c{index})); dump(\"\", c{index});\n");
    }
    format!("{objects}int main(void) {{\n{checks}}}\n")
}

#[test]
fn constants_fold_as_in_gcc() {
    for seed in seeds() {
        let source = program(&mut Rng::with_seed(seed));
        for platform in [Platform::Linux, Platform::Windows, Platform::Aarch64] {
            prints_as_the_reference_does(platform, &source, &["-fwrapv"]);
        }
    }
}
