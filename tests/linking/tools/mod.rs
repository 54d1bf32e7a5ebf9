//! `strip`, `objcopy`, `nm`, `size` and `dlltool` beside GNU's.

mod copies;
mod faults;
mod import_libraries;
mod listings;
mod programs;

use crate::support::Project;
use gantry_test_support::{Platform, Run};

const PLATFORMS: [Platform; 4] = [Platform::Linux, Platform::Windows, Platform::Aarch64, Platform::Riscv64];

const LIBRARY: &str = r#"
int puts(const char *);
int counter = 1, zero, tentative __attribute__((common));
const int limit = 2;
static int hidden_count = 3;
__attribute__((section(".extra"))) char spare[8] = "spare";
__attribute__((weak)) int replaceable(void) { return 4; }
static int helper(void) { return counter + hidden_count++; }
int with_a_long_name(void) { return puts("hi") < 0 ? 0 : helper() + limit + zero + tentative; }
#ifdef __ELF__
__thread int own = 1, own_zero;
__attribute__((visibility("hidden"))) int inner(void) { return own + own_zero; }
extern int absent __attribute__((weak));
int *maybe = &absent;
#endif
"#;
const MAIN: &str = "int with_a_long_name(void);\nint main(void) { return with_a_long_name() != 6; }\n";

/// Has GCC's `a.o`, `main.o`, `both.a` and the program `gcc.exe`, all with debug information.
fn built(platform: Platform) -> Project {
    let project = Project::new(platform);
    project.write("a.c", LIBRARY).write("main.c", MAIN).gcc("-c -g -fPIC a.c main.c").succeeds();
    project.gcc("a.o main.o -o gcc.exe").succeeds();
    project.binutil("ar", "rc both.a a.o main.o").succeeds();
    project
}

impl Project {
    /// What GNU's tool prints for a whole command line.
    #[track_caller]
    fn gnu(&self, line: &str) -> String {
        let (tool, rest) = line.split_once(' ').unwrap();
        self.binutil(tool, rest).env("LC_ALL", "C").succeeds()
    }

    #[track_caller]
    fn ours(&self, line: &str) -> String {
        self.subcommand(line).succeeds()
    }

    #[track_caller]
    fn assert_runs(&self, program: &str) {
        assert_eq!(self.program(program).succeeds(), "hi\n");
    }
}
