//! What the corpus does not show: the cost of small jobs, and how the cost grows with one kind of input.

use crate::measure::{cpu_seconds, usage_of};
use anyhow::Result;
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Scratch, gantry, generated, tool};
use std::process::Command;
use std::time::Instant;

const SMALL_JOB_RUNS: usize = 21;
const GROWTH_RUNS: usize = 3;
const GROWTH: usize = 10;

pub fn compare_small_jobs() -> Result<()> {
    let scratch = Scratch::new();
    scratch.write("windows.c", "#include <windows.h>\nint main(void) { return GetTickCount() == 0; }\n");
    scratch.write("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n");
    let sqlite = workload("sqlite").root.join("sqlite3.c");
    let with = |command: Command, arguments: &[&str]| {
        let mut command = scratch.inside(command);
        command.args(arguments);
        command
    };
    let sqlite = &sqlite.to_string_lossy()[..];
    let jobs = [
        (
            "-fsyntax-only on sqlite3.c, beside tcc -c",
            with(gantry(), &["-fsyntax-only", sqlite]),
            with(tool("tcc", "tcc"), &["-c", sqlite]),
        ),
        (
            "windows.h, beside MinGW GCC",
            with(Platform::Windows.gantry(), &["-c", "windows.c"]),
            with(Platform::Windows.gcc(), &["-c", "windows.c"]),
        ),
        ("hello world, linked, beside GCC", with(gantry(), &["hello.c"]), with(Platform::Linux.gcc(), &["hello.c"])),
    ];
    println!("Wall time, the median of {SMALL_JOB_RUNS} runs:");
    for (title, mut ours, mut peer) in jobs {
        // They take turns, so that both meet the same swings in the machine's speed.
        let turn = |_| Ok((wall_seconds(&mut ours)?, wall_seconds(&mut peer)?));
        let (ours, peer) = (0..SMALL_JOB_RUNS).map(turn).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (ours, peer) = (median(ours), median(peer));
        println!("{:8.3}{:8.1} ms{:8.1} ms  {title}", ours / peer, ours * 1e3, peer * 1e3);
    }
    Ok(())
}

fn wall_seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    usage_of(command).map(|_| start.elapsed().as_secs_f64())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A name, the large size, and the source for a size.
type Shape = (&'static str, usize, fn(&Scratch, usize) -> String);

const SHAPES: [Shape; 8] = [
    ("functions", 30_000, |_, count| {
        repeat(count, |n| format!("int f{n}(int *p, int x) {{ return p[x] > {n} ? x * {n} : p[{n}]; }}\n"))
    }),
    ("branches in one function", 10_000, |_, count| {
        let branches = repeat(count, |n| format!("if (p[{n}] > x) x += g({n}); else p[{n}] = x;\n"));
        format!("int g(int);\nint f(int *p, int x) {{\n{branches}return x; }}\n")
    }),
    ("cases in one switch", 10_000, |_, count| {
        let cases = repeat(count, |n| format!("case {}: x = g(x + {n}) ^ {n}; break;\n", n * 3));
        format!("int g(int);\nint f(int x) {{ switch (x) {{\n{cases}}} return x; }}\n")
    }),
    ("functions in one chain of calls", 5_000, |_, count| generated::chain_of_functions(count)),
    ("calls with one error label", 10_000, |_, count| generated::calls_with_one_error_label(count)),
    ("states in one automaton", 10_000, |_, count| generated::automaton(count)),
    ("elements in one initializer", 3_000_000, |_, count| {
        format!("int table[] = {{\n{}}};\n", repeat(count, |n| format!("{n},\n")))
    }),
    ("bytes of #embed", 50_000_000, |scratch, count| {
        scratch.write("data", (0..count).map(|n| (n % 251) as u8).collect::<Vec<u8>>());
        "const unsigned char data[] = {\n#embed \"data\"\n};\n".to_owned()
    }),
];

fn repeat(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

pub fn measure_growth() -> Result<()> {
    println!("\nWith {GROWTH} times the input: the growth of CPU time and of peak memory, and the larger job's cost:");
    let scratch = Scratch::new();
    for (name, size, source) in SHAPES {
        for level in ["-O0", "-O2"] {
            let cost = |size: usize| {
                scratch.write("shape.c", source(&scratch, size));
                let run = |_| usage_of(scratch.gantry().args([level, "-std=gnu23", "-c", "shape.c"]));
                let mut runs = (0..GROWTH_RUNS).map(run).collect::<Result<Vec<_>>>()?;
                runs.sort_by(|a, b| cpu_seconds(a).total_cmp(&cpu_seconds(b)));
                anyhow::Ok(runs.swap_remove(0))
            };
            let (small, large) = (cost(size / GROWTH)?, cost(size)?);
            let (time, memory) = (cpu_seconds(&large) / cpu_seconds(&small), large.maxrss as f64 / small.maxrss as f64);
            let (seconds, megabytes) = (cpu_seconds(&large), large.maxrss >> 20);
            println!("{time:8.1}{memory:8.1}{seconds:8.2} s{megabytes:6} MiB  {level} {size} {name}");
        }
    }
    Ok(())
}
