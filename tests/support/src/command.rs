//! Running a command to its end.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Only there to stop a program that would never end.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Finished {
    pub status: ExitStatus,
    /// With Windows line ends made plain.
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn finish_with_input(&mut self, input: &[u8]) -> Finished;

    fn finish(&mut self) -> Finished {
        self.finish_with_input(b"")
    }

    /// Standard output. Panics with all that the command said unless it exits with 0.
    fn succeeds(&mut self) -> String;

    /// Standard error. Panics unless the command exits with 1, as a clean error does.
    fn fails(&mut self) -> String;
}

impl Run for Command {
    fn finish_with_input(&mut self, input: &[u8]) -> Finished {
        // Files, since Wine's server would hold a pipe open long after the program ends.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        self.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let Some(status) = child.wait_timeout(PATIENCE).unwrap() else {
            child.kill().and_then(|()| child.wait()).unwrap();
            panic!("{self:?} did not end");
        };
        Finished { status, stdout: contents(stdout), stderr: contents(stderr) }
    }

    #[track_caller]
    fn succeeds(&mut self) -> String {
        let Finished { status, stdout, stderr } = self.finish();
        assert!(status.success(), "{status} from {self:?}\n{stdout}{stderr}");
        stdout
    }

    #[track_caller]
    fn fails(&mut self) -> String {
        let Finished { status, stdout, stderr } = self.finish();
        assert!(status.code() == Some(1), "expected an error, but got {status} from {self:?}\n{stdout}{stderr}");
        stderr
    }
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    String::from_utf8_lossy(&bytes).replace("\r\n", "\n")
}
