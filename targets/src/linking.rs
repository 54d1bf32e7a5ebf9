//! Where a target's C library may be found, and what a link against it is made of.

use serde::Deserialize;

/// The places of a C library. Relative folders are looked up under its root, and those that exist are used in order.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct SysrootLayout {
    /// Where the root may be inside a folder that the user names or that a package unpacks to.
    pub nested_roots: Vec<String>,
    pub include_folders: Vec<String>,
    pub library_folders: Vec<String>,
    /// The file, in one of the library folders, that shows that the library is installed.
    pub marker: String,
    pub system: Vec<SystemRoot>,
    pub packages: Vec<PackageSet>,
    pub variants: Vec<Variant>,
    /// The folder of the runtime sources that holds the embedded C library interface, if the target has one.
    pub builtin: Option<String>,
    /// The triple whose sysroot adds this platform's own headers and libraries to the embedded interface.
    pub platform_headers_triple: Option<String>,
    /// The triple whose C library lends the kernel's headers, where this one comes without them.
    pub kernel_headers_triple: Option<String>,
}

/// A place where a system's packages put the C library.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SystemRoot {
    pub name: String,
    /// An absolute path, or `$NAME` for the folder in an environment variable.
    pub root: String,
    /// Whether the place holds this target's library only when Gantry itself runs on the target.
    #[serde(default)]
    pub native: bool,
    /// The folders under this root, where they are not the usual ones.
    pub include_folders: Option<Vec<String>>,
    pub library_folders: Option<Vec<String>>,
}

/// The conda-forge packages that make one sysroot. A triple without a version gets the first set.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PackageSet {
    pub libc_version: Option<String>,
    pub specifications: Vec<String>,
}

/// A build of the C library, known by one library file being a copy of another, whose headers need a macro.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Variant {
    pub file: String,
    pub copy_of: String,
    pub define: String,
}

/// The parts of a link line. The libraries are linker arguments.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Linking {
    /// The name that `ld -m` takes.
    pub emulation: String,
    /// The dynamic loader that programs ask for.
    pub interpreter: Option<String>,
    /// Whether programs are static unless they link a shared library by name.
    pub static_by_default: bool,
    pub start_files: StartFiles,
    pub end_files: Vec<String>,
    pub libraries: Vec<String>,
    /// The libraries that `-mwindows` adds.
    pub gui_libraries: Vec<String>,
    /// Libraries that are linked statically from an added sysroot, since a program could not find their DLLs.
    pub static_when_added: Vec<String>,
    /// The folders of runtime sources that stand in for GCC's library, the most often needed first.
    pub runtime: Vec<String>,
    /// Whether the C library loads libgcc_s to unwind, so that a dynamic program can have no other unwinder.
    pub loads_libgcc: bool,
}

/// The C library's objects that go first, for each kind of output.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct StartFiles {
    pub fixed: Vec<String>,
    pub pie: Vec<String>,
    pub static_pie: Vec<String>,
    pub shared: Vec<String>,
    /// For a program that starts at `wmain` or `wWinMain`.
    pub unicode: Vec<String>,
}
