//! The project's chores.

mod dist;
mod hosts;
mod packages;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the Debian packages that the tests need, or name them if this user cannot
    Setup,
    /// Do that, and run every test
    Test,
    /// Try Gantry on generated programs for as long as asked; its --help says how
    #[command(disable_help_flag = true)]
    Generate {
        #[arg(allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Build Gantry and pack it into target/dist
    Dist,
    /// Build gantry.exe, which runs on Windows, and print its folder
    BuildWindows,
    /// Build Gantry for AArch64 Linux, and print its folder
    BuildAarch64 {
        /// Optimize it
        #[arg(long)]
        release: bool,
    },
    /// Type-check the workspace for macOS
    CheckMacos,
}

fn main() -> Result<()> {
    let task = Task::parse();
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match task {
        Task::Setup => packages::install_missing(),
        Task::Test => packages::install_missing().and_then(|()| {
            run(cargo().args(["test", "--workspace", "--exclude=gantry-fuzz", "--locked", "--no-fail-fast"]))
        }),
        Task::Generate { options } => generate(&options),
        Task::Dist => dist::pack(),
        Task::BuildWindows => hosts::build_for_windows().map(|folder| println!("{}", folder.display())),
        Task::BuildAarch64 { release } => {
            hosts::build_for_aarch64(release).map(|folder| println!("{}", folder.display()))
        }
        Task::CheckMacos => hosts::check_for_macos(),
    }
}

fn generate(options: &[String]) -> Result<()> {
    let mut generators = cargo();
    generators.args(["run", "--quiet", "--package=gantry-generators", "--"]).args(options);
    if env::var_os("GANTRY").is_none() {
        run(cargo().args(["build", "--bin=gantry"]))?;
        generators.env("GANTRY", target_folder()?.join("debug/gantry"));
    }
    run(&mut generators)
}

fn target_folder() -> Result<PathBuf> {
    Ok(std::path::absolute(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?)
}

fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // These describe xtask itself, and some build scripts run again whenever they change.
    let is_about_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_about_xtask)) {
        command.env_remove(name);
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "{} ended with {status}", command.get_program().display());
    Ok(())
}
