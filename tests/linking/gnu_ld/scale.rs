//! Large links.

use crate::support::Project;
use gantry_test_support::{Platform, Run};
use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope, elf};

const MEMBERS: usize = 10_000;
const SYMBOLS_IN_MEMBER: usize = 20;

/// Variables in a section each, which point to those of the member before.
fn member(number: usize) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), object::SectionKind::Other);
    for index in 0..SYMBOLS_IN_MEMBER {
        let symbol = |number: usize, section| {
            let (name, kind, scope) =
                (format!("v{number}_{index}").into_bytes(), SymbolKind::Data, SymbolScope::Dynamic);
            Symbol { name, value: 0, size: 8, kind, scope, weak: false, section, flags: SymbolFlags::None }
        };
        let section = object.add_subsection(StandardSection::Data, format!("v{number}_{index}").as_bytes());
        object.append_section_data(section, &[0; 8], 8);
        object.add_symbol(symbol(number, SymbolSection::Section(section)));
        if number > 0 {
            let symbol = object.add_symbol(symbol(number - 1, SymbolSection::Undefined));
            let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_64 };
            object.add_relocation(section, Relocation { offset: 0, symbol, addend: 0, flags }).unwrap();
        }
    }
    object.write().unwrap()
}

/// Each member needs the one before it, so a linker that went through the index for each would take minutes.
#[test]
fn a_long_chain_of_members_gives_the_same_bytes_on_any_number_of_threads() {
    let project = Project::new(Platform::Linux);
    let members =
        (0..MEMBERS).map(|number| gantry_archive::Member { name: format!("{number}.o"), data: member(number).into() });
    project.write("chain.a", gantry_archive::Archive { members: members.collect(), thin: false }.write().unwrap());
    let main = format!(
        "int printf(const char *, ...); extern void *v{0}_7;\n\
        int main(void) {{ int length = 0; for (void **p = &v{0}_7; p; p = *p) length++; printf(\"%d\", length); }}",
        MEMBERS - 1
    );
    project.objects("", &[("main.c", &main)]);
    let [one, many] = ["1", "5"].map(|threads| {
        project.gantry("main.o chain.a -rdynamic -o out").env("GANTRY_THREADS", threads).succeeds();
        project.folder.read("out")
    });
    assert!(one == many);
    assert_eq!(project.printed(), MEMBERS.to_string());
    // More sections than a file's header can count.
    project.gantry("-r main.o chain.a -o all.o").succeeds();
    assert_eq!(project.output_of("all.o -Wl,--gc-sections"), MEMBERS.to_string());
}

#[test]
fn a_link_takes_more_archives_than_may_be_open_at_once() {
    let project = Project::new(Platform::Linux);
    project.objects("", &[("main.c", "extern char v199_0[]; int main(void) { return !*(void **)v199_0; }")]);
    let names: Vec<_> = (0..200).rev().map(|number| (format!("{number}.a"), number)).collect();
    for (name, number) in &names {
        let members = vec![gantry_archive::Member { name: "a.o".to_owned(), data: member(*number).into() }];
        project.write(name, gantry_archive::Archive { members, thin: false }.write().unwrap());
    }
    let link = project.gantry("main.o -o out");
    let mut limited = project.command(gantry_test_support::tool("prlimit", "util-linux"), "--nofile=100");
    limited.arg(link.get_program()).args(link.get_args()).args(names.iter().map(|(name, _)| name)).succeeds();
    project.printed();
}
