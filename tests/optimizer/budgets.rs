//! What gives up on a huge function or loop says so.

use gantry_test_support::{Run, Scratch};

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn exceeds_budget(pass: &str, body: &str) -> bool {
    let scratch = Scratch::new();
    scratch.write("huge.c", format!("void use(int); void f(int *p, float *q, int n) {{ {body} }}"));
    let finished = scratch.gantry().args(["-O2", "-c", "huge.c", &format!("-Rpass-missed={pass}")]).finish();
    assert!(finished.status.success(), "{}", finished.stderr);
    finished.stderr.lines().any(|line| line.contains("budget") && line.contains(pass))
}

#[test]
fn loop_passes_report_a_deep_nest() {
    let nest = |depth| repeated(depth, |i| format!("for (int i{i} = 0; i{i} < n; i{i}++) ")) + "use(n);";
    assert!(exceeds_budget("licm", &nest(14)));
    assert!(!exceeds_budget("licm", &nest(4)));
}

#[test]
fn memory_passes_report_a_loop_of_many_stores() {
    let stores = |count| format!("while (n--) {{ {} }}", repeated(count, |i| format!("q[{i}] += p[0];")));
    for pass in ["licm", "sink-stores"] {
        assert!(exceeds_budget(pass, &stores(300)), "{pass}");
        assert!(!exceeds_budget(pass, &stores(3)), "{pass}");
    }
}

#[test]
fn the_alias_analysis_reports_a_long_relay_of_pointers() {
    let relay = |count| {
        let declarations = repeated(count + 1, |i| format!("int *v{i} = own;"));
        let steps = repeated(count, |i| format!("v{i} = v{} + 1;", i + 1));
        format!("int own[999]; {declarations} while (n--) {{ use(*v0); {steps} v{count} = p; }}")
    };
    assert!(exceeds_budget("loads", &relay(20)));
    assert!(!exceeds_budget("loads", &relay(2)));
}

#[test]
fn the_register_allocator_reports_many_values_across_many_blocks() {
    let crowd = |count| {
        repeated(count, |i| format!("int v{i} = p[{i}];"))
            + &repeated(count, |i| format!("if (q[{i}] > 0) use({i});"))
            + &repeated(count, |i| format!("use(v{i});"))
    };
    assert!(exceeds_budget("register-allocator", &crowd(1500)));
    assert!(!exceeds_budget("register-allocator", &crowd(30)));
}
