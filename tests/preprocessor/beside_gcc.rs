//! Gantry and GCC make the same tokens and macros.

use crate::{project, tokens};
use gantry_test_support::{Platform, Run, Scratch, corpus, repository};
use std::collections::BTreeMap;
use std::ffi::OsStr;

#[track_caller]
fn compare(scratch: &Scratch, platform: Platform, arguments: &[impl AsRef<OsStr>]) {
    let [ours, theirs] = [platform.gantry(), platform.gcc()]
        .map(|command| scratch.inside(command).args(["-E", "-P", "-w"]).args(arguments).succeeds());
    let (ours, theirs) = (tokens(&ours), tokens(&theirs));
    let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let around = |tokens: &[&str]| tokens[same.saturating_sub(10)..tokens.len().min(same + 10)].join(" ");
    assert_eq!(around(&ours), around(&theirs));
}

#[test]
fn macro_expansion() {
    let scratch = Scratch::new();
    compare(&scratch, Platform::Linux, &[repository().join("tests/preprocessor/data/expansion.c")]);
}

#[test]
fn each_standard_has_its_own_tokens() {
    let source = "#define u 1\n#define x 2\n#define R 3\n#define ONLY(...) (0, ##__VA_ARGS__)\n\
                  ??=define T ??( ??) ??!\nT u\"s\" 0x1p-x R\"(x)\" ONLY() 4 //* c */ 2\n";
    for standard in ["c89", "gnu89", "c99", "gnu99", "c11", "gnu17", "c2x"] {
        let trigraphs = (standard == "c2x").then_some("-trigraphs");
        let arguments: Vec<String> =
            [format!("-std={standard}"), "main.c".into()].into_iter().chain(trigraphs.map(Into::into)).collect();
        compare(&project(source), Platform::Linux, &arguments);
    }
}

#[test]
fn assembly_keeps_its_comments_and_immediates() {
    let scratch = Scratch::new();
    let source = "#define N 4\n#define L(x) .L##x\n#define I(x) #x x # 1\n# a remark on N\nL(1): movl $N, %eax # it's N\nI(N)\n\
                  #ifdef __ASSEMBLER__\njmp 1f\n#endif\n";
    scratch.write("a.S", source);
    compare(&scratch, Platform::Linux, &["a.S"]);
}

fn random_expression(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: &[&str] = &[
        "0",
        "1",
        "7",
        "63",
        "64",
        "2u",
        "0xffffffffffffffff",
        "9223372036854775807",
        "017",
        "0b11",
        "'a'",
        "'\\377'",
        "'ab'",
        "L'\\xffffffff'",
        "u'\\xffff'",
        "unknown",
        "defined ONE",
        "defined(unknown)",
        "ONE",
    ];
    const BINARY: &[&str] = &["+", "-", "*", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "&&", "||"];
    let choice = if depth == 0 { 0 } else { random.u32(..10) };
    let [leaf, unary, binary, division] =
        [LEAVES, &["-", "~", "!", "+"], BINARY, &["/", "%"]].map(|list| list[random.usize(..list.len())]);
    let mut operand = || random_expression(random, depth - 1);
    match choice {
        0 => leaf.to_owned(),
        1 => format!("{unary} {}", operand()),
        2 => format!("({} ? {} : {})", operand(), operand(), operand()),
        3 => format!("({}) {division} (({}) | 1)", operand(), operand()),
        4..=6 => format!("({} {binary} {})", operand(), operand()),
        _ => format!("{} {binary} {}", operand(), operand()),
    }
}

#[test]
fn random_conditions() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut source = "#define ONE 1\n".to_owned();
    for case in 0..2000 {
        let expression = random_expression(&mut random, 3);
        for test in ["", "< 0", "& 2", ">> 33 & 1"] {
            source += &format!("#if ({expression}) {test}\nyes{case}\n#else\nno{case}\n#endif\n");
        }
    }
    compare(&project(source), Platform::Linux, &["main.c"]);
}

/// Balanced tokens that call the macros `m0` to `m5`, of which the last three take any arguments.
fn random_tokens(random: &mut fastrand::Rng, depth: u32, parameters: &[&str]) -> String {
    let mut text = String::new();
    for _ in 0..random.u32(..4) {
        text += &match random.u32(..if depth == 0 { 4 } else { 7 }) {
            0 => ["x", "1", "+"][random.usize(..3)].to_owned(),
            1 | 2 if !parameters.is_empty() => parameters[random.usize(..parameters.len())].to_owned(),
            1..=3 => format!("m{}", random.u32(..6)),
            4 => format!("({})", random_tokens(random, depth - 1, parameters)),
            _ => {
                let [first, second] = [(); 2].map(|()| random_tokens(random, depth - 1, parameters));
                format!("m{}({first},{second})", random.u32(3..6))
            }
        };
        text.push(' ');
    }
    text
}

#[test]
fn random_macros() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut source = String::new();
    for _ in 0..1000 {
        for index in 0..6 {
            let parameters: &[&str] = if index < 3 { &[] } else { &["a", "__VA_ARGS__", "__VA_OPT__(a x)", "#a"] };
            let list = if index < 3 { "" } else { "(a, ...)" };
            source +=
                &format!("#undef m{index}\n#define m{index}{list} {}\n", random_tokens(&mut random, 1, parameters));
        }
        source += &format!("{};\n", random_tokens(&mut random, 2, &[]));
    }
    compare(&project(source), Platform::Linux, &["main.c"]);
}

/// GCC's own headers are used on both sides, with the answers about built-in functions made the same.
#[test]
fn real_code() {
    let scratch = Scratch::new();
    let windows = scratch.write("windows.c", "#include <windows.h>\n#include <stdio.h>\n");
    let sqlite = corpus::workload("sqlite");
    let sources = sqlite.sources.iter().map(|source| (Platform::Linux, source));
    for (platform, source) in sources.chain([(Platform::Windows, &windows)]) {
        let listing = scratch.inside(platform.gcc()).args(["-E", "-v", "-xc", "-"]).finish().stderr;
        let folders = listing.lines().filter(|line| line.starts_with(" /") && !line.contains(" -"));
        let mut arguments: Vec<String> =
            folders.flat_map(|folder| ["-isystem".to_owned(), folder.trim().to_owned()]).collect();
        let shared = ["-nostdinc", "-U__has_builtin", "-U__has_attribute", "-U__VERSION__", "-D__VERSION__=\"1\""];
        arguments.extend(shared.map(String::from).into_iter().chain(sqlite.flags.clone()));
        arguments.push(source.display().to_string());
        compare(&scratch, platform, &arguments);
    }
}

/// Those that describe what Gantry lacks, or the compiler itself.
fn is_particular_to_gcc(name: &str) -> bool {
    let prefixes = [
        "__DEC32",
        "__DEC64",
        "__DEC128",
        "__DEC_",
        "__DECIMAL_BID",
        "__ATOMIC_HLE",
        "__SEG_",
        "__k8",
        "__GXX_",
        "__code_model",
    ];
    let names = ["__VERSION__", "__GCC_HAVE_DWARF2_CFI_ASM", "__HAVE_SPECULATION_SAFE_VALUE"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) || names.contains(&name)
}

/// Those that describe a processor's extensions, which Gantry claims only as far as it can use them.
fn is_optional_on(platform: Platform, name: &str) -> bool {
    let prefixes = ["__ARM_", "__riscv_", "__FP_FAST_", "__FLT_EVAL_METHOD_C99", "__GCC_"];
    Platform::PORTS.contains(&platform) && prefixes.iter().any(|prefix| name.starts_with(prefix))
}

#[test]
fn predefined_macros() {
    let linux = [
        "-O0",
        "-O2",
        "-Os",
        "-std=c89",
        "-std=gnu99",
        "-std=c11",
        "-ffast-math",
        "-fPIC",
        "-fno-pie",
        "-pthread",
        "-msse4.2",
        "-ffreestanding",
        "-funsigned-char",
        "-fgnu89-inline",
        "-fshort-wchar",
        "-fstack-protector-strong",
    ];
    let others = [Platform::Windows, Platform::Aarch64, Platform::Riscv64].map(|platform| (platform, "-O2"));
    for (platform, option) in linux.map(|option| (Platform::Linux, option)).into_iter().chain(others) {
        let [ours, theirs] = [platform.gantry(), platform.gcc()].map(|mut command| {
            let text = command.args([option, "-dM", "-E", "-xc", "-"]).succeeds();
            let definitions = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
            definitions.map(|(name, body)| (name.to_owned(), body.to_owned())).collect::<BTreeMap<_, _>>()
        });
        assert!(ours.contains_key("__gantry__") && !ours.contains_key("__clang__") && !ours.contains_key("_MSC_VER"));
        for (name, body) in
            theirs.iter().filter(|(name, _)| !is_particular_to_gcc(name) && !is_optional_on(platform, name))
        {
            let may_differ = name.starts_with("__GNUC_MINOR")
                || (platform == Platform::Windows && name.eq_ignore_ascii_case("__pic__"));
            assert!(
                ours.get(name).is_some_and(|ours| ours == body || may_differ),
                "{option}: {name} is {:?}, not {body}",
                ours.get(name)
            );
        }
    }
}
