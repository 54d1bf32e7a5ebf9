//! The forms of `-E` and `-M`.

use crate::{expansion, project};
use gantry_test_support::{Run, tool};

#[test]
fn preprocessed_text_keeps_the_places_of_errors() {
    let scratch = project(format!(
        "#include \"a \\ b.h\"\n#define TWO(x) x + \\\n x\nint a = TWO(\n1);{}int b = missing;\n",
        "\n".repeat(20)
    ));
    scratch.write("a \\ b.h", "/* two\n lines */\nint c = absent;\n");
    for options in [&["-E"][..], &["-E", "-C"], &["-E", "-dD"]] {
        scratch.gantry().args(options).args(["main.c", "-o", "main.i"]).succeeds();
        let errors = scratch.gantry().args(["-fsyntax-only", "main.i"]).fails();
        assert!(
            errors.contains("a \\ b.h:3:9: error") && errors.contains("main.c:25:9: error"),
            "{options:?}: {errors}"
        );
    }
}

#[test]
fn line_markers_show_entries_returns_and_system_headers() {
    let scratch = project("#include <s.h>\nmain\n");
    scratch.write("system/s.h", "system\n");
    let text = scratch.gantry().args(["-E", "-isystem", "system", "main.c"]).succeeds();
    assert!(text.starts_with("# 0 \"main.c\"\n"), "{text}");
    assert!(text.ends_with("# 1 \"main.c\"\n# 1 \"system/s.h\" 1 3 4\nsystem\n# 2 \"main.c\" 2\nmain\n"), "{text}");
}

#[test]
fn preprocessed_input_is_not_expanded_again() {
    let scratch = project("");
    scratch.write("a.i", "int linux, __LINE__;\n#define int\nint unix;\n");
    scratch.gantry().args(["-fsyntax-only", "a.i"]).succeeds();
}

#[test]
fn definitions_and_comments_are_printed_on_request() {
    let scratch = project("#define F(a, ...) #a  a##1 __VA_OPT__(,)\n#define G 1\n#undef G\nx /* kept */ y // too\n");
    let run = |option| scratch.gantry().args(["-E", "-P", option, "main.c"]).succeeds();
    let definition = "#define F(a,...) #a a ##1 __VA_OPT__(,)\n";
    assert!(run("-dM").ends_with(definition));
    assert!(run("-dD").ends_with(&format!("{definition}#define G 1\n#undef G\nx y\n")));
    assert!(run("-C").ends_with("x /* kept */ y // too\n"));
}

#[test]
fn dates_and_paths_are_reproducible() {
    let scratch = project("__DATE__ __TIME__ __TIMESTAMP__\n");
    let text = scratch.gantry().env("SOURCE_DATE_EPOCH", "86461").args(["-E", "-P", "main.c"]).succeeds();
    assert_eq!(text, "\"Jan  2 1970\" \"00:01:01\" \"Fri Jan  2 00:01:01 1970\"\n");
    let scratch = project("#include \"old/h.h\"\n");
    scratch.write("old/h.h", "__FILE__ __BASE_FILE__\n");
    assert_eq!(
        expansion(&scratch, &["-ffile-prefix-map=old=x", "-fmacro-prefix-map=old=new"]),
        r#""new/h.h" "main.c""#
    );
}

#[test]
fn rules_list_headers_and_embedded_files() {
    let scratch = project("#include \"a.h\"\n#include \"a.h\"\n#include <stdio.h>\n#embed \"data\"\n");
    scratch.write("a.h", "");
    scratch.write("data", "1");
    assert_eq!(scratch.gantry().args(["-MM", "-MP", "main.c"]).succeeds(), "main.o: main.c a.h data\na.h:\ndata:\n");
    let all = scratch.gantry().args(["-M", "main.c"]).succeeds();
    assert!(all.contains("/stdio.h") && !all.contains('<'), "{all}");
    let generated = project("#include \"later.h\"\n").gantry().args(["-MM", "-MG", "-MQ", "$x", "main.c"]).succeeds();
    assert_eq!(generated, "$$x: main.c later.h\n");
}

#[test]
fn make_reads_any_name_in_a_rule() {
    let names = ["a b.h", "c$d.h", "e#f.h", "g\\ h.h", "i:j.h"];
    let scratch = project(names.map(|name| format!("#include \"{name}\"\n")).concat());
    for name in names {
        scratch.write(name, "");
    }
    let rule = scratch.gantry().args(["-MM", "main.c"]).succeeds();
    scratch.write("Makefile", format!("{rule}\t@echo '$^'\n"));
    assert_eq!(scratch.inside(tool("make", "make")).arg("-s").succeeds().trim(), format!("main.c {}", names.join(" ")));
}
