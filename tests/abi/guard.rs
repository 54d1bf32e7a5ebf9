//! Assembly that stands between each caller and its callee, and holds both to the convention.
//!
//! It gives every callee-saved register a known value before the call, and writes down what each holds afterwards.
//! Then it spoils every register that is neither saved nor a result, so that a caller who trusts one is found out.

use gantry_test_support::Platform;

/// The bytes that each register has in the program's arrays.
pub const SLOT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    SystemV,
    Win64,
    Aapcs64,
    Lp64d,
}

fn names(list: &str, prefix: &str, numbers: impl IntoIterator<Item = u32>) -> Vec<String> {
    let numbered = numbers.into_iter().map(|number| format!("{prefix}{number}"));
    list.split_whitespace().map(str::to_owned).chain(numbered).collect()
}

impl Convention {
    pub fn of(platform: Platform) -> Convention {
        match platform {
            Platform::Linux | Platform::Musl => Convention::SystemV,
            Platform::Windows | Platform::Msvc => Convention::Win64,
            Platform::Aarch64 => Convention::Aapcs64,
            Platform::Riscv64 => Convention::Lp64d,
        }
    }

    /// Those that may be given any value.
    fn saved(self) -> Vec<String> {
        match self {
            Convention::SystemV => names("rbx rbp", "r", 12..=15),
            Convention::Win64 => [names("rbx rbp rsi rdi", "r", 12..=15), names("", "xmm", 6..=15)].concat(),
            Convention::Aapcs64 => [names("", "x", 19..=29), names("", "d", 8..=15)].concat(),
            Convention::Lp64d => [names("", "s", 0..=11), names("", "fs", 0..=11)].concat(),
        }
    }

    /// Those that must come back too, but that the callee needs as they are.
    fn fixed(self) -> Vec<String> {
        match self {
            Convention::SystemV | Convention::Win64 => names("rsp", "", []),
            Convention::Aapcs64 => names("sp", "", []),
            Convention::Lp64d => names("sp gp tp", "", []),
        }
    }

    /// In the order of their slots.
    pub fn preserved(self) -> Vec<String> {
        [self.saved(), self.fixed()].concat()
    }

    fn spoiled(self) -> Vec<String> {
        match self {
            Convention::SystemV => [names("rcx rsi rdi", "r", 8..=11), names("", "xmm", 2..=15)].concat(),
            Convention::Win64 => [names("rcx rdx", "r", 8..=11), names("", "xmm", 1..=5)].concat(),
            // Loading d8 to d15 has already cleared their upper halves.
            Convention::Aapcs64 => [names("", "x", 2..=18), names("", "q", (4..=7).chain(16..=31))].concat(),
            Convention::Lp64d => {
                [names("", "a", 2..=7), names("", "t", 0..=6), names("", "fa", 2..=7), names("", "ft", 0..=11)].concat()
            }
        }
    }

    /// Loads or stores a register. It may change the scratch registers x16, x17 and t0.
    fn transfer(self, is_load: bool, register: &str, array: &str, slot: usize) -> String {
        let place = format!("{array}+{}", slot * SLOT);
        match self {
            Convention::SystemV | Convention::Win64 => {
                let operation = if register.starts_with("xmm") { "movdqu" } else { "movq" };
                let (register, place) = (format!("%{register}"), format!("{place}(%rip)"));
                let (from, to) = if is_load { (place, register) } else { (register, place) };
                format!("{operation} {from}, {to}\n")
            }
            Convention::Aapcs64 if register == "sp" => {
                format!("mov x17, sp\n{}", self.transfer(is_load, "x17", array, slot))
            }
            Convention::Aapcs64 => {
                let operation = if is_load { "ldr" } else { "str" };
                format!("adrp x16, {place}\nadd x16, x16, :lo12:{place}\n{operation} {register}, [x16]\n")
            }
            Convention::Lp64d => {
                let kind = if register.starts_with('f') { "f" } else { "" };
                let operation = if is_load { "ld" } else { "sd" };
                format!("lla t0, {place}\n{kind}{operation} {register}, 0(t0)\n")
            }
        }
    }

    /// `guarded_NAME`, which calls `NAME` on the same stack. The arrays are the C program's.
    pub fn guard(self, name: &str) -> String {
        let (saved, preserved) = (self.saved(), self.preserved());
        let transfer = |is_load, registers: &[String], array, first| -> String {
            (first..).zip(registers).map(|(slot, register)| self.transfer(is_load, register, array, slot)).collect()
        };
        let (keep_return_address, call, go_back) = match self {
            Convention::SystemV | Convention::Win64 => {
                ("popq guard_return(%rip)\n".to_owned(), "call", "jmp *guard_return(%rip)\n".to_owned())
            }
            Convention::Aapcs64 | Convention::Lp64d => {
                let (link, call) = if self == Convention::Aapcs64 { ("x30", "bl") } else { ("ra", "call") };
                let [keep, restore] = [false, true].map(|is_load| self.transfer(is_load, link, "guard_return", 0));
                (keep, call, restore + "ret\n")
            }
        };
        let spoil = |register: &String| self.transfer(true, register, "guard_before", 0);
        [
            format!(".globl guarded_{name}\nguarded_{name}:\n"),
            keep_return_address,
            transfer(false, &saved, "guard_callers", 0),
            transfer(false, &self.fixed(), "guard_before", saved.len()),
            transfer(true, &saved, "guard_before", 0),
            format!("{call} {name}\n"),
            transfer(false, &preserved, "guard_after", 0),
            transfer(true, &saved, "guard_callers", 0),
            self.spoiled().iter().map(spoil).collect(),
            go_back,
        ]
        .concat()
    }
}
