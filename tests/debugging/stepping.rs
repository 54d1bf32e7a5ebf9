//! Stops at every statement of seeded programs, and prints all the variables of all the frames. Whatever optimized code
//! shows in a frame, all at once, the unoptimized program must have had on that line at that moment.

use crate::writer;
use gantry_test_support::{Platform, Run, Scratch, tool};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;
use std::{env, thread};

const UNKNOWN: &str = "<optimized out>";
/// A longer run is cut short here.
const MOST_TICKS: u32 = 50;
/// On x86-64 some functions have the convention of Windows.
const WINDOWS: &str = "-DFOREIGN=__attribute__((ms_abi, noipa))";

/// The count of ticks, the function and the line.
type Moment = (String, String, u32);
/// By the variable's name and the number of the member or element.
type Values = BTreeMap<(String, usize), String>;

#[derive(Default)]
struct Trace {
    frames: BTreeMap<Moment, BTreeSet<Values>>,
    shown: usize,
    hidden: usize,
}

/// The addresses of the rows that start a statement.
fn statements(scratch: &Scratch) -> BTreeSet<String> {
    let table = scratch.inside(tool("llvm-dwarfdump-19", "llvm-19")).args(["--debug-line", "a.exe"]).succeeds();
    let rows = table.lines().filter(|row| row.starts_with("0x") && row.contains("is_stmt") && !row.contains("end_seq"));
    rows.map(|row| row.split_whitespace().next().unwrap().to_owned()).collect()
}

fn run(source: &str, platform: Platform, flags: &str) -> Trace {
    let scratch = &Scratch::new();
    scratch.write("a.c", source);
    let foreign = if platform == Platform::Linux { WINDOWS } else { "-DFOREIGN=" };
    let options = ["-g", "-w", "-no-pie", foreign, "a.c", "-o", "a.exe"];
    scratch.inside(platform.gantry()).args(options).args(flags.split(' ')).succeeds();
    let mut script = "set width 0\nset print frame-arguments all\nset print entry-values no\nset print address off\n\
        set print repeats unlimited\nset auto-solib-add off\nset breakpoint always-inserted on\n"
        .to_owned();
    statements(scratch).iter().for_each(|address| writeln!(script, "break *{address}").unwrap());
    let mut emulator = None;
    let mut gdb = if platform == Platform::Linux {
        script += "run\n";
        tool("gdb", "gdb")
    } else {
        let socket = scratch.root().join("socket");
        emulator = Some(scratch.inside(platform.program("a.exe")).env("QEMU_GDB", &socket).spawn().unwrap());
        while !socket.exists() {
            assert!(emulator.as_mut().is_some_and(|it| it.try_wait().unwrap().is_none()), "QEMU has stopped");
            thread::sleep(Duration::from_millis(10));
        }
        script +=
            &format!("set sysroot /usr/{}-linux-gnu\ntarget remote {}\ncontinue\n", platform.name(), socket.display());
        tool("gdb-multiarch", "gdb-multiarch")
    };
    script += &format!("while $_isvoid($_exitcode) && ticks < {MOST_TICKS}\n");
    script += "printf \"@@@%u\\n\", ticks\nbacktrace full\necho @@@\\n\ncontinue\nend\necho all seen\\n\n";
    scratch.write("script", script);
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", "script", "a.exe"]);
    let finished = scratch.inside(gdb).finish();
    if let Some(mut emulator) = emulator {
        emulator.kill().and_then(|()| emulator.wait()).unwrap();
    }
    assert!(finished.stdout.contains("all seen"), "{flags}: {}", finished.stderr);
    let mut trace = Trace::default();
    finished.stdout.split("@@@").skip(1).step_by(2).for_each(|stop| trace.add_stop(stop));
    trace
}

/// Splits at the commas that are outside braces.
fn arguments(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    })
}

impl Trace {
    fn add_stop(&mut self, stop: &str) {
        let (ticks, frames) = stop.split_once('\n').unwrap();
        for frame in frames.split('#').skip(1) {
            let (heading, locals) = frame.split_once('\n').unwrap();
            let Some((call, line)) = heading.rsplit_once(") at a.c:") else { continue };
            let (name, list) = call.split_once(" (").unwrap();
            let line: u32 = line.parse().unwrap();
            let mut values = Values::new();
            for (variable, text) in arguments(list).chain(locals.lines()).filter_map(|text| text.split_once('=')) {
                let variable = variable.trim();
                let is_set = variable.strip_prefix('v').map_or(variable != "q", |at| at.parse::<u32>().unwrap() < line);
                for (index, leaf) in text.split(',').enumerate().filter(|_| is_set) {
                    let value = leaf.rsplit('=').next().unwrap().trim_matches([' ', '{', '}']);
                    if value == UNKNOWN {
                        self.hidden += 1;
                    } else {
                        self.shown += 1;
                        values.insert((variable.to_owned(), index), value.to_owned());
                    }
                }
            }
            let function = name.split_whitespace().last().unwrap().to_owned();
            self.frames.entry((ticks.to_owned(), function, line)).or_default().insert(values);
        }
    }

    /// `source` has the program's lines.
    fn wrong_values(&self, truth: &Trace, source: &[&str]) -> Vec<String> {
        let mut complaints = Vec::new();
        // Parameters reach their slots only within a function's first line.
        let opens_function = |text: &str| text.contains(" unsigned f") || text.starts_with("__attribute__");
        let is_in_body = |&(_, _, line): &Moment| !opens_function(source[line as usize - 1]);
        for (moment, seen) in self.frames.iter().filter(|(moment, _)| is_in_body(moment)) {
            let real = truth.frames.get(moment).into_iter().flatten();
            let differences = |values: &Values, real: &Values| -> Vec<String> {
                let wrong = values.iter().filter(|&(name, value)| real.get(name) != Some(value));
                wrong.map(|(name, value)| format!("{name:?} is {value}, not {:?}", real.get(name))).collect()
            };
            for values in seen {
                let nearest = real.clone().map(|real| differences(values, real)).min_by_key(Vec::len);
                // A line that the program is not on at that moment has no values to compare with.
                if let Some(wrong) = nearest.filter(|wrong| !wrong.is_empty()) {
                    complaints.push(format!("{moment:?}: {}", wrong.join("; ")));
                }
            }
        }
        complaints
    }
}

/// `GANTRY_SEEDS=FIRST..END` tries others. Gives the share of the values that each build shows.
fn compare(seeds: &[u64], builds: &[(Platform, &str)]) -> Vec<f64> {
    let asked = env::var("GANTRY_SEEDS").ok().map(|range| {
        let (first, end) = range.split_once("..").expect("GANTRY_SEEDS is like 0..100");
        (first.parse().unwrap()..end.parse().unwrap()).collect()
    });
    let (mut counts, mut wrong_frames) = (vec![(0, 0); builds.len()], 0);
    for seed in asked.unwrap_or(seeds.to_vec()) {
        let source = &writer::program(seed);
        // A debugger spends most of its time waiting for its program.
        let traces: Vec<Trace> = thread::scope(|scope| {
            let all = [(Platform::Linux, "-O0")].into_iter().chain(builds.iter().copied());
            let runs: Vec<_> = all.map(|(platform, flags)| scope.spawn(move || run(source, platform, flags))).collect();
            runs.into_iter().map(|run| run.join().unwrap()).collect()
        });
        for (((platform, flags), trace), (shown, hidden)) in builds.iter().zip(&traces[1..]).zip(&mut counts) {
            (*shown, *hidden) = (*shown + trace.shown, *hidden + trace.hidden);
            let wrong = trace.wrong_values(&traces[0], &source.lines().collect::<Vec<_>>());
            wrong_frames += wrong.len();
            let kept = env::temp_dir().join(format!("gantry-stepping-{seed}.c"));
            for complaint in wrong.iter().take(3) {
                std::fs::write(&kept, source).unwrap();
                eprintln!("{}, {} {flags}, {complaint}", kept.display(), platform.name());
            }
        }
    }
    assert_eq!(wrong_frames, 0, "some frames show wrong values");
    counts.into_iter().map(|(shown, hidden)| shown as f64 / (shown + hidden) as f64).collect()
}

#[test]
fn optimized_code_shows_no_wrong_value() {
    let shares = compare(&[2, 4, 10, 33], &["-O1", "-O2", "-O3", "-Os"].map(|level| (Platform::Linux, level)));
    assert!(shares.iter().all(|&share| share > 0.6), "too few values are shown: {shares:?}");
}

#[test]
fn nor_does_it_on_the_other_processors() {
    let shares = compare(&[2, 4], &[(Platform::Aarch64, "-O2"), (Platform::Riscv64, "-O2")]);
    assert!(shares.iter().all(|&share| share > 0.4), "too few values are shown: {shares:?}");
}

#[test]
fn nor_in_the_older_version_of_dwarf() {
    let shares = compare(&[2], &[(Platform::Linux, "-O2 -gdwarf-4")]);
    assert!(shares[0] > 0.6, "too few values are shown: {shares:?}");
}

#[test]
fn the_level_for_debugging_shows_every_value() {
    assert_eq!(compare(&[2], &[(Platform::Linux, "-Og"), (Platform::Aarch64, "-Og")]), [1.0, 1.0]);
}
