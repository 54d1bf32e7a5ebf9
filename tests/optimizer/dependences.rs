//! The host's dependence analysis, as the example plugin in C reports it.

use gantry_test_support::{Run, Scratch, repository};

const OVERLAP: &str = "if the arrays overlap, which can be tested";

/// The remarks on one function, without their positions.
fn report(parameters: &str, body: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let header = "#define FOR(i, from, to) for (int i = (from); i < (to); i++)";
    scratch.write("nest.c", format!("{header}\nvoid nest({parameters}) {{ {body} }}\n"));
    let plugin = format!("-fplugin={}", repository().join("plugins/examples/dependences.c").display());
    let finished = scratch.gantry().args(["-O2", "-c", "nest.c", "-Rpass-analysis=dependences", &plugin]).finish();
    assert!(finished.status.success(), "{}", finished.stderr);
    let remarks = finished.stderr.lines().filter_map(|line| line.split_once("remark: "));
    remarks.map(|(_, remark)| remark.trim_end_matches(" [-Rpass-analysis=dependences]").to_owned()).collect()
}

#[test]
fn single_loops_have_exact_counts_and_distances() {
    let upward = report("int *a", "FOR(i, 3, 100) a[i] = a[i - 3] + 1;");
    assert_eq!(upward, ["the loop runs 97 times", "a load follows a store at the distances 3"]);
    let downward = report("int *a", "for (int i = 99; i >= 0; i -= 3) a[i] = a[i + 6] + 1;");
    assert_eq!(downward, ["the loop runs 34 times", "a load follows a store at the distances 2"]);
    let partial = report("int *a, unsigned long n", "FOR(i, 0, n) a[i] = ((char *)a)[4 * i + 7];");
    assert_eq!(partial, ["a store follows a load at the distances 1"]);
}

#[test]
fn strides_bounds_and_restrict_keep_accesses_apart() {
    for (parameters, body) in [
        ("int *a, int n", "FOR(i, 0, n) a[2 * i] = a[2 * i + 1] + 1;"),
        ("int *a, int n", "FOR(i, 0, n) a[i] = a[i + n] + 1;"),
        ("int n, int a[n][n]", "FOR(i, 0, n) FOR(j, 0, i) a[j][i] = a[i][j] + 1;"),
        ("int *restrict a, int *b, int n", "FOR(i, 0, n) a[i] = b[i] + 1;"),
    ] {
        assert_eq!(report(parameters, body), [""; 0], "{body}");
    }
}

#[test]
fn subscripts_are_found_again_in_addresses() {
    let skewed = report("int a[50][50]", "FOR(i, 1, 50) FOR(j, 0, 49) a[i][j] = a[i - 1][j + 1] + 1;");
    assert_eq!(skewed, ["the loop runs 49 times", "a load follows a store at the distances 1 -1"]);
    let cube = "FOR(i, 1, n) FOR(j, 1, n) FOR(k, 1, n) a[i][j][k] = a[i][j - 1][k - 1] + 1;";
    assert_eq!(
        report("long n, int a[n][n][n]", cube),
        ["a load follows a store at the distances 0 1 1, which can be tested"]
    );
}

#[test]
fn what_is_not_known_comes_with_a_test_where_there_is_one() {
    let pitched = report("int *a, int n, int pitch", "FOR(i, 0, n) FOR(j, 0, n) a[i * pitch + j] = i;");
    assert_eq!(pitched[0], "a store follows a store at the distances + * if the rows overlap, which can be tested");
    let copies = report("int *a, int *b, int n", "FOR(i, 0, n) a[i] = b[i] + 1;");
    assert!(copies.contains(&format!("a load follows a store at the distances + {OVERLAP}")), "{copies:?}");
    let scatters = report("int *restrict a, int *b, int n", "FOR(i, 0, n) a[b[i]] = i;");
    assert_eq!(scatters, ["a store follows a store at the distances + if the arrays overlap"]);
    let calls = report("void (*other)(void), int n", "FOR(i, 0, n) other();");
    assert_eq!(calls, ["it calls something that may touch memory or not return"]);
}
