//! C as generators write it, at any size. The benchmark times these, and tests bound their memory and their code.

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Static functions, each of which is called once, by the next.
pub fn chain_of_functions(count: usize) -> String {
    let link =
        |n| format!("static int f{}(int x) {{ if (x & {n}) x += g(x); return f{n}(x * 3 + {n}) ^ {n}; }}", n + 1);
    let links = lines(count, link);
    format!("int g(int);\nstatic int f0(int x) {{ return g(x); }}\n{links}int f(int x) {{ return f{count}(x); }}\n")
}

/// Calls that each go to one error label if they fail, where 500 variables are live, as Cython writes.
pub fn calls_with_one_error_label(count: usize) -> String {
    const VARIABLES: usize = 500;
    let declarations = lines(VARIABLES, |n| format!("void *t{n} = 0;"));
    let calls = lines(count, |n| format!("if (!(t{} = make(a, {n}))) {{ line = {n}; goto error; }}", n % VARIABLES));
    let releases = lines(VARIABLES, |n| format!("if (t{n}) release(t{n});"));
    format!(
        "void *make(void *, int), release(void *);\nint f(void *a) {{\nint line;\n{declarations}{calls}return -1;\n\
         error:\n{releases}return line; }}\n"
    )
}

/// A scanner whose states are labels, each with three successors that are scattered among the others.
pub fn automaton(count: usize) -> String {
    let state = |n: usize| {
        let [on_a, on_b] = [n * n * 31 + 7, n * 7919 + 13].map(|scattered| scattered % count);
        format!(
            "s{n}: c = *p++; sum += {}; if (c == 'a') goto s{on_a}; if (c == 'b') goto s{on_b}; \
             if (!c) return sum + {n}; goto s{};",
            n % 7,
            (n + 1) % count
        )
    };
    format!("int f(const char *p) {{\nint c, sum = 0;\n{}}}\n", lines(count, state))
}

/// A program that gives values of several types to many variables, keeps them across as many branches, and exits with 0
/// if each still has its own.
pub fn long_lived_variables(count: usize) -> String {
    const TYPES: [&str; 7] = ["long", "int", "signed char", "double", "float", "__int128", "long double"];
    let ty = |n: usize| TYPES[n % TYPES.len()];
    let definitions = lines(count, |n| format!("{} v{n} = same(-{n}); if (same({n}) & 1) v{n} = same({n});", ty(n)));
    let checks = lines(count, |n| format!("if (v{n} != ({})({n} & 1 ? {n} : -{n})) faults += same(1);", ty(n)));
    format!(
        "__attribute__((noipa)) int same(int x) {{ return x; }}\n\
         int main(void) {{\nint faults = 0;\n{definitions}{checks}return faults != 0; }}\n"
    )
}
