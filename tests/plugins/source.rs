//! What passes see of the source: types, declarations and access paths.

use crate::{Workspace, assert_mentions, data, messages, plugin};
use gantry_test_support::{Run, Scratch, corpus, gantry};

/// What `source.c` prints of these arguments.
pub fn shown(scratch: &Scratch, arguments: &str) -> String {
    scratch.compile(arguments).args(["-w", &plugin("source.c")]).succeeds()
}

#[test]
fn types_declarations_paths_and_annotations_are_as_the_source_has_them() {
    let scratch = Scratch::new();
    for name in ["paths", "annotations"] {
        let (source, expected) = (data(&format!("{name}.c")), data(&format!("{name}.expected")));
        let expected = std::fs::read_to_string(expected).unwrap();
        scratch.write("a.c", std::fs::read(source).unwrap());
        assert_eq!(shown(&scratch, "-O2 --passes=show -c a.c"), expected);

        shown(&scratch, "-O2 --passes=none --emit=clif a.c");
        assert_eq!(shown(&scratch, "--passes=show -c a.clif"), expected);
        scratch.compile("--passes=none --emit=clif a.clif -o b.clif").succeeds();
        assert_eq!(scratch.read_text("a.clif"), scratch.read_text("b.clif"));
    }
}

const INLINED: &str = "
struct pair { long a, b; };
static long sum(struct pair p) { return p.a * p.b; }
static long second(struct pair *pairs, int i) { long fetched = pairs[i].b; return fetched * i; }
long f(struct pair *all, int n) {
    long total = 0;
    for (int i = 0; i < n; i++) total ^= second(all, i) / sum(all[n]);
    return total;
}";

#[test]
fn paths_and_variables_outlast_the_standard_passes() {
    let scratch = Scratch::new();
    scratch.write("a.c", INLINED);
    let seen = shown(&scratch, "-O2 --passes=O1,show -c a.c");
    assert_mentions(&seen, &["load pairs[i].b: long at 4:73 from pairs", "value fetched: long", "value total: long"]);
    assert_mentions(&seen, &["load all[n]: struct pair at 7:"]);
    assert_mentions(&shown(&scratch, "-O0 --passes=show -c a.c"), &["slot fetched: long", "load p.a: long at 3:"]);
}

#[test]
fn a_struct_of_several_files_is_one_type_in_the_whole_program() {
    let scratch = Scratch::new();
    scratch.write("h.h", "struct node { struct node *next; __attribute__((annotate(\"key\"))) int key; };");
    scratch
        .write("a.c", "#include \"h.h\"\nstruct own { char a; } a; int first(struct node *n) { return n->key + a.a; }");
    scratch.write(
        "b.c",
        "struct own { long b; } b;\n#include \"h.h\"\nint next(struct node *m) { return m->next->key + b.b; }",
    );
    scratch.compile("-O2 --passes=none -fsource-facts --emit=clif a.c b.c").succeeds();
    let seen = shown(&scratch, "opt --passes=show a.clif b.clif -o all.clif");
    assert_eq!(seen.matches("type struct node of 16 bytes").count(), 1);
    assert_mentions(
        &seen,
        &["type struct own of 1 bytes", "type struct own of 8 bytes", "load b.b: long", "value m: "],
    );
    assert_mentions(
        &seen,
        &["load m->next->key: int at 3:44 from m by * (struct node).next * (struct node).key [key @1]"],
    );
}

#[test]
fn a_long_chain_takes_room_in_proportion() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        format!("struct n {{ struct n *n; }}; void *f(struct n *p) {{ return p{}; }}", "->n".repeat(1000)),
    );
    scratch.compile("-O2 --passes=none -fsource-facts --emit=clif a.c").succeeds();
    let text = scratch.read_text("a.clif");
    assert!(text.len() < 200_000);
    assert_mentions(&text, &["\"p->n->n->n\"", "\"(...)->n->n->n->n->n->n->n->n\""]);
}

#[test]
fn asking_changes_no_code_and_others_do_not_pay() {
    let lua = corpus::workload("lua");
    for (level, file) in [("-O0", "lvm.c"), ("-O2", "ltable.c"), ("-O2", "lstrlib.c"), ("-Os", "lparser.c")] {
        let source = lua.sources.iter().find(|source| source.ends_with(file)).unwrap();
        let compile =
            |more: &[&str]| gantry().args([level, "-w", "-o-"]).args(&lua.flags).args(more).arg(source).succeeds();
        assert!(compile(&["-S"]) == compile(&["-S", "-fsource-facts"]), "{file} at {level}");
        let plain = compile(&["--emit=clif", "--passes=none"]);
        assert!(["\ntype 0 ", " path=", " loop=", " declaration="].iter().all(|fact| !plain.contains(fact)));
    }
}

#[test]
fn a_module_whose_facts_lead_nowhere_is_refused() {
    let scratch = Scratch::new();
    let record = r#"type 0 {"Record":{"tag":null,"at":[0,0,0],"is_union":false,"size":0,"members":[]}}"#;
    let path = r#"path 0 {"text":"","ty":0,"root":null,"steps":[{"kind":{"Member":0},"from":0,"to":0}]}"#;
    for (lines, complaint) in [
        (r#"type 0 {"Pointer":{"to":7,"size":8}}"#, "type 7 is used, but not declared"),
        ("type 1 {}", "expected type 0 next"),
        ("declaration 0 {", "the declaration is malformed"),
        ("symbol @f external function declaration=2", "declaration 2 is used, but not declared"),
        (r#"notes module note="a"@3:1:1"#, "file 3 is used, but not declared"),
        (r#"notes module note="a"(1"#, "expected ')'"),
        ("function @f() {\nblock0:\nreturn ;! path=0\n}", "path 0 is used, but not declared"),
        (&format!("{record}\n{path}"), "a member that its type lacks"),
    ] {
        scratch.write("a.clif", format!("gantry-clif 1\ntarget x86_64-unknown-linux-gnu\n{lines}\n"));
        assert_mentions(&scratch.compile("-c a.clif").fails(), &[complaint]);
    }
    let cycle = r#"type 0 {"Typedef":{"name":"t","at":[0,0,0],"ty":1}}
        type 1 {"Qualified":["Const",0]}
        type 2 {"Pointer":{"to":2,"size":8}}"#;
    scratch.write("a.clif", format!("gantry-clif 1\ntarget x86_64-unknown-linux-gnu\n{cycle}\n"));
    assert_eq!(messages(scratch.compile("--passes=show -c -w a.clif").arg(plugin("source.c"))), "");
}

#[test]
fn a_misuse_names_the_pass_and_the_cause() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int f(void) { return 0; }");
    let causes = [
        "type_info: the handle type1000 is not one of this module's",
        "declaration_info: the handle none is not",
        "notes: block0 is in no loop",
        "notes: 'void' has no member 3",
        "set_note: only a module pass or a finish hook may do that",
        "notes: the function is null",
        "want_source: it may be called only while the plugin is being loaded",
    ];
    for (case, cause) in causes.into_iter().enumerate() {
        let mut compile = scratch.compile(&format!("-w -c a.c --passes=misuse -fplugin-arg-source-case={case}"));
        assert_mentions(&compile.arg(plugin("source.c")).fails(), &["the pass 'misuse'", cause]);
    }
}
