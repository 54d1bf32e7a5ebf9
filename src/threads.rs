//! The thread pool, sized by the machine, `GANTRY_THREADS` and make's jobserver.

use anyhow::{Context, Result};
use std::env;
use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::{Arc, Mutex};

/// Room for the deepest nesting that the front end allows. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;
/// Beyond this, starting a thread costs a typical file more than the thread saves.
const MOST_THREADS: usize = 16;

/// Runs `work` in the pool.
pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let tokens = Arc::new(Mutex::new(None));
    let threads = match env::var("GANTRY_THREADS") {
        Ok(count) => count.parse::<NonZero<usize>>().context("GANTRY_THREADS must be a number above 0")?.get(),
        Err(_) => {
            let cores = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
            match jobserver_address() {
                Some(address) => {
                    let taken = Tokens::take(&address, cores - 1);
                    let count = taken.as_ref().map_or(0, |tokens| tokens.bytes.len());
                    tokens.lock().expect("nothing else has it yet").replace(taken);
                    1 + count
                }
                None => cores,
            }
        }
    };
    let give_back = move || drop(tokens.lock().map(|mut held| held.take()));
    gantry_host::before_fatal_exit(give_back.clone());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let result = pool.build_global().map(|()| rayon::scope(|_| work()));
    give_back();
    result.context("cannot start threads; GANTRY_THREADS=1 needs the least memory")
}

fn jobserver_address() -> Option<String> {
    let flags = env::var("CARGO_MAKEFLAGS").or_else(|_| env::var("MAKEFLAGS")).ok()?;
    flags.split(' ').rev().find_map(|flag| flag.strip_prefix("--jobserver-auth=")).map(str::to_owned)
}

/// The job slots that make had free when Gantry started. They go back when this is dropped.
struct Tokens {
    pipe: File,
    bytes: Vec<u8>,
}

impl Tokens {
    fn take(address: &str, wanted: usize) -> Option<Tokens> {
        let mut pipe = open_jobserver(address)?;
        let mut bytes = vec![0; wanted];
        let taken = pipe.read(&mut bytes).ok()?;
        bytes.truncate(taken);
        Some(Tokens { pipe, bytes })
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        // If make has gone, nobody is waiting for them.
        let _ = self.pipe.write_all(&self.bytes);
    }
}

/// Opens the pipe by its path: the `jobserver` crate adopts descriptors, which takes `unsafe`.
#[cfg(target_os = "linux")]
fn open_jobserver(address: &str) -> Option<File> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
    let pipe_at = |path: &str| Some(std::fs::metadata(path).ok().filter(|found| found.file_type().is_fifo())?.ino());
    let ends = match address.strip_prefix("fifo:") {
        Some(path) => [path, path].map(str::to_owned),
        None => <[&str; 2]>::from(address.split_once(',')?).map(|descriptor| format!("/proc/self/fd/{descriptor}")),
    };
    // Make closes the descriptors for most commands, and their numbers may have been used again.
    (pipe_at(&ends[0])? == pipe_at(&ends[1])?).then_some(())?;
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&ends[0]).ok()
}

#[cfg(not(target_os = "linux"))]
fn open_jobserver(_address: &str) -> Option<File> {
    None
}
