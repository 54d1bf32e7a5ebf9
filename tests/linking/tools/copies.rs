//! What `objcopy` makes of objects and raw binaries.

use super::{PLATFORMS, built};
use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

const EDITS: &[&str] = &[
    "",
    "-g",
    "--strip-unneeded",
    "--strip-unneeded -K spare -K helper",
    "-x",
    "-g -R .extra",
    "-R .debug* -R !.debug_str",
    "--rename-section .extra=.a_longer_name,alloc,load,readonly,data,contents",
    "--set-section-flags .extra=alloc,code --set-section-alignment .extra=64",
    "--add-section .added=main.c --update-section .extra=a.c",
    "--redefine-sym counter=a_renamed_counter --redefine-syms renames",
    "-L counter --globalize-symbol helper",
    "-w -L *i* -L !with* -L !*tive -L !.*",
    "-g -N spare --strip-unneeded-symbol puts",
];
const ELF_EDITS: &[&str] = &[
    "--weaken",
    "-W counter -W puts",
    "--localize-hidden",
    "--keep-global-symbols globals",
    "-g --prefix-symbols my_",
    "--prefix-alloc-sections=.init --rename-section .extra=.other",
    "-g --prefix-sections=.all",
];

/// The symbols that programs name, and the name, size, alignment and flags of each section.
fn summary(project: &Project, file: &str) -> Vec<String> {
    let symbols = project.gnu(&format!("nm {file}"));
    let is_named = |line: &&str| !line[19..].trim_start_matches("my_").starts_with(['.', '$']);
    let mut lines: Vec<String> = symbols.lines().filter(is_named).map(str::to_owned).collect();
    for line in project.gnu(&format!("objdump -hw {file}")).lines().filter(|line| line.contains("2**")) {
        let words: Vec<&str> = line.split_whitespace().collect();
        // GNU's copy rounds the size of a COFF section up to its alignment, which is 4 for an added one.
        let alignment = if words[1] == ".added" { 4 } else { 1 << words[6][3..].parse::<u32>().unwrap() };
        let size = u64::from_str_radix(words[2], 16).unwrap().next_multiple_of(alignment);
        lines.push(format!("{} {size} {alignment} {}", words[1], words[7..].join(" ")));
    }
    lines.sort();
    lines
}

#[test]
fn edited_objects_have_what_those_of_gnu_objcopy_have() {
    for platform in PLATFORMS {
        let project = built(platform);
        project.write("renames", "\u{feff}# old new\r\nzero nothing\r\n").write("globals", "limit\ntentative # kept\n");
        project.write("plain", "zero nothing\n");
        for edit in EDITS.iter().chain(if platform == Platform::Windows { &[] } else { ELF_EDITS }) {
            project.ours(&format!("objcopy {edit} a.o ours.o"));
            project.gnu(&format!("objcopy {} a.o gnu.o", edit.replace("renames", "plain")));
            assert_eq!(summary(&project, "ours.o"), summary(&project, "gnu.o"), "{platform:?}: {edit}");
        }
    }
}

#[test]
fn edited_objects_link_and_run() {
    for platform in PLATFORMS {
        let project = built(platform);
        project.write("other.c", "int counter = 50; static int helper; int limit = -47;").gcc("-c other.c").succeeds();
        project.ours("objcopy --strip-unneeded -R .extra --redefine-sym with_a_long_name=f both.a edited.a");
        project.ours("objcopy -g -G with_a_long_name a.o local.o");
        for inputs in ["edited.a", "local.o other.o main.o"] {
            project.gcc(&format!("{inputs} -o out.exe")).succeeds();
            project.assert_runs("out.exe");
            assert_eq!(project.output_of(inputs), "hi\n");
        }
    }
}

#[test]
fn a_weakened_definition_gives_way() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write("a.c", "int f(void) { return 1; }").write("b.c", "int f(void) { return 2; }");
        project.write("main.c", "int f(void), printf(const char *, ...); int main(void) { printf(\"%d\", f()); }");
        project.gcc("-c a.c b.c main.c").succeeds();
        project.ours("objcopy -W f a.o");
        assert_eq!([project.output_of("main.o a.o"), project.output_of("main.o a.o b.o")], ["1", "2"]);
        project.gcc("main.o a.o b.o -o gcc.exe").succeeds();
        assert_eq!(project.program("gcc.exe").succeeds(), "2");
    }
}

#[test]
fn groups_and_very_many_sections_survive_stripping() {
    let inline = "inline int shared() { static int count; return ++count; }\n";
    for (platform, option) in [(Platform::Linux, ""), (Platform::Windows, "-Wa,-mbig-obj")] {
        let project = Project::new(platform);
        let many: String = (0..66_000).map(|number| format!(".section .data.n{number}\\n.byte 1\\n")).collect();
        let last = "asm(\".globl last\\nlast: .long 1\\n.text\"); extern int last;";
        project.write("a.cc", format!("{inline}asm(\"{many}\"); {last} int first() {{ return shared() + last; }}"));
        project.write("b.cc", format!("{inline}int first(); int main() {{ int a = first(); return a != shared(); }}"));
        project.clang(&format!("--target={} -fno-exceptions -g -c a.cc b.cc {option}", platform.triple())).succeeds();
        project.ours("strip --strip-unneeded a.o b.o");
        assert_lacks(&project.ours("size -A a.o b.o"), &[".debug"]);
        assert_eq!(project.output_of("a.o b.o"), "");
    }
}

#[test]
fn raw_binaries_go_in_and_come_out() {
    let formats = ["elf64-x86-64", "pe-x86-64", "elf64-littleaarch64", "elf64-littleriscv"];
    for (platform, format) in PLATFORMS.into_iter().zip(formats) {
        let project = built(platform);
        for edit in ["", "-j .text -j .data --gap-fill 0xff", "-R .interp -R .note*"] {
            project.ours(&format!("objcopy -O binary {edit} gcc.exe ours.bin"));
            project.gnu(&format!("objcopy -O binary {edit} gcc.exe gnu.bin"));
            assert!(project.folder.read("ours.bin") == project.folder.read("gnu.bin"), "{platform:?}: {edit}");
        }
        project.ours("objcopy --dump-section .extra=extra.bin a.o");
        assert!(project.folder.read("extra.bin").starts_with(b"spare\0"));

        project.write("my data/a-b.txt", "hi\0");
        let wrap = format!("objcopy -I binary -O {format} --rename-section .data=.rodata,alloc,readonly,data");
        project.subcommand(&wrap).args(["my data/a-b.txt", "data.o"]).succeeds();
        assert_has(&project.gnu("nm data.o"), &["3 R _binary_my_data_a_b_txt_end", "3 A _binary_my_data_a_b_txt_size"]);
        project.write("show.c", "extern char _binary_my_data_a_b_txt_start[]; int puts(const char *);\nint main(void) { puts(_binary_my_data_a_b_txt_start); }");
        project.gantry("show.c data.o -o out.exe").succeeds();
        project.assert_runs("out.exe");
    }
}
