//! Random records, whose sizes, alignments, offsets and bit-fields must be GCC's, or on Microsoft's triple Clang's.

use crate::{pick, prints_as_the_reference_does, seeds};
use fastrand::Rng;
use gantry_test_support::Platform;

const RECORDS: usize = 250;

/// With the most bits that a bit-field of each may have on every target.
const INTEGERS: &[(&str, u32)] = &[
    ("_Bool", 1),
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 32),
    ("long long", 64),
    ("unsigned __int128", 128),
    ("enum small", 8),
    ("enum plain", 32),
];

const OTHERS: &[&str] =
    &["float", "double", "long double", "void *", "_Complex float", "vector", "wide", "loose", "_Atomic pair"];

const TYPES: &str = "
enum __attribute__((packed)) small { SMALL = 200 };
enum plain { PLAIN = -1 };
typedef float vector __attribute__((vector_size(16)));
typedef char wide __attribute__((vector_size(128)));
typedef long long loose __attribute__((aligned(2)));
typedef struct { char a, b; } pair;
";

fn attributes(random: &mut Rng) -> String {
    match random.u32(..14) {
        0 => " __attribute__((packed))".to_owned(),
        1 => format!(" __attribute__((aligned({})))", 1 << random.u32(..6)),
        2 if random.bool() => format!(" __attribute__((packed, aligned({})))", 1 << random.u32(..4)),
        _ => String::new(),
    }
}

/// Gives a member's declaration, and adds the statement that prints its place.
fn member(random: &mut Rng, record: usize, name: &str, checks: &mut String) -> String {
    let (integer, bits) = pick(random, INTEGERS);
    let attributes = attributes(random);
    let ty = match random.u32(..12) {
        0 => return format!("{integer} : 0;"),
        1 => return format!("{integer} : {}{attributes};", random.u32(1..=bits)),
        2..=6 => {
            *checks += &format!(" {{ static R{record} r = {{ .{name} = -1 }}; dump(\"R{record} {name}\", r); }}\n");
            let most = if random.bool() { bits } else { bits.min(9) };
            return format!("{integer} {name} : {}{attributes};", random.u32(1..=most));
        }
        7 => pick(random, OTHERS).to_owned(),
        8 if record > 0 => format!("R{}", random.usize(..record.min(20))),
        _ => integer.to_owned(),
    };
    let place = format!("(int)__builtin_offsetof(R{record}, {name}), (int)__alignof__(((R{record} *)0)->{name})");
    *checks += &format!(" printf(\"R{record} {name}: %d %d\\n\", {place});\n");
    let length =
        if random.u32(..6) == 0 && !ty.contains("_Atomic") { format!("[{}]", random.u32(..4)) } else { String::new() };
    format!("{ty} {name}{length}{attributes};")
}

fn program(random: &mut Rng) -> String {
    let (mut types, mut checks) = (TYPES.to_owned(), String::new());
    for record in 0..RECORDS {
        checks += &format!(" printf(\"R{record}: %d %d\\n\", (int)sizeof(R{record}), (int)__alignof__(R{record}));\n");
        let keyword = if random.u32(..6) == 0 { "union" } else { "struct" };
        let style = pick(random, &["", "", "", "", " __attribute__((ms_struct))", " __attribute__((gcc_struct))"]);
        let pack = pick(random, &["", "", "", "", "", "", "1", "2", "4", "8"]);
        let members: Vec<_> =
            (0..random.u32(1..7)).map(|index| member(random, record, &format!("m{index}"), &mut checks)).collect();
        let (members, attributes) = (members.join(" "), attributes(random));
        types +=
            &format!("_Pragma(\"pack({pack})\") typedef {keyword}{style} {{ {members} }}{attributes} R{record} ;\n");
    }
    format!("{types}int main(void) {{\n{checks}}}\n")
}

#[test]
fn records_are_laid_out_as_gcc_does() {
    for seed in seeds() {
        let source = program(&mut Rng::with_seed(seed));
        for platform in [Platform::Linux, Platform::Windows, Platform::Aarch64, Platform::Riscv64] {
            prints_as_the_reference_does(platform, &source, &[]);
        }
    }
}

#[test]
fn records_are_laid_out_as_clang_does_for_microsoft() {
    for seed in seeds() {
        // Clang ignores two attributes there, and has its own idea of `__alignof__` of a member.
        let source = program(&mut Rng::with_seed(seed))
            .replace("((gcc_struct))", "(())")
            .replace("enum __attribute__((packed))", "enum")
            .replace("__alignof__(((", "sizeof(((");
        prints_as_the_reference_does(Platform::Msvc, &source, &[]);
    }
}
