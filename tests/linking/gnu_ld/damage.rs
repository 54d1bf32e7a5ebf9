//! Damaged inputs. The linker runs in this process, so that thousands of links take seconds and a panic is seen.

use super::PROCESSORS;
use crate::programs::FEATURES;
use crate::support::{Project, mutate};
use gantry_targets::Target;
use gantry_test_support::Run;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

const ROUNDS: usize = 250;
const SCRIPT: &str = "MEMORY { m (rwx) : ORIGIN = 0x10000, LENGTH = 1M } PHDRS { all PT_LOAD FILEHDR PHDRS; }\n\
    SECTIONS { . = 0x10000 + SIZEOF_HEADERS; .text . : AT(ADDR(.text)) { a = .; KEEP(*(SORT(.text*))) . = ALIGN(16) + 4; LONG(a - 1) } > m :all = 0x90\n\
    .data : SUBALIGN(8) { *(.data*) . += 32; } > m AT > m PROVIDE(b = DEFINED(a) ? MAX(a, 2) << 1 : SIZEOF(.data) / 3); } VERSION { V { a; local: *; }; }";

#[test]
fn a_damaged_input_is_linked_or_refused_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(14);
    for platform in PROCESSORS {
        let project = Project::new(platform).with_data(FEATURES);
        let target = Target::find(platform.triple()).unwrap();
        project.gcc("-c -O2 -fPIC -falign-functions=16 features.c").succeeds();
        project.gcc("-c -O1 -fPIC -g3 -gz other.c").succeeds();
        project.gantry("-shared -s other.o -o other.so -Wl,--default-symver,-z,noseparate-code,-z,norelro").succeeds();
        project.binutil("ar", "rc other.a other.o").succeeds();
        project.write("a.ld", SCRIPT);
        for (victim, rest) in [
            ("features.o", "other.o"),
            ("other.o", "features.o"),
            ("other.so", "features.o"),
            ("other.a", "features.o"),
            ("a.ld", "features.o"),
        ] {
            let whole = project.folder.read(victim);
            let mut linked = 0;
            for round in 0..ROUNDS {
                project.write("damaged", mutate(&mut random, &whole, victim == "a.ld"));
                let kinds = [
                    "-shared --eh-frame-hdr --build-id -q",
                    "--noinhibit-exec --gc-sections -e main -M",
                    "-pie --noinhibit-exec -z pack-relative-relocs",
                    "-r",
                ];
                let mut line: Vec<OsString> = kinds[round % kinds.len()].split(' ').map(OsString::from).collect();
                line.push(project.folder.path(rest).into());
                line.extend((victim == "a.ld").then(|| "-T".into()));
                line.push(project.folder.path("damaged").into());
                let ended = catch_unwind(AssertUnwindSafe(|| {
                    gantry_toolchain::run_linker(&target, &line, "out".as_ref(), None)
                }));
                linked +=
                    usize::from(ended.unwrap_or_else(|_| panic!("{platform:?}: {victim}, round {round}")).is_ok());
            }
            assert!(0 < linked && linked < ROUNDS, "{platform:?}: {linked} links of {victim}");
        }
    }
}
