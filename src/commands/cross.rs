//! `gantry cross`: what build systems need in order to build for a target.

use crate::driver::{gcc_version, output};
use crate::messages;
use crate::options::Options;
use anyhow::{Context, Result, ensure};
use gantry_targets::{Backend, Target};
use gantry_toolchain::{CLibrary, Origin, sysroots};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// CMake and Meson look for these where a build has `-flto`.
const LTO_TOOLS: [&str; 3] = ["gcc-ar", "gcc-ranlib", "gcc-nm"];

/// Make TRIPLE-gcc and its companions, a CMake toolchain file and a Meson cross file in a folder
#[derive(clap::Args)]
pub struct Arguments {
    triple: String,
    folder: PathBuf,
}

struct Setup {
    target: Target,
    folder: PathBuf,
    /// What the tools' names start with in the toolchain files.
    prefix: String,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let target = Target::find(&arguments.triple)?;
    let library = CLibrary::find(&target, None)?;
    let folder = std::path::absolute(&arguments.folder)?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot make the folder '{}'", folder.display()))?;
    let prefix = if target.libc_version.is_some() { sysroots::name_of(&target) } else { target.gnu_triple.clone() };
    let setup = Setup { target, folder, prefix };
    let gantry = std::env::current_exe()?;
    for prefix in [&setup.prefix, &arguments.triple] {
        setup.tools().chain(LTO_TOOLS).try_for_each(|tool| link(&gantry, &setup.path(prefix, tool)))?;
    }
    let (cmake, meson) = (setup.folder.join("toolchain.cmake"), setup.folder.join("meson.ini"));
    output::write(&cmake, setup.cmake(&library).as_bytes())?;
    output::write(&meson, setup.meson(&library).as_bytes())?;
    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    let (folder, cmake, meson, prefix) = (quoted(&setup.folder)?, quoted(&cmake)?, quoted(&meson)?, &setup.prefix);
    let recipes = format!(
        "Autoconf  PATH={folder}:$PATH ./configure --host={prefix}\n\
         Make      PATH={folder}:$PATH make CC={prefix}-gcc AR={prefix}-ar\n\
         CMake     cmake -B build --toolchain {cmake}\n\
         Meson     meson setup build --cross-file {meson}\n"
    );
    output::write("-".as_ref(), recipes.as_bytes())?;
    library.advice(&setup.target).inspect(|advice| messages::say(&format!("gantry: note: {advice}\n")));
    Ok(ExitCode::SUCCESS)
}

impl Setup {
    fn is_windows(&self) -> bool {
        match self.target.backend {
            Backend::Coff => true,
            Backend::Elf => false,
        }
    }

    fn tools(&self) -> impl Iterator<Item = &str> {
        let for_windows = ["windres", "dlltool", "lib"].into_iter().filter(|_| self.is_windows());
        ["gcc", "cc", "ar", "ranlib", "ld", "nm", "objdump", "objcopy", "strip", "size"].into_iter().chain(for_windows)
    }

    fn path(&self, prefix: &str, tool: &str) -> PathBuf {
        self.folder.join(format!("{prefix}-{tool}{}", std::env::consts::EXE_SUFFIX))
    }

    fn processor(&self) -> &str {
        self.target.gnu_triple.split('-').next().unwrap_or_default()
    }

    /// The command that runs a build's tests, if they need Wine or QEMU and it is installed.
    fn emulator(&self, library: &CLibrary) -> Option<Vec<PathBuf>> {
        if self.is_windows() {
            return which::which("wine").ok().filter(|_| !cfg!(windows)).map(|wine| vec![wine]);
        }
        // Meson stops if it cannot run a program, and only a system's package is sure to have all that it loads.
        let can_run = cfg!(target_os = "linux") && matches!(library.origin, Origin::System(_));
        if !can_run || self.processor() == std::env::consts::ARCH {
            return None;
        }
        let name = format!("qemu-{}", self.processor());
        let qemu = which::which(&name).or_else(|_| which::which(name + "-static")).ok()?;
        Some(vec![qemu, "-L".into(), library.root.clone()])
    }

    fn cmake(&self, library: &CLibrary) -> String {
        let quote = |path: &Path| {
            let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
        };
        let mut settings = vec![
            ("SYSTEM_NAME", if self.is_windows() { "Windows" } else { "Linux" }.to_owned()),
            ("SYSTEM_PROCESSOR", self.processor().to_owned()),
        ];
        let tools = [
            ("C_COMPILER", "gcc"),
            ("AR", "ar"),
            ("RANLIB", "ranlib"),
            ("NM", "nm"),
            ("LINKER", "ld"),
            ("OBJDUMP", "objdump"),
            ("OBJCOPY", "objcopy"),
            ("STRIP", "strip"),
            ("DLLTOOL", "dlltool"),
            ("RC_COMPILER", "windres"),
        ];
        let tools = tools.into_iter().filter(|(_, tool)| self.tools().any(|made| made == *tool));
        settings.extend(tools.map(|(variable, tool)| (variable, quote(&self.path(&self.prefix, tool)))));
        if let Some(command) = self.emulator(library) {
            let words: Vec<String> = command.iter().map(|word| quote(word)).collect();
            settings.push(("CROSSCOMPILING_EMULATOR", words.join(" ")));
        }
        let mut lines: Vec<String> =
            settings.iter().map(|(name, value)| format!("set(CMAKE_{name} {value})\n")).collect();
        lines.push(cmake_without_cpp(&quote(&self.path(&self.prefix, "gcc"))));
        // Unless the C library is the host's own, the host's headers and libraries are of no use.
        if library.root != Path::new("/") {
            let list = |folders: &[PathBuf]| folders.iter().map(|folder| quote(folder)).collect::<Vec<_>>().join(" ");
            // Debian's musl lies among the host's files, so only its own folders may be searched.
            let roots = if library.root == Path::new("/usr") {
                let (headers, libraries) = (list(&library.include_folders), list(&library.library_folders));
                lines.push(format!("list(APPEND CMAKE_SYSTEM_INCLUDE_PATH {headers})\n"));
                lines.push(format!("list(APPEND CMAKE_SYSTEM_LIBRARY_PATH {libraries})\n"));
                format!("{headers} {libraries}")
            } else {
                quote(if library.root.is_absolute() { &library.root } else { &self.folder })
            };
            lines.push(format!("list(APPEND CMAKE_FIND_ROOT_PATH {roots} ${{CMAKE_PREFIX_PATH}})\n"));
            let modes = [("PROGRAM", "NEVER"), ("LIBRARY", "ONLY"), ("INCLUDE", "ONLY"), ("PACKAGE", "ONLY")];
            lines.extend(modes.map(|(kind, mode)| format!("set(CMAKE_FIND_ROOT_PATH_MODE_{kind} {mode})\n")));
        }
        lines.concat()
    }

    /// Meson reads a backslash in these files as itself, and has a quote in a string only between triple quotes.
    fn meson(&self, library: &CLibrary) -> String {
        let quote = |path: &PathBuf| format!("'''{}'''", path.display());
        let others = self.tools().filter(|tool| !["gcc", "cc", "ld", "lib"].contains(tool));
        let tools = [("c", "gcc")].into_iter().chain(others.map(|tool| (tool, tool)));
        let lines = tools.map(|(key, tool)| format!("{key} = {}\n", quote(&self.path(&self.prefix, tool))));
        let mut binaries: String = lines.collect();
        if let Some(command) = self.emulator(library) {
            let words: Vec<String> = command.iter().map(quote).collect();
            binaries += &format!("exe_wrapper = [{}]\n", words.join(", "));
        }
        let (system, processor) = (if self.is_windows() { "windows" } else { "linux" }, self.processor());
        format!(
            "[binaries]\n{binaries}\n[host_machine]\nsystem = '{system}'\ncpu_family = '{processor}'\n\
             cpu = '{processor}'\nendian = 'little'\n"
        )
    }
}

/// Many projects enable C++ and have none. For one that has, Gantry says that it cannot compile it.
fn cmake_without_cpp(compiler: &str) -> String {
    // For a compiler that it does not know, CMake goes back to Microsoft's names for every language's libraries.
    let settings = [
        ("CXX_COMPILER", compiler),
        ("CXX_COMPILER_ID", "GNU"),
        ("CXX_COMPILER_VERSION", &gcc_version(&Options::default())),
        ("CXX_COMPILER_ID_RUN", "TRUE"),
        ("CXX_COMPILER_FORCED", "TRUE"),
    ];
    let settings: String = settings.iter().map(|(name, value)| format!("  set(CMAKE_{name} {value})\n")).collect();
    format!("if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{{CXX}})\n{settings}endif()\n")
}

/// Replaces only a link, or a copy of Gantry, so that a real tool of the same name is never lost.
fn link(gantry: &Path, path: &Path) -> Result<()> {
    if let Ok(found) = path.symlink_metadata() {
        let is_ours = match path.read_link() {
            Ok(target) => !path.exists() || target.file_name() == gantry.file_name(),
            Err(_) => found.len() == gantry.metadata()?.len(),
        };
        ensure!(is_ours, "'{}' exists and is not a link to Gantry; choose another folder", path.display());
        std::fs::remove_file(path)?;
    }
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(gantry, path);
    #[cfg(not(unix))]
    let made = std::fs::hard_link(gantry, path).or_else(|_| std::fs::copy(gantry, path).map(drop));
    made.with_context(|| format!("cannot make '{}'", path.display()))
}
