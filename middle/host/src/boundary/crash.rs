//! Tells whose code was running when the process crashed.

pub use system::{exit, prepare_thread, watch};

#[cfg(unix)]
mod system {
    use crate::boundary::{CONTEXT, Context, stop};
    use nix::libc;
    use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
    use std::cell::Cell;
    use std::sync::OnceLock;

    const CRASHES: [(Signal, &str); 6] = [
        (Signal::SIGSEGV, "an invalid memory access or a stack overflow"),
        (Signal::SIGBUS, "an invalid memory access"),
        (Signal::SIGILL, "an illegal instruction"),
        (Signal::SIGFPE, "an arithmetic fault"),
        (Signal::SIGTRAP, "a breakpoint"),
        (Signal::SIGABRT, "an abort"),
    ];

    static EARLIER_ACTIONS: OnceLock<[Option<SigAction>; CRASHES.len()]> = OnceLock::new();

    pub fn watch() {
        EARLIER_ACTIONS.get_or_init(|| {
            let action = SigAction::new(
                SigHandler::Handler(on_crash),
                SaFlags::SA_ONSTACK | SaFlags::SA_NODEFER,
                SigSet::empty(),
            );
            // SAFETY: the handler either ends the process or hands the signal on.
            CRASHES.map(|(signal, _)| unsafe { sigaction(signal, &action) }.ok())
        });
    }

    /// Gives this thread's handler a stack that is large enough for reading debug information.
    pub fn prepare_thread() {
        const STACK_BYTES: usize = 1 << 20;
        thread_local!(static IS_PREPARED: Cell<bool> = const { Cell::new(false) });
        if !IS_PREPARED.replace(true) {
            let memory = Box::leak(Box::<[u8]>::new_uninit_slice(STACK_BYTES));
            let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_BYTES };
            // SAFETY: the memory is never freed, and has no other use.
            unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
        }
    }

    extern "C" fn on_crash(number: libc::c_int) {
        if crate::boundary::trace::has_begun() {
            exit();
        }
        let Some(index) = CRASHES.iter().position(|&(signal, _)| signal as libc::c_int == number) else { return };
        let (signal, meaning) = CRASHES[index];
        match (CONTEXT.get(), EARLIER_ACTIONS.get().and_then(|actions| actions[index])) {
            (Context::None, Some(earlier)) => {
                // SAFETY: this action was in place before. A fault happens again on return; other signals are sent anew.
                let _ = unsafe { sigaction(signal, &earlier) };
                if !matches!(signal, Signal::SIGSEGV | Signal::SIGBUS) {
                    let _ = raise(signal);
                }
            }
            _ => stop(&format_args!("it crashed with {meaning} ({signal})")),
        }
    }

    pub fn exit() -> ! {
        // SAFETY: ending the process is always safe, and no exit handler may run while other threads are in a plugin.
        unsafe { libc::_exit(1) }
    }
}

#[cfg(windows)]
mod system {
    use crate::boundary::{CONTEXT, Context, stop};
    use std::ffi::c_void;
    use std::sync::Once;

    const CRASHES: [(u32, &str); 5] = [
        (0xc000_0005, "an invalid memory access"),
        (0xc000_00fd, "a stack overflow"),
        (0xc000_001d, "an illegal instruction"),
        (0xc000_0094, "an arithmetic fault"),
        (0x8000_0003, "a breakpoint"),
    ];
    const CONTINUE_SEARCH: i32 = 0;

    /// `EXCEPTION_POINTERS` starts with a pointer to the record, which starts with the code.
    type Handler = extern "system" fn(exception: &&u32) -> i32;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn AddVectoredExceptionHandler(first: u32, handler: Handler) -> *mut c_void;
    }

    pub fn watch() {
        static WATCHING: Once = Once::new();
        // SAFETY: the handler has the documented type, and lives as long as the process.
        WATCHING.call_once(|| _ = unsafe { AddVectoredExceptionHandler(1, on_crash) });
    }

    pub fn prepare_thread() {}

    extern "system" fn on_crash(&&code: &&u32) -> i32 {
        match (CONTEXT.get(), CRASHES.iter().find(|(known, _)| *known == code)) {
            (Context::None, _) | (_, None) => CONTINUE_SEARCH,
            (_, Some((_, meaning))) => stop(&format_args!("it crashed with {meaning} ({code:#x})")),
        }
    }

    pub fn exit() -> ! {
        std::process::exit(1)
    }
}
