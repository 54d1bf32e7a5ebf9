//! One source file that both compilers build. Each side defines every function, and calls the other side's.

use crate::guard::{Convention, SLOT};
use crate::types::{CType, Family, Types};
use gantry_test_support::Platform;

const RECORDS: usize = 40;
const FUNCTIONS: usize = 60;
/// One function in this many needs every register, and so does its caller.
const CROWDED_EVERY: usize = 5;
const GUARDED: &str = "JOIN(guarded, OTHER)";

const PRELUDE: &str = r#"#include <stdarg.h>
int printf(const char *, ...), fflush(void *);
#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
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

/* What the guards load before a call, and what they find after it. They store only as much as a register holds. */
#ifndef MAIN
#define SHARED extern
#else
#define SHARED
#endif
SHARED _Alignas(SLOT) unsigned char guard_before[32][SLOT], guard_after[32][SLOT], guard_callers[32][SLOT], guard_return[8];
static void prepare_guard(void) {
    for (int at = 0; at < 32 * SLOT; at++) guard_before[at / SLOT][at % SLOT] = guard_after[at / SLOT][at % SLOT] = at * 37 % 251;
}
static void check_guard(const char *const *registers, const char *function) {
    for (int slot = 0; registers[slot]; slot++) {
        int same = 1;
        for (int at = 0; at < SLOT; at++) same &= guard_before[slot][at] == guard_after[slot][at];
        if (!same) printf(TEXT(OTHER) " loses %s in %s\n", registers[slot], function), fflush(0);
    }
}

/* More values than any processor has registers, all live from HOLD to RELEASE. */
typedef float quad __attribute__((vector_size(16)));
static volatile long long integer_source = 0x123456789;
static volatile double real_source = 1.5;
static volatile quad vector_source = {1, 2, 3, 4};
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define MANY(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4)
#define HOLD_SCALARS(n) long long integer##n = integer_source + n; double real##n = real_source + n;
#define HOLD_VECTOR(n) quad vector##n = vector_source;
#define SCALARS_ARE_INTACT(n) & (integer##n == integer_source + n) & (real##n == real_source + n)
#define VECTOR_IS_INTACT(n) & (vector##n[3] == vector_source[3])
#define HOLD MANY(HOLD_SCALARS) EIGHT(HOLD_VECTOR, 1)
#define RELEASE(what) expect(1 MANY(SCALARS_ARE_INTACT) EIGHT(VECTOR_IS_INTACT, 1), what);
"#;

pub struct Program {
    pub source: String,
    pub guards: String,
}

pub fn generate(seed: u64, platform: Platform, family: Family) -> Program {
    let mut types = Types::new(seed, family, platform);
    let mut guards = String::from(".text\n");
    (0..RECORDS).for_each(|_| types.add_record());
    let functions: String = (0..FUNCTIONS).map(|index| function(&mut types, index, platform, &mut guards)).collect();
    let calls: String = (0..FUNCTIONS).map(|index| format!("    call{index}();\n")).collect();
    let names = || types.records.iter().map(|record| &record.name).enumerate();
    let layouts: String = names().map(|(_, name)| format!("sizeof({name}) << 8 | __alignof__({name}), ")).collect();
    let layout_checks: String = names()
        .map(|(index, name)| {
            format!("    expect(reference_layouts[{index}] == gantry_layouts[{index}], \"layout of {name}\");\n")
        })
        .collect();
    if Convention::of(platform) != Convention::Win64 {
        guards += ".section .note.GNU-stack,\"\",%progbits\n";
    }
    let source = format!(
        "#define SLOT {SLOT}\n{PRELUDE}{}{functions}
void JOIN(SELF, run)(void) {{\n{calls}}}
const int JOIN(SELF, layouts)[] = {{{layouts}}};
#ifdef MAIN
extern const int reference_layouts[];
void reference_run(void);
int main(void) {{\n{layout_checks}    gantry_run();\n    reference_run();\n    printf(\"done\\n\");\n}}
#endif
",
        types.definitions
    );
    Program { source, guards }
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

/// This side's function number `index`, and a caller of the other side's. Adds the guards of both sides' to `guards`.
fn function(types: &mut Types, index: usize, platform: Platform, guards: &mut String) -> String {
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
    // MinGW GCC crashes on some calls of sysv_abi functions, so only the reverse is tried.
    let (attribute, convention) = match Convention::of(platform) {
        Convention::SystemV if !is_variadic && types.random.u32(..6) == 0 => {
            ("__attribute__((ms_abi)) ", Convention::Win64)
        }
        usual => ("", usual),
    };
    guards.extend(["gantry", "reference"].map(|side| convention.guard(&format!("{side}_f{index}"))));
    let list: Vec<String> =
        parameters[..named].iter().enumerate().map(|(at, ty)| format!("{} a{at}", ty.name)).collect();
    let list = list.join(", ") + if is_variadic { ", ..." } else { "" };
    let head = |side| format!("{attribute}{} JOIN({side}, f{index})({list})", result.name);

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
    let (hold, release) = match index % CROWDED_EVERY {
        0 => ("    HOLD\n", format!("    RELEASE(\"local around f{index}\")\n")),
        _ => ("", String::new()),
    };
    let registers: String = convention.preserved().iter().map(|register| format!("\"{register}\", ")).collect();
    caller += &format!("    prepare_guard();\n{hold}");
    caller += &format!("    {} result = JOIN({GUARDED}, f{index})({});\n", result.name, arguments.join(", "));
    caller += &format!("{release}    check_guard((const char *[]){{{registers}0}}, \"f{index}\");\n");
    caller += &check(&result, "result", index, &format!("result of f{index}"));
    callee += &format!("{hold}{release}");
    callee += &make(&result, "result", index);
    format!(
        "{} {{\n{callee}    return result;\n}}\n{};\nstatic void call{index}(void) {{\n{caller}}}\n",
        head("SELF"),
        head(GUARDED)
    )
}
