//! Timing builds and runs.

use anyhow::{Context, Result, ensure};
use gantry_test_support::corpus::Workload;
use gantry_test_support::{Platform, Run, Scratch};
use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;
use object::{Architecture, BinaryFormat, Object, ObjectSection};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{fs, thread};
use wait4::{ResourceUsage, Wait4};

const COUNTED_SECTIONS: [&str; 5] = [".text", ".rodata", ".srodata", ".rdata", ".data.rel.ro"];

pub struct Compiler {
    pub title: String,
    program: OsString,
    arguments: Vec<String>,
}

pub struct Build {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// Of the file that needed most.
    pub peak_bytes: u64,
    /// Code and read-only data in the objects.
    pub size_bytes: u64,
    program: PathBuf,
    platform: Platform,
}

impl Compiler {
    pub fn new(command: &str, gantry: &Path) -> Result<Compiler> {
        let mut words = shlex::split(command).with_context(|| format!("`{command}` has an open quote"))?.into_iter();
        let program = words.next().context("a compiler's command is empty")?;
        let program = if program == "gantry" { gantry.into() } else { program.into() };
        Ok(Compiler { title: command.to_owned(), program, arguments: words.collect() })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Compiles one file after another, as make does.
    pub fn build(&self, workload: &Workload, folder: &Scratch) -> Result<Build> {
        let objects: Vec<PathBuf> =
            (0..workload.sources.len()).map(|index| folder.path(format!("{index}.o"))).collect();
        let start = Instant::now();
        let usages = workload.sources.iter().zip(&objects).map(|(source, object)| {
            usage_of(self.command().arg("-w").args(&workload.flags).arg("-c").arg(source).arg("-o").arg(object))
        });
        let usages = usages.collect::<Result<Vec<_>>>()?;
        let wall_seconds = start.elapsed().as_secs_f64();

        let program = folder.path("program.exe");
        self.command().args(&objects).args(["-lm", "-o"]).arg(&program).succeeds();
        Ok(Build {
            wall_seconds,
            cpu_seconds: usages.iter().map(cpu_seconds).sum(),
            peak_bytes: usages.iter().map(|usage| usage.maxrss).max().unwrap_or(0),
            size_bytes: objects.iter().map(|object| counted_size(object)).sum::<Result<u64>>()?,
            platform: platform_of(&program)?,
            program,
        })
    }
}

impl Build {
    pub fn program(&self) -> Command {
        self.platform.program(&self.program)
    }
}

/// The CPU seconds of each run of each program, with all of them taking turns on one core.
///
/// A shared machine's speed swings by half from one second to the next. Programs that are time-sliced together
/// meet the same swings, so their ratio holds.
pub fn race(builds: &[Build], runs: usize) -> Result<Vec<Vec<f64>>> {
    let mut core = CpuSet::new();
    core.set(sched_getcpu()?)?;
    let unfinished = AtomicUsize::new(builds.len());
    let run_until_all_finish = |build: &Build| -> Result<Vec<f64>> {
        let run = || -> Result<f64> {
            sched_setaffinity(Pid::from_raw(0), &core)?;
            Ok(cpu_seconds(&usage_of(build.program().stdout(Stdio::null()))?))
        };
        let seconds = (0..runs).map(|_| run()).collect::<Result<Vec<f64>>>();
        unfinished.fetch_sub(1, Ordering::SeqCst);
        let mut seconds = seconds?;
        while unfinished.load(Ordering::SeqCst) > 0 {
            seconds.push(run()?);
        }
        Ok(seconds)
    };
    thread::scope(|scope| {
        let racers: Vec<_> = builds.iter().map(|build| scope.spawn(|| run_until_all_finish(build))).collect();
        racers.into_iter().map(|racer| racer.join().expect("a racer reports its errors")).collect()
    })
}

pub fn usage_of(command: &mut Command) -> Result<ResourceUsage> {
    let ended =
        command.spawn().and_then(|mut child| child.wait4()).with_context(|| format!("cannot run {command:?}"))?;
    ensure!(ended.status.success(), "{} from {command:?}", ended.status);
    Ok(ended.rusage)
}

pub fn cpu_seconds(usage: &ResourceUsage) -> f64 {
    (usage.utime + usage.stime).as_secs_f64()
}

fn platform_of(program: &Path) -> Result<Platform> {
    let bytes = fs::read(program)?;
    let file = object::File::parse(&*bytes)?;
    Ok(match (file.format(), file.architecture()) {
        (BinaryFormat::Pe, _) => Platform::Windows,
        (_, Architecture::Aarch64) => Platform::Aarch64,
        (_, Architecture::Riscv64) => Platform::Riscv64,
        _ => Platform::Linux,
    })
}

fn counted_size(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    let is_counted = |name: &str| COUNTED_SECTIONS.iter().any(|prefix| name.starts_with(prefix));
    Ok(file.sections().filter(|section| section.name().is_ok_and(is_counted)).map(|section| section.size()).sum())
}
