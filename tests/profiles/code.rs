//! The same source, trained in two ways, gives the code that suits each.

use super::*;

/// The assembly of `work`, after a run with these arguments.
fn assembly_after(source: &str, arguments: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    build(&scratch, Platform::Linux, &["-O1", "-fprofile-generate"]);
    run(&scratch, Platform::Linux, arguments);
    scratch.gantry().args(["-O1", "-fprofile-use", "-S", "a.c"]).succeeds();
    let text = scratch.read_text("a.s");
    text.split_once("\nwork:").unwrap().1.split_once(".size").unwrap().0.to_owned()
}

#[test]
fn the_usual_side_of_a_branch_falls_through() {
    let source = "
        volatile int first, second;
        __attribute__((noinline)) void work(int x) { if (x) first = 1; else second = 2; }
        int main(int count, char **arguments) { for (int i = 0; i < 1000; i++) work((i % 10 == 0) == (count > 1)); }";
    let comes_first = |text: String| text.find("first") < text.find("second");
    assert!(comes_first(assembly_after(source, &[])));
    assert!(!comes_first(assembly_after(source, &["reversed"])));
}

#[test]
fn the_values_of_the_busy_side_keep_the_registers() {
    let each = |text: &str| (0..9).map(|number| text.replace('#', &number.to_string())).collect::<String>();
    let source = format!(
        "volatile long seed, first, second;
        __attribute__((noinline)) void work(int mask) {{
            {}
            for (int i = 0; i < 1000; i++) {{
                if ((i % 50 == 0) == mask) {{ {} }} else {{ {} }}
            }}
        }}
        int main(int count, char **arguments) {{ work(count > 1); }}",
        each("long a# = seed, b# = seed;"),
        each("first = a#;"),
        each("second = b#;"),
    );
    let reloads = |text: &str, side: &str| {
        let lines: Vec<&str> = text.lines().collect();
        let [start, end] =
            [lines.iter().position(|line| line.contains(side)), lines.iter().rposition(|line| line.contains(side))];
        lines[start.unwrap()..end.unwrap()].iter().filter(|line| line.contains("(%rsp)")).count()
    };
    for (arguments, [busy, idle]) in [(&[][..], ["first", "second"]), (&["reversed"], ["second", "first"])] {
        let text = assembly_after(&source, arguments);
        assert!(reloads(&text, busy) == 0 && reloads(&text, idle) > 0, "{text}");
    }
}
