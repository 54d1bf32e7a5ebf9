//! Objects link with each linker, and their unwind tables work.

use crate::source;
use gantry_test_support::{LEVELS, PORT_LEVELS, Platform, Run, Scratch, tool};

#[test]
fn every_kind_of_symbol_with_each_linker() {
    for platform in Platform::ALL {
        for flags in [&["-O0"][..], &["-O2", "-g", "-ffunction-sections", "-fdata-sections"]] {
            let scratch = Scratch::new();
            let sources = [source("symbols.c"), source("symbols_other.c")];
            scratch.inside(platform.gantry()).arg("-c").args(flags).args(sources).succeeds();
            let mut lld = tool("clang-19", "clang-19 lld-19");
            lld.arg("-fuse-ld=lld").arg(format!("--target={}", platform.triple()));
            if platform == Platform::Windows {
                let library = platform.gcc().arg("-print-libgcc-file-name").succeeds();
                lld.arg("-L").arg(std::path::Path::new(library.trim()).parent().unwrap());
            }
            for linker in [platform.gantry(), platform.gcc(), lld] {
                let mut linker = scratch.inside(linker);
                let linked = linker.args(["symbols.o", "symbols_other.o", "-Wl,--gc-sections", "-o", "a.exe"]).finish();
                assert!(linked.status.success() && linked.stderr.is_empty(), "{linker:?}: {}", linked.stderr);
                assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "ok\n", "{linker:?}");
            }
        }
    }
}

/// GCC's code unwinds through Gantry's frames, with libgcc on Linux and `RtlVirtualUnwind` on Windows.
#[test]
fn unwinding_restores_the_callers_registers() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        scratch.inside(platform.gcc()).args(["-O1", "-c"]).arg(source("unwinder.c")).succeeds();
        for level in LEVELS {
            scratch.inside(platform.gantry()).args([level, "-c"]).arg(source("frames.c")).succeeds();
            scratch.inside(platform.gcc()).args(["unwinder.o", "frames.o", "-o", "a.exe"]).succeeds();
            assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "ok\n", "{level}");
        }
    }
}

#[test]
fn a_gigabyte_of_zeros_takes_no_room() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        scratch.write("big.c", "char big[1 << 30]; static char hidden[1 << 29]; char *get(void) { return hidden; }\n");
        for (stage, output) in [("-c", "big.o"), ("-S", "big.s")] {
            scratch.inside(platform.gantry()).args([stage, "big.c"]).succeeds();
            assert!(scratch.read(output).len() < 4096);
        }
    }
}

/// Each jump grows only once the next has, which takes a round apiece unless layout cuts it short.
#[test]
fn a_long_chain_of_growing_jumps() {
    const LINKS: usize = 50_000;
    let scratch = Scratch::new();
    let mut text = String::from(".globl main\nmain: xor %eax, %eax\n");
    // Each jump passes over the next, with 127 bytes to go while that is short, to code that counts and goes back.
    for n in 0..LINKS {
        let landing = if n == 0 { ".skip 4".to_owned() } else { format!(".Lland{}: inc %eax; jmp .Lfrom{n}", n - 1) };
        text += &format!(".Lfrom{n}: jmp .Lland{n}; .skip 58, 0xcc; {landing}; .skip 5, 0xcc\n");
    }
    text +=
        &format!(".skip 200, 0xcc\n.Lland{}: cmp ${}, %eax; setne %al; movzbl %al, %eax; ret\n", LINKS - 1, LINKS - 1);
    scratch.write("chain.s", text);
    scratch.gantry().args(["chain.s", "-o", "chain"]).succeeds();
    Platform::Linux.program(scratch.path("chain")).succeeds();
}

#[test]
fn the_other_targets_link_and_unwind() {
    for platform in Platform::PORTS {
        let scratch = Scratch::new();
        for level in PORT_LEVELS {
            let sources = ["symbols.c", "symbols_other.c", "frames.c"].map(source);
            scratch.inside(platform.gantry()).args([level, "-g", "-c"]).args(sources).succeeds();
            for linker in [platform.gantry(), platform.gcc()] {
                scratch.inside(linker).args(["symbols.o", "symbols_other.o", "-o", "a.exe"]).succeeds();
                assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "ok\n", "{platform:?} {level}");
            }
            if platform != Platform::Musl {
                scratch
                    .inside(platform.gcc())
                    .arg(source("backtrace.c"))
                    .args(["frames.o", "-funwind-tables", "-o", "a.exe"])
                    .succeeds();
                assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "7 frames\n", "{platform:?} {level}");
            }
        }
    }
}

#[test]
fn a_windows_handler_finds_its_data() {
    let scratch = Scratch::new();
    let main = ".globl main; .seh_proc main\n\
        main: sub $40, %rsp; .seh_stackalloc 40; .seh_endprologue\n\
        .seh_handler __C_specific_handler, @except\n\
        .seh_handlerdata; .long 1; .rva .Ltry, .Lcatch; .long 1; .rva .Lcatch\n\
        .text; .Ltry: ud2\n\
        .Lcatch: xor %eax, %eax; add $40, %rsp; ret; .seh_endproc\n";
    scratch.write("a.s", main);
    scratch.inside(Platform::Windows.gantry()).args(["a.s", "-o", "a.exe"]).succeeds();
    Platform::Windows.program(scratch.path("a.exe")).succeeds();
}

#[test]
fn included_files_come_from_the_include_folders() {
    let scratch = Scratch::new();
    scratch.write("some folder/skip.inc", "SKIP = 2\n");
    scratch.write("some folder/bytes", "\r\nyes\0no");
    let main = ".include \"skip.inc\"\n.globl main\n\
        main: push %rax; lea 1f(%rip), %rdi; call puts; pop %rcx; xor %eax, %eax; ret\n\
        1: .incbin \"bytes\", SKIP, 4\n";
    scratch.write("a.s", main);
    scratch.gantry().args(["-Isome folder", "a.s", "-o", "a"]).succeeds();
    assert_eq!(Platform::Linux.program(scratch.path("a")).succeeds(), "yes\n");
}

#[test]
fn static_probes_describe_their_arguments() {
    assert!(std::path::Path::new("/usr/include/x86_64-linux-gnu/sys/sdt.h").exists(), "install systemtap-sdt-dev");
    let scratch = Scratch::new();
    let program = scratch.path("probes");
    for level in ["-O0", "-O2"] {
        Platform::Linux.gantry().arg(level).arg(source("probes.c")).arg("-o").arg(&program).succeeds();
        Platform::Linux.program(&program).succeeds();
        let notes = Platform::Linux.binutil("readelf").arg("-n").arg(&program).succeeds();
        let arguments = notes.lines().filter_map(|line| line.trim().strip_prefix("Arguments:"));
        let sizes = arguments.flat_map(str::split_whitespace).filter_map(|argument| argument.split('@').next());
        let mut sizes: Vec<&str> = sizes.collect();
        sizes.sort_unstable();
        assert_eq!(sizes, ["-4", "-8", "1", "8"], "{notes}");
    }
}
