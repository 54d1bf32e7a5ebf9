//! The embedded ISO C headers say what the real ones say. MinGW's headers for the UCRT stand in for Microsoft's.

use crate::{data, read_data};
use gantry_test_support::{Platform, Run, Scratch, gantry};
use regex_lite::Regex;
use std::process::Command;

const HEADERS: &str = "assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdarg stddef \
                       stdint stdio stdlib string time uchar wchar wctype";

/// Where MinGW replaces the UCRT's definition with its own. `behaviour.c` checks these against the library itself.
const OWN_TO_MINGW: &str = r"^(MATH_ERR|math_err|FE_|FP_|fenv_t|fexcept_t|LDBL_|DECIMAL_DIG|L_tmpnam|max_align_t|u?int_fast16_t|U?INT_FAST16|(PRI|SCN).FAST16)";

fn includes(platform: Platform) -> String {
    let headers = HEADERS.split_whitespace().chain((platform == Platform::Linux).then_some("threads"));
    headers.map(|name| format!("#include <{name}.h>\n")).collect()
}

fn embedded(scratch: &Scratch, platform: Platform) -> Command {
    let triple = if platform == Platform::Windows { "x86_64-pc-windows-msvc" } else { platform.triple() };
    let mut command = scratch.inside(gantry());
    command.args([&format!("--target={triple}"), "--sysroot=builtin"]);
    command
}

fn real(scratch: &Scratch, platform: Platform) -> Command {
    let mut command = scratch.inside(platform.gcc());
    if platform == Platform::Windows {
        command.args(["-D_UCRT", "-D__USE_MINGW_ANSI_STDIO=0", "-D_POSIX_THREAD_SAFE_FUNCTIONS"]);
    }
    command
}

fn build_and_run(scratch: &Scratch, platform: Platform, mut compiler: Command, arguments: &[&str]) -> String {
    compiler.args(["-w", "-o", "program.exe"]).args(arguments).succeeds();
    scratch.inside(platform.program(scratch.path("program.exe"))).succeeds()
}

fn preprocess(scratch: &Scratch, platform: Platform, option: &str) -> String {
    scratch.write("all.c", includes(platform));
    embedded(scratch, platform).args(["-E", option, "all.c"]).succeeds()
}

/// MinGW gives a few constants other types than ISO C asks for, so there only their values count.
fn agree(platform: Platform, ours: &str, theirs: &str) -> bool {
    let is_mistyped = ["WINT_M", "WCHAR_M", "MB_CUR_MAX", "CLOCKS_PER_SEC"].iter().any(|name| ours.starts_with(name));
    ours == theirs
        || (platform == Platform::Windows && is_mistyped && ours.rsplit(' ').next() == theirs.rsplit(' ').next())
}

#[test]
fn every_type_and_constant_is_the_real_librarys() {
    let constant = Regex::new(r"(?m)^#define ([A-Z]\w+|_IO\w+|math_errhandling) ").unwrap();
    let own_to_mingw = Regex::new(OWN_TO_MINGW).unwrap();
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        let macros = preprocess(&scratch, platform, "-dM");
        let names = constant.captures_iter(&macros).map(|found| found[1].to_owned());
        let names: Vec<String> = names
            .filter(|name| !matches!(name.as_str(), "I" | "ONCE_FLAG_INIT") && !name.contains("LONG_LONG"))
            .collect();
        assert!(names.len() > 300);
        let shown: String = names
            .iter()
            .map(|name| format!("#ifdef {name}\nCONSTANT({name})\n#else\nputs(\"absent\");\n#endif\n"))
            .collect();
        let layouts = read_data("layouts.h");
        scratch.write("show.c", format!("{}{layouts}int main(void) {{ layouts();\n{shown}}}", includes(platform)));
        let ours = build_and_run(&scratch, platform, embedded(&scratch, platform), &["show.c"]);
        let library = if platform == Platform::Windows { "-lucrtbase" } else { "-lm" };
        let theirs = build_and_run(&scratch, platform, real(&scratch, platform), &["show.c", library]);
        let differences = ours.lines().zip(theirs.lines()).filter(|(ours, theirs)| !agree(platform, ours, theirs));
        let differences: Vec<_> =
            differences.filter(|(ours, _)| platform == Platform::Linux || !own_to_mingw.is_match(ours)).collect();
        assert!(
            differences.is_empty() && ours.lines().count() == theirs.lines().count(),
            "{platform:?}: {differences:#?}"
        );
    }
}

/// The statements that declare functions, and the names of those functions.
fn functions(scratch: &Scratch, platform: Platform) -> (Vec<String>, Vec<String>) {
    let text = preprocess(scratch, platform, "-P");
    let text = Regex::new(r"__attribute__\(\((\w+(\([^()]*\))?)\)\)").unwrap().replace_all(&text, "");
    let function = Regex::new(r"(\w+) ?\([^*]").unwrap();
    let statements = text.split(';').filter(|statement| function.is_match(statement) && !statement.contains("typedef"));
    let statements: Vec<String> = statements.map(|statement| statement.trim().to_owned()).collect();
    let names = statements.iter().flat_map(|statement| function.captures_iter(statement));
    let names: Vec<String> = names.map(|found| found[1].to_owned()).collect();
    assert!(names.len() > 450);
    (statements, names)
}

#[test]
fn every_prototype_is_compatible_with_the_real_one() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        let (mut statements, names) = functions(&scratch, platform);
        // MinGW declares the older wcstok of two arguments.
        statements.retain(|statement| platform == Platform::Linux || !statement.contains("wcstok"));
        let undefined: String = names.iter().map(|name| format!("#undef {name}\n")).collect();
        let declarations = statements.join(";\n").replace("__FILE", "FILE");
        scratch.write("both.c", format!("{}{undefined}{declarations};\n", includes(platform)));
        real(&scratch, platform).args(["-fsyntax-only", "-w", "both.c"]).succeeds();
    }
}

#[test]
fn every_declared_function_links_and_loads() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        let (_, names) = functions(&scratch, platform);
        let main = "int main(void) { for (size_t i = 0; i < sizeof all / sizeof *all; i++) assert(all[i]); puts(\"loaded\"); }";
        scratch.write(
            "uses.c",
            format!("{}void *volatile all[] = {{ {} }};\n{main}", includes(platform), names.join(", ")),
        );
        assert_eq!(build_and_run(&scratch, platform, embedded(&scratch, platform), &["uses.c", "-lm"]), "loaded\n");
    }
}

#[test]
fn the_running_library_agrees() {
    let source = data("behaviour.c").display().to_string();
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        assert_eq!(build_and_run(&scratch, platform, embedded(&scratch, platform), &[&source, "-lm"]), "done\n");
    }
}

#[test]
fn each_header_compiles_alone_and_twice() {
    for platform in Platform::ALL {
        for (line, standard) in includes(platform).lines().flat_map(|line| [(line, "-std=c89"), (line, "-std=c23")]) {
            let scratch = Scratch::new();
            scratch.write("one.c", format!("{line}\n{line}\n"));
            embedded(&scratch, platform).args([standard, "-Wall", "-Werror", "-fsyntax-only", "one.c"]).succeeds();
        }
    }
}

#[test]
fn any_other_header_names_the_command_that_brings_it() {
    for (platform, header) in [(Platform::Linux, "unistd.h"), (Platform::Windows, "windows.h")] {
        let scratch = Scratch::new();
        scratch.write("other.c", format!("#include <{header}>\n"));
        let errors = embedded(&scratch, platform).args(["-c", "other.c"]).fails();
        assert!(errors.contains(&format!("gantry sysroot add {}", platform.triple())), "{errors}");
    }
}
