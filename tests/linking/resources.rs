//! `gantry windres` beside GNU's, and resources in programs.

use crate::support::{Project, assert_has};
use gantry_resources::{Resource, read_res};
use gantry_test_support::{Platform, Run};

/// Prints resources 4 (raw data) and 9 (a string).
const READER: &str = "#include <windows.h>\n#include <stdio.h>\nint main(void) { wchar_t text[9] = {0}; LoadStringW(0, 9, text, 9);\n\
    printf(\"%s %x\\n\", (char *)LoadResource(0, FindResourceA(0, \"#4\", RT_RCDATA)), text[0]); }";

/// An icon (1) or cursor (2) file with two one-pixel images.
fn image_file(kind: u16) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let image = [words(&[40, 0, 1, 0, 2, 0, 1, 1]), vec![0; 32]].concat();
    let entry = |offset: u16| words(&[0x0101, 0, 1, 32, 48, 0, offset, 0]);
    [words(&[0, kind, 2]), entry(38), entry(86), image.clone(), image].concat()
}

fn sorted_resources(project: &Project, name: &str) -> Vec<Resource> {
    let mut resources = read_res(&project.folder.read(name)).unwrap();
    resources.sort_by_key(|resource| (resource.kind.clone(), resource.name.clone(), resource.language));
    resources
}

#[test]
fn every_kind_of_resource_is_what_gnu_windres_makes() {
    let project = Project::new(Platform::Windows).with_data(&["everything.rc"]);
    project.write("images/app.ico", image_file(1)).write("images/arrow.cur", image_file(2));
    project
        .write("images/tile.bmp", [&b"BM"[..], &[0; 12], &image_file(1)[38..86]].concat())
        .write("manifest.xml", "<assembly/>");
    project.binutil("windres", "everything.rc gnu.res").succeeds();
    project.subcommand("windres everything.rc ours.res").succeeds();
    let (ours, theirs) = (sorted_resources(&project, "ours.res"), sorted_resources(&project, "gnu.res"));
    assert_eq!(ours.len(), theirs.len());
    let wrong: Vec<_> = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs).collect();
    assert!(wrong.is_empty(), "{wrong:x?}");
    project.subcommand("windres -i ours.res -o ours.o").succeeds();
    let decompiled = |name| project.binutil("windres", &format!("-i {name} -O rc")).succeeds();
    project.binutil("windres", "gnu.res gnu.o").succeeds();
    assert_eq!(decompiled("ours.o").lines().count(), decompiled("gnu.o").lines().count());
}

#[test]
fn scripts_res_files_and_objects_merge_in_one_program() {
    let project = Project::new(Platform::Windows);
    project.write("main.c", READER).write("data.rc", "4 RCDATA { VALUE }").write("text.rc", "STRINGTABLE { 9 \"x\" }");
    project.gantry("-c main.c").succeeds();
    project.subcommand("windres -DVALUE=\\\"raw\\\\0\\\" -O coff data.rc data.obj").succeeds();
    project.binutil("windres", "text.rc gnu.o").succeeds();
    project.binutil("windres", "text.rc gnu.res").succeeds();
    for text in ["text.rc", "gnu.o", "gnu.res"] {
        assert_eq!(project.output_of(&format!("main.o data.obj {text} -Wl,--gc-sections")), "raw 78\n");
    }
    project.gcc("main.o data.obj gnu.o").succeeds();
    assert_eq!(project.program("a.exe").succeeds(), "raw 78\n");
    assert_has(
        &project.write("text.rc", "4 RCDATA { 1 }").gantry("main.o data.obj text.rc").fails(),
        &["duplicate resource"],
    );
}

#[test]
fn a_script_means_the_same_however_it_is_saved() {
    let project = Project::new(Platform::Windows);
    let script = "STRINGTABLE\r\n{ 9 \"é\" }\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(script.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = script.chars().map(|character| character as u8).collect();
    for saved in [script.into(), format!("\u{feff}#pragma code_page(65001)\n{script}").into_bytes(), utf16, latin1] {
        project.write("a.rc", saved).subcommand("windres a.rc a.res").succeeds();
        assert_eq!(sorted_resources(&project, "a.res")[0].data[18..22], [1, 0, 0xe9, 0]);
    }
    project
        .write("a.rc", b"#pragma code_page(1251)\nSTRINGTABLE { 9 \"\xe9\" }")
        .subcommand("windres a.rc a.res")
        .succeeds();
    assert_eq!(sorted_resources(&project, "a.res")[0].data[18..22], [1, 0, 0x39, 0x04]);
}

#[test]
fn a_faulty_script_is_reported_at_its_line() {
    let project = Project::new(Platform::Windows);
    let deep = format!("\n1 RCDATA {{ {} }}", "(".repeat(100_000));
    let faults = [
        ("\n1 ICON \"absent.ico\"\n2 RCDATA {}", "cannot find 'absent.ico'"),
        ("\n1 ICON \"a.rc\"", "not an icon"),
        ("1 MENU {\nMENUITEM \"a\", UNDEFINED }", "found 'UNDEFINED'"),
        ("1 DIALOG 0, 0, 1, 1\nBEGIN", "the end of the script"),
        (&deep, "nested"),
    ];
    for (script, message) in faults {
        assert_has(&project.write("a.rc", script).subcommand("windres a.rc a.o").fails(), &["a.rc:2", message]);
        assert_eq!(project.folder.names(), ["a.rc"]);
    }
}

#[test]
fn headers_joined_strings_and_options_mean_what_they_do_to_gnu_windres() {
    let project = Project::new(Platform::Windows);
    project
        .write("art/logo.bin", "logo")
        .write("types.h", "typedef struct { char c; } t; int f(void) { return '\"'; }\n#define ID 3");
    let script = "#include <windows.h>\n#include <stdint.h>\n#include \"types.h\"\n#define QUOTE(x) #x\n#define SAY(x) QUOTE(x)\n\
        ID RCDATA FOLDER \"/logo\" \".bin\"\n4 RCDATA { SAY(BARE) }\n\
        1 VERSIONINFO { BLOCK \"StringFileInfo\" { BLOCK \"0409\" \"04b0\" { VALUE \"Product\" \"Name\", SPACED \"!\" } } }\n";
    let definitions = ["-DFOLDER=\\\"art\\\"", "--define", "BARE=\"my-tool\"", "-D", "SPACED=\\\"a  (b)\\\""];
    let preprocessor = "--preprocessor=x86_64-w64-mingw32-cpp --preprocessor-arg=-DRC_INVOKED --preprocessor-arg=-xc";
    project.write("a.rc", script);
    for options in ["-v -r --codepage=0xfde9", "--lang 0X407 --target=pe-x86-64", preprocessor] {
        project.binutil("windres", &format!("{options} a.rc gnu.res")).args(definitions).succeeds();
        project.subcommand(&format!("windres {options} a.rc ours.res")).args(definitions).succeeds();
        assert_eq!(sorted_resources(&project, "ours.res"), sorted_resources(&project, "gnu.res"), "{options}");
    }
    assert_has(&project.subcommand("windres -DA=\" a.rc a.o").fails(), &["a quote is not closed"]);
}
