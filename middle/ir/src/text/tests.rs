use super::{read_module, read_packed, write_module, write_packed};

/// Users have stored files like this one: it must open in every release, so it is never edited.
const VERSION_1: &str = include_str!("version-1.clif");

const HEADER: &str = "gantry-clif 1\ntarget x86_64-unknown-linux-gnu\n";

#[test]
fn version_1_loses_nothing() {
    assert_eq!(write_module(&read_module(VERSION_1).unwrap()), VERSION_1);
    assert_eq!(write_module(&read_module(&VERSION_1.replace('\n', "\r\n")).unwrap()), VERSION_1);
}

#[test]
fn packing_loses_nothing() {
    let packed = write_packed(&read_module(VERSION_1).unwrap()).unwrap();
    assert_eq!(write_packed(&read_packed(&packed).unwrap()).unwrap(), packed);
    let facts = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| Some(line.split_once(";!")?.1.to_owned())).collect()
    };
    assert_eq!(facts(&write_module(&read_packed(&packed).unwrap())), facts(VERSION_1));
    assert!(read_packed(&packed[..packed.len() - 1]).is_err());
}

#[test]
fn numbers_are_made_dense_and_names_declare_themselves() {
    let function =
        "function @f() -> i32 system_v {\n fn7 = @g() -> i32 system_v\nblock5:\n v9 = call fn7()\n return v9\n}";
    let text = write_module(&read_module(&format!("{HEADER}{function}")).unwrap());
    for expected in ["symbol @g external function\n", "block0:\n", "v0 = call fn0()", "return v0\n"] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("symbol @a external alias @b", "line 3: symbol 'b' is not declared"),
        ("symbol @a external data size=2 defined\nbytes 1 \"ab\"", "line 4: the contents do not fit"),
        ("function @f() {\nblock0:\n return", "line 3: the function has no closing"),
        ("function @f() {\nblock0:\n return ;! quick\n}", "line 5: unknown fact 'quick'"),
        ("function @f() {\nblock0:\n return ;! at=4:1:1\n}", "line 5: file 4 is not declared"),
        ("function @f() {\nblock0:\n v4000000000 = iconst.i8 0\n return\n}", "line 5: a number is too large"),
        ("function @f() -> i32 {\nblock0:\n return\n}", "line 5: arguments of return must match"),
        ("function @f() {\nfn0 = u0:9()\nblock0:\n call fn0()\n return\n}", "line 6: the instruction must name"),
    ] {
        let error = read_module(&format!("{HEADER}{text}")).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(read_module("gantry-clif 99").unwrap_err().message.contains("format version 99"));
    assert!(read_module("").unwrap_err().message.contains("not a Gantry module"));
}

#[test]
fn a_file_that_lacks_any_one_line_is_read_or_refused() {
    let lines: Vec<&str> = VERSION_1.lines().collect();
    let refused = (0..lines.len())
        .filter(|&skipped| read_module(&[&lines[..skipped], &lines[skipped + 1..]].concat().join("\n")).is_err());
    assert!(refused.count() > 20);
}
