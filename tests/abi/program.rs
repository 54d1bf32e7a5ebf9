//! One source file that both compilers build. Each side defines every function, and calls the other side's.

use crate::types::{CType, Types};
use gantry_test_support::Platform;

const RECORDS: usize = 40;
const FUNCTIONS: usize = 60;

const PRELUDE: &str = r#"#include <stdarg.h>
int printf(const char *, ...), fflush(void *);
#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
/* MinGW GCC crashes on some calls of sysv_abi functions. */
#if defined __x86_64__ && !defined _WIN32
#define OTHER_CONVENTION __attribute__((ms_abi))
#else
#define OTHER_CONVENTION
#endif
#ifdef __riscv
#define _Float16 float
#endif
#if defined _WIN32 && !defined __MINGW32__
#define _Float128 double
#endif
#define TEXT_(a) #a
#define TEXT(a) TEXT_(a)
#define INTEGER(n) ((n) * ((unsigned __int128)0x9e3779b97f4a7c15 << 64 | 0xf39cc0605cedc835) >> (n) % 3)
#define POINTER(n) ((void *)((n) * 0x9e3779b97f4a7c15))
#define REAL(n) ((n) % 101 + 0.25)
#define COMPLEX(n) (REAL(n) + 1.0i * REAL((n) + 7))
static void expect(int holds, const char *what) {
    if (!holds) printf(TEXT(SELF) " finds a wrong %s\n", what), fflush(0);
}
"#;

pub fn generate(seed: u64, platform: Platform) -> String {
    let mut types = Types::new(seed);
    (0..RECORDS).for_each(|_| types.add_record());
    let functions: String = (0..FUNCTIONS).map(|index| function(&mut types, index, platform)).collect();
    let calls: String = (0..FUNCTIONS).map(|index| format!("    call{index}();\n")).collect();
    let names = || types.records.iter().map(|record| &record.name).enumerate();
    let layouts: String = names().map(|(_, name)| format!("sizeof({name}) << 8 | _Alignof({name}), ")).collect();
    let layout_checks: String = names()
        .map(|(index, name)| {
            format!("    expect(reference_layouts[{index}] == gantry_layouts[{index}], \"layout of {name}\");\n")
        })
        .collect();
    format!(
        "{PRELUDE}{}{functions}
void JOIN(SELF, run)(void) {{\n{calls}}}
const int JOIN(SELF, layouts)[] = {{{layouts}}};
#ifdef MAIN
extern const int reference_layouts[];
void reference_run(void);
int main(void) {{\n{layout_checks}    gantry_run();\n    reference_run();\n    printf(\"done\\n\");\n}}
#endif
",
        types.definitions
    )
}

/// Declares `name` with a value that depends on `number`.
fn make(ty: &CType, name: &str, number: usize) -> String {
    let leaves = ty.leaves.iter().enumerate();
    let stores: String =
        leaves.map(|(index, (path, value))| format!(" {name}{path} = {value}({}u);", number * 31 + index)).collect();
    format!("    {} {name};{stores}\n", ty.name)
}

fn check(ty: &CType, name: &str, number: usize, what: &str) -> String {
    let same: String = ty.leaves.iter().map(|(path, _)| format!(" && {name}{path} == want{path}")).collect();
    format!("    {{\n{}    expect(1{same}, \"{what}\");\n    }}\n", make(ty, "want", number))
}

/// This side's function number `index`, and a caller of the other side's.
fn function(types: &mut Types, index: usize, platform: Platform) -> String {
    let (result, count) = (types.any(60), types.random.usize(1..14));
    let named = if types.random.u32(..3) == 0 { types.random.usize(1..=count) } else { count };
    let is_variadic = named < count;
    let parameters: Vec<CType> = (0..count)
        .map(|position| {
            loop {
                let ty = types.any(45);
                // Clang's calls and its `va_arg` disagree with each other about these.
                let is_unreadable = platform == Platform::Msvc && ty.is_small_vector;
                if (ty.survives_promotion && !is_unreadable) || !is_variadic || position + 1 < named {
                    break ty;
                }
            }
        })
        .collect();
    let convention = if !is_variadic && types.random.u32(..6) == 0 { "OTHER_CONVENTION " } else { "" };
    let list: Vec<String> =
        parameters[..named].iter().enumerate().map(|(at, ty)| format!("{} a{at}", ty.name)).collect();
    let list = list.join(", ") + if is_variadic { ", ..." } else { "" };
    let head = |side| format!("{convention}{} JOIN({side}, f{index})({list})", result.name);

    let mut callee = String::new();
    if is_variadic {
        callee += &format!("    va_list list;\n    va_start(list, a{});\n", named - 1);
    }
    let mut caller = String::new();
    for (at, ty) in parameters.iter().enumerate() {
        let (name, number) = (format!("a{at}"), index * 16 + at);
        if at >= named {
            callee += &format!("    {0} {name} = va_arg(list, {0});\n", ty.name);
        }
        callee += &check(ty, &name, number, &format!("{name} in f{index}"));
        caller += &make(ty, &name, number);
    }
    let arguments: Vec<String> = (0..count).map(|at| format!("a{at}")).collect();
    caller += &format!("    {} result = JOIN(OTHER, f{index})({});\n", result.name, arguments.join(", "));
    caller += &check(&result, "result", index, &format!("result of f{index}"));
    callee += &make(&result, "result", index);
    format!(
        "{} {{\n{callee}    return result;\n}}\n{};\nstatic void call{index}(void) {{\n{caller}}}\n",
        head("SELF"),
        head("OTHER")
    )
}
