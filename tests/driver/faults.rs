//! A machine that misbehaves: its cache, its signals, its streams and its limits.

use gantry_test_support::{Run, Scratch, gantry_path, tool};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

/// It needs the standard plugins and a helper of the runtime.
const DIVIDES: &str =
    "int main(int count, char **words) { volatile __int128 wide = count; return wide / (count + 1); }";

/// A folder with its own cache and its own place for temporary files.
struct Machine(Scratch);

impl Machine {
    fn new() -> Machine {
        let scratch = Scratch::new();
        scratch.write("a.c", DIVIDES);
        fs::create_dir(scratch.path("temporary")).unwrap();
        Machine(scratch)
    }

    fn inside(&self, command: Command) -> Command {
        let mut command = self.0.inside(command);
        command.env("GANTRY_CACHE_DIR", self.0.path("cache")).env("TMPDIR", self.0.path("temporary"));
        command
    }

    fn gantry(&self) -> Command {
        self.inside(Command::new(gantry_path()))
    }

    /// The script has Gantry as `$0`.
    fn shell(&self, script: &str) -> Command {
        let mut shell = self.inside(Command::new("sh"));
        shell.args(["-c", script]).arg(gantry_path());
        shell
    }

    fn build_and_run(&self) {
        self.gantry().args(["-O2", "a.c", "-o", "a"]).succeeds();
        Command::new(self.0.path("a")).succeeds();
    }

    fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.0.path(folder)).into_iter().map(Result::unwrap);
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    fn loads_from_cache(&self) -> bool {
        let loader = self.gantry().env("LD_DEBUG", "files").args(["-O2", "-c", "a.c"]).finish();
        assert!(loader.status.success());
        loader.stderr.contains(&format!("calling init: {}", self.0.path("cache").display()))
    }

    fn is_empty(&self, folder: &str) -> bool {
        fs::read_dir(self.0.path(folder)).unwrap().next().is_none()
    }
}

#[test]
fn a_damaged_cache_entry_is_made_again() {
    let machine = Machine::new();
    machine.build_and_run();
    let entries = machine.files_in("cache");
    let read_all = || entries.iter().map(|entry| fs::read(entry).unwrap()).collect::<Vec<_>>();
    let sound = read_all();
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes.reverse()];
    for damage in damages {
        for entry in entries.iter().filter(|entry| !entry.starts_with(machine.0.path("cache/checksums"))) {
            let mut bytes = fs::read(entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        machine.build_and_run();
        assert!(read_all() == sound);
    }
}

#[test]
fn nothing_is_loaded_from_where_another_user_can_write() {
    let machine = Machine::new();
    assert!(machine.loads_from_cache());
    let library = machine.files_in("cache/plugins").remove(0);
    for folder in library.ancestors().skip(1).take_while(|folder| folder.starts_with(machine.0.root())) {
        for mode in [0o770, 0o707] {
            fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
            assert!(!machine.loads_from_cache(), "{} with mode {mode:o}", folder.display());
        }
        fs::set_permissions(folder, Permissions::from_mode(0o700)).unwrap();
    }
    fs::set_permissions(&library, Permissions::from_mode(0o666)).unwrap();
    assert!(machine.loads_from_cache());
    assert_eq!(library.metadata().unwrap().permissions().mode() & 0o022, 0, "the entry is made again");
}

#[test]
fn a_cache_that_runs_no_code_is_no_obstacle() {
    let machine = Machine::new();
    let script = r#"mkdir cache && mount -t tmpfs -o noexec,mode=700 none cache && "$0" -O2 a.c -o a && ls cache"#;
    let mut private_mounts = machine.inside(tool("unshare", "util-linux"));
    let listed = private_mounts.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(gantry_path()).succeeds();
    assert!(listed.contains("plugins"));
    Command::new(machine.0.path("a")).succeeds();
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT] {
        let machine = Machine::new();
        machine.shell("mkfifo never.c").succeeds();
        // The first source's object is written, and the second source never comes.
        let mut compiler = machine.inside(tool("env", "coreutils"));
        compiler.arg("--default-signal").arg(gantry_path()).args(["a.c", "never.c"]);
        let mut child = compiler.env("GANTRY_THREADS", "2").spawn().unwrap();
        while machine.files_in("temporary").is_empty() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
        assert!(machine.is_empty("temporary"));
    }
}

#[test]
fn an_output_that_passes_the_size_limit_leaves_nothing() {
    let machine = Machine::new();
    machine.0.write("large.c", "char large[4000000] = {1};");
    machine.shell(r#"mkdir out && "$0" -c large.c"#).succeeds();
    for command in ["-c large.c -o out/large.o", "ar rc out/large.a large.o", "-shared large.o -o out/large.so"] {
        assert!(!machine.shell(&format!(r#"ulimit -f 2000; "$0" {command}"#)).finish().status.success());
        assert!(machine.is_empty("out") && machine.is_empty("temporary"), "{command}");
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let machine = Machine::new();
    // Opening the pipe waits until Gantry reads it.
    let script =
        r#"mkfifo late.c; trap '' HUP; "$0" -c late.c & exec 3> late.c; kill -HUP $!; cat a.c >&3; exec 3>&-; wait $!"#;
    machine.shell(script).succeeds();
    assert!(machine.0.path("late.o").is_file());
}

#[test]
fn messages_that_cannot_be_written_stop_nothing() {
    let machine = Machine::new();
    machine.0.write("warns.c", "int main(void) { int *p = 1; return !p; }");
    let status = |arguments: &[&str]| {
        let full = File::options().write(true).open("/dev/full").unwrap();
        machine.gantry().args(arguments).stderr(full).status().unwrap().code()
    };
    assert_eq!(status(&["-v", "warns.c", "-o", "warns"]), Some(0));
    assert_eq!(status(&["ar", "r", "new.a", "warns"]), Some(0));
    assert_eq!(status(&["missing.c"]), Some(1));
}

#[test]
fn a_small_address_space_is_enough() {
    let machine = Machine::new();
    let depth = 4000;
    machine
        .0
        .write("deep.c", format!("int deep(int x) {{ return {}x{}; }}", "-(".repeat(depth / 2), ")".repeat(depth / 2)));
    for limit in ["-v", "-d"] {
        machine.shell(&format!(r#"ulimit {limit} 300000; "$0" -O2 a.c deep.c -o a && ./a"#)).succeeds();
    }
}
