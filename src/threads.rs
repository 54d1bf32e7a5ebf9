//! The thread pool, sized by the machine, its limits, `GANTRY_THREADS` and make's jobserver.

use crate::commands::shell;
use crate::interrupts::Interrupts;
use anyhow::{Context, Result};
use gantry_toolchain::Temporary;
use std::env;
use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::{Arc, Mutex};

/// Room for the deepest nesting that the front end allows. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;
/// Beyond this, starting a thread costs a typical file more than the thread saves.
const MOST_THREADS: usize = 16;
/// Under a limit on the address space, the stacks together get no more than this fraction of it.
const STACK_SHARE: usize = 8;

/// Runs `work` in the pool, while this thread waits for an interrupt.
pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let interrupts = Interrupts::watch();
    let stack_budget = address_space_limit().unwrap_or(usize::MAX) / STACK_SHARE;
    let (threads, tokens) = choose_threads((stack_budget / STACK_BYTES).max(1))?;
    let tokens = Arc::new(Mutex::new(tokens));
    let give_back = move || drop(tokens.lock().map(|mut held| held.take()));
    let clean_up = {
        let give_back = give_back.clone();
        move || {
            shell::end_running_test();
            Temporary::remove_all();
            give_back();
        }
    };
    gantry_host::before_fatal_exit(clean_up.clone());

    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES.min(stack_budget));
    let mut result = None;
    let started = pool.build_global().map(|()| {
        rayon::in_place_scope(|scope| {
            let release = interrupts.release();
            scope.spawn(|_| {
                result = Some(work());
                release();
            });
            interrupts.wait(clean_up);
        })
    });
    give_back();
    started.context("cannot start threads; GANTRY_THREADS=1 needs the least memory")?;
    Ok(result.expect("the scope waits for its work"))
}

/// How many threads to start, and the job slots that were taken for them.
fn choose_threads(most: usize) -> Result<(usize, Option<Tokens>)> {
    if let Ok(count) = env::var("GANTRY_THREADS") {
        let count: NonZero<usize> = count.parse().context("GANTRY_THREADS must be a number above 0")?;
        return Ok((count.get().min(most), None));
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS).min(most);
    let Some(address) = jobserver_address() else { return Ok((cores, None)) };
    let tokens = Tokens::take(&address, cores - 1);
    let taken = tokens.as_ref().map_or(0, |tokens| tokens.bytes.len());
    Ok((1 + taken, tokens))
}

/// The lower of `ulimit -v` and `ulimit -d`, both of which count a stack's unused part.
#[cfg(target_os = "linux")]
fn address_space_limit() -> Option<usize> {
    use nix::sys::resource::{Resource, getrlimit};
    let limits = [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].map(getrlimit);
    limits.into_iter().flatten().filter_map(|(soft, _)| usize::try_from(soft).ok()).min()
}

#[cfg(not(target_os = "linux"))]
fn address_space_limit() -> Option<usize> {
    None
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
    if pipe_at(&ends[0])? != pipe_at(&ends[1])? {
        return None;
    }
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&ends[0]).ok()
}

#[cfg(not(target_os = "linux"))]
fn open_jobserver(_address: &str) -> Option<File> {
    None
}
