//! Builds the corpus with several compilers in one run, and reports each beside a baseline.

mod measure;
mod report;
mod shapes;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gantry_test_support::corpus::{Workload, workload, workloads};
use gantry_test_support::{Run, Scratch, gantry_path};
use measure::{Build, Compiler};
use report::Row;
use std::fs;
use std::path::PathBuf;

/// Run it as `cargo bench -- [OPTIONS] [WORKLOADS]`. In a command, `gantry` means the one just built.
#[derive(Parser)]
struct Arguments {
    /// The workloads to use [default: those without intrinsics]
    workloads: Vec<String>,
    /// A compiler to measure, with its options; repeat it for several
    #[arg(long, value_name = "COMMAND", default_values = ["gantry -O2", "clang-19 -O2"])]
    cc: Vec<String>,
    /// The compiler that the ratios are taken against
    #[arg(long, value_name = "COMMAND", default_value = "gcc -O2")]
    baseline: String,
    /// The least number of timed runs of each program
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Write every measurement to this file too
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Measure small jobs and huge generated inputs, instead of the corpus
    #[arg(long)]
    shapes: bool,
    /// Measure the workloads that are written with intrinsics, instead of the others
    #[arg(long)]
    vectors: bool,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.shapes {
        return shapes::compare_small_jobs().and_then(|()| shapes::measure_growth());
    }
    let commands = [&arguments.baseline].into_iter().chain(&arguments.cc);
    let compilers = commands.map(|command| Compiler::new(command, &gantry_path())).collect::<Result<Vec<_>>>()?;
    let chosen: Vec<&Workload> = if arguments.workloads.is_empty() {
        workloads().iter().filter(|workload| workload.uses_intrinsics == arguments.vectors).collect()
    } else {
        arguments.workloads.iter().map(|name| workload(name)).collect()
    };

    report::print_heading(&arguments.baseline);
    let mut rows = Vec::new();
    for workload in chosen {
        let measured = measure_workload(workload, &compilers, arguments.runs.into());
        let measured = measured.with_context(|| format!("cannot measure {}", workload.name))?;
        measured.iter().for_each(report::print_row);
        rows.extend(measured);
    }
    report::print_means(&rows, &arguments.cc);
    if let Some(path) = arguments.json {
        fs::write(&path, serde_json::to_string_pretty(&rows)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// A row for each compiler. The first is the baseline.
fn measure_workload(workload: &Workload, compilers: &[Compiler], runs: usize) -> Result<Vec<Row>> {
    let folders: Vec<Scratch> = compilers.iter().map(|_| Scratch::new()).collect();
    let builds = compilers.iter().zip(&folders).map(|(compiler, folder)| compiler.build(workload, folder));
    let builds = builds.collect::<Result<Vec<Build>>>()?;

    let expected = builds[0].program().succeeds();
    for (compiler, build) in compilers.iter().zip(&builds).skip(1) {
        ensure!(build.program().succeeds() == expected, "the build by `{}` prints something else", compiler.title);
    }
    let times = measure::race(&builds, runs)?;
    let figures: Vec<_> = builds.iter().zip(&times).map(|(build, times)| report::Figures::new(build, times)).collect();
    let rows = compilers.iter().zip(&figures).zip(times).map(|((compiler, &measured), run_seconds)| Row {
        workload: workload.name.clone(),
        compiler: compiler.title.clone(),
        measured,
        ratios: measured.beside(figures[0]),
        run_seconds,
    });
    Ok(rows.collect())
}
