//! The table of ratios.

use crate::measure::Build;
use serde::Serialize;

#[derive(Serialize)]
pub struct Row {
    pub workload: String,
    pub compiler: String,
    /// In seconds and bytes.
    pub measured: Figures,
    pub ratios: Figures,
    pub run_seconds: Vec<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    compile_wall: f64,
    compile_cpu: f64,
    compile_memory: f64,
    size: f64,
    run: f64,
}

impl Figures {
    pub fn new(build: &Build, run_seconds: &[f64]) -> Figures {
        Figures {
            compile_wall: build.wall_seconds,
            compile_cpu: build.cpu_seconds,
            compile_memory: build.peak_bytes as f64,
            size: build.size_bytes as f64,
            run: mean(run_seconds.iter().copied()),
        }
    }

    fn columns(self) -> [f64; 5] {
        [self.compile_wall, self.compile_cpu, self.compile_memory, self.size, self.run]
    }

    fn from_columns(column: impl FnMut(usize) -> f64) -> Figures {
        let [compile_wall, compile_cpu, compile_memory, size, run] = std::array::from_fn(column);
        Figures { compile_wall, compile_cpu, compile_memory, size, run }
    }

    pub fn beside(self, baseline: Figures) -> Figures {
        Figures::from_columns(|index| self.columns()[index] / baseline.columns()[index])
    }

    fn cells(self) -> String {
        self.columns().map(|ratio| format!("{ratio:>8.3}")).concat()
    }
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

pub fn print_heading(baseline: &str) {
    println!("Ratios to `{baseline}`: compile time (wall, cpu), the compiler's peak memory, code size and run time.");
    println!("The spread is the standard deviation of the runs.\n");
    let columns = ["wall", "cpu", "memory", "size", "run", "spread"].map(|title| format!("{title:>8}"));
    println!("{:10}{}  compiler", "workload", columns.concat());
}

pub fn print_row(row: &Row) {
    let variance = mean(row.run_seconds.iter().map(|seconds| (seconds / row.measured.run - 1.0).powi(2)));
    println!("{:10}{}{:>7.1}%  {}", row.workload, row.ratios.cells(), variance.sqrt() * 100.0, row.compiler);
}

pub fn print_means(rows: &[Row], compilers: &[String]) {
    println!("\nGeometric means:");
    for compiler in compilers {
        let ratios = rows.iter().filter(|row| row.compiler == *compiler).map(|row| row.ratios.columns());
        let means = Figures::from_columns(|index| mean(ratios.clone().map(|columns| columns[index].ln())).exp());
        println!("{:10}{}{:8}  {compiler}", "", means.cells(), "");
    }
}
