//! The signals that ask a process to end. Gantry cleans up, and then dies of the signal as its parent expects.

pub use system::Interrupts;

#[cfg(target_os = "linux")]
mod system {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;
    use std::io::Read;

    const WATCHED: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];

    /// `None` where the process cannot watch, so that signals keep their usual effect.
    pub struct Interrupts(Option<Signals>);

    impl Interrupts {
        pub fn watch() -> Interrupts {
            let ignored = ignored_signals().unwrap_or(0);
            let watched = WATCHED.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
            Interrupts(Signals::new(watched).ok())
        }

        /// What another thread calls to end [`Interrupts::wait`].
        pub fn release(&self) -> impl FnOnce() + Send + use<> {
            let handle = self.0.as_ref().map(Signals::handle);
            move || handle.iter().for_each(|handle| handle.close())
        }

        pub fn wait(self, clean_up: impl FnOnce()) {
            let Some(mut signals) = self.0 else { return };
            let before_release = signals.forever().next();
            if let Some(signal) = before_release.or_else(|| signals.pending().next()) {
                clean_up();
                let _ = emulate_default_handler(signal);
            }
        }
    }

    /// One bit for each signal that the parent has set aside, as `nohup` does. Asking `sigaction` takes `unsafe`.
    fn ignored_signals() -> Option<u64> {
        let mut status = String::with_capacity(4096);
        std::fs::File::open("/proc/self/status").ok()?.read_to_string(&mut status).ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub struct Interrupts;

    impl Interrupts {
        pub fn watch() -> Interrupts {
            Interrupts
        }

        pub fn release(&self) -> impl FnOnce() + Send + use<> {
            || ()
        }

        pub fn wait(self, _clean_up: impl FnOnce()) {}
    }
}
