//! `cargo xtask generate`: tries Gantry on generated programs for as long as asked.

use clap::{Parser, ValueEnum};
use gantry_generators::{Family, Report, Subject, Trials};
use gantry_test_support::Platform;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

/// Tries Gantry, or the copy that GANTRY names, on generated programs
#[derive(Parser)]
#[command(bin_name = "cargo xtask generate")]
struct Options {
    /// How long to go on starting new seeds; with 0, only the first is run
    #[arg(long, default_value_t = 1.0)]
    minutes: f64,
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only these families
    #[arg(long, value_delimiter = ',')]
    family: Vec<Family>,
    /// Only these of linux, windows, musl, aarch64 and riscv64
    #[arg(long, value_delimiter = ',', value_parser = platform_named)]
    target: Vec<Platform>,
    /// How many programs to try at once [default: one for each processor]
    #[arg(long)]
    jobs: Option<std::num::NonZeroUsize>,
    /// Where to keep the programs that fail
    #[arg(long, default_value = "target/generated")]
    keep: PathBuf,
    /// Split every program over files, and build it with -flto
    #[arg(long, conflicts_with = "audit")]
    split: bool,
    /// Build with --validate-passes, which also finds the faults that the programs' own inputs miss
    #[arg(long, conflicts_with = "audit")]
    validate: bool,
    /// Check the programs themselves, with GCC's and Clang's sanitizers
    #[arg(long, conflicts_with = "target")]
    audit: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let families = if options.family.is_empty() { Family::value_variants() } else { &options.family };
    let platforms = if options.target.is_empty() { all_platforms() } else { options.target };
    let subject = match (options.audit, options.split) {
        (true, _) => Subject::Generators,
        (_, true) => Subject::WholePrograms(platforms),
        _ => Subject::Gantry(platforms),
    };
    let trials = Trials::new(subject, options.keep).with_validation(options.validate);
    let start = Instant::now();
    let has_time = || start.elapsed().as_secs_f64() < 60.0 * options.minutes;
    let seeds = (options.seed..).take_while(|&seed| seed == options.seed || has_time());
    let programs = Mutex::new(seeds.flat_map(|seed| families.iter().map(move |&family| (family, seed))));
    let reports = Mutex::new(Vec::new());
    let next_program = || programs.lock().unwrap().next();
    let jobs = options.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some((family, seed)) = next_program() {
                    let report = trials.run(family, seed);
                    report.failures.iter().for_each(|failure| println!("{failure}"));
                    reports.lock().unwrap().push(report);
                }
            });
        }
    });
    summarize(&reports.into_inner().unwrap(), options.seed, families.len())
}

fn summarize(reports: &[Report], first_seed: u64, families: usize) -> ExitCode {
    let total = |count: fn(&Report) -> usize| reports.iter().map(count).sum::<usize>();
    let (builds, tests) = (total(|report| report.builds), total(|report| report.tests_run));
    let failures = total(|report| report.failures.len());
    let last_seed = first_seed + (reports.len() / families) as u64 - 1;
    println!("seeds {first_seed} to {last_seed}: {builds} builds, {tests} tests run, {failures} failed");
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn all_platforms() -> Vec<Platform> {
    [&Platform::ALL[..], &Platform::PORTS].concat()
}

fn platform_named(name: &str) -> Result<Platform, &'static str> {
    let found = all_platforms().into_iter().find(|platform| platform.name() == name);
    found.ok_or("the targets are linux, windows, musl, aarch64 and riscv64")
}
