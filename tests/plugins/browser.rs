//! `--pass-report`, in Chromium. A script that is added to the page uses it, and writes down what it saw.

use crate::Workspace;
use gantry_test_support::{Run, Scratch, corpus, tool};
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;

const HELPERS: &str = "
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(found => found.textContent);
const click = found => found.dispatchEvent(new MouseEvent('click', {bubbles: true}));
const choose = (id, change) => { change(byId(id)); byId(id).dispatchEvent(new Event('change')); };
const chooseStep = pass => choose('steps', list => list.selectedIndex = texts('#steps option').findIndex(name => name.startsWith(pass)));
const clickLine = text => click(all('#source .row').find(row => row.textContent.includes(text)));
const navigate = go => new Promise(done => { addEventListener('hashchange', done, {once: true}); go(); });";

/// `script` is the body of an `async` function that returns JSON.
fn observe(scratch: &Scratch, script: &str) -> Value {
    let note =
        "document.body.textContent = 'SEEN' + encodeURIComponent(JSON.stringify(seen)).replaceAll('%', '~') + 'SEEN'";
    let driver = format!(
        "<script>{HELPERS} (async () => {{ {script} }})().catch(error => error.stack).then(seen => {{ {note} }});</script>"
    );
    let page = scratch.write("driven.html", scratch.read_text("report.html") + &driver);
    let mut browser = tool("chromium", "chromium");
    browser.args([
        "--headless",
        "--virtual-time-budget=10000",
        "--disable-gpu",
        "--disable-background-networking",
        "--window-size=1600,900",
        "--dump-dom",
    ]);
    let is_root = page.metadata().unwrap().uid() == 0;
    browser.args(is_root.then_some("--no-sandbox"));
    let dom = browser.arg(format!("--user-data-dir={}", scratch.path("profile").display())).arg(page).succeeds();
    let mut escaped = dom.split("SEEN").nth(1).expect("the script ran").split('~');
    let mut bytes = Vec::from(escaped.next().unwrap());
    for part in escaped {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap()
}

const SOURCE: &str = r#"static int twice(int x) { return 2 * x; }
int total(const int *items, int count) {
    int sum = 0; /* </script><img src=x onerror="document.title='hacked'"> é */
    for (int i = 0; i < count; i++)
        sum ^= twice(items[i]);
    return sum;
}
"#;

#[test]
fn the_page_links_source_ir_graph_and_assembly() {
    let scratch = Scratch::new();
    scratch.write("total.c", SOURCE);
    scratch.compile("-O1 -c total.c --pass-report=report.html").succeeds();
    let seen = observe(
        &scratch,
        "choose('functions', list => list.value = 'total');
         const graph = [all('.node').length === all('#ir .heading').length, all('.edge.back').length];
         chooseStep('inline');
         const marks = [texts('#ir .removed').some(row => row.includes('call @twice')), texts('#ir .added').length > 0];
         clickLine('sum ^=');
         const linked = [texts('#ir .linked').some(row => row.includes('bxor')), texts('#assembly .linked').some(row => row.includes('xor')),
                         all('.node.linked').length > 0, texts('#remarks .linked').some(row => row.includes('twice'))];
         click(all('#assembly .row').find(row => row.textContent.includes('xor') && row.dataset.line === '0:5'));
         return {graph, marks, linked, back: texts('#source .linked'), comment: texts('#source .row')[2],
                 outside: all('img, link, [src], [href]').length, title: document.title};",
    );
    let line = |number: usize| format!("{number:5}{}", SOURCE.lines().nth(number - 1).unwrap());
    let expected = json!({
        "graph": [true, 1], "marks": [true, true], "linked": [true, true, true, true], "back": [line(5)], "comment": line(3),
        "outside": 0, "title": "total.c: pass report"
    });
    assert_eq!(seen, expected);
}

#[test]
fn the_page_of_luas_interpreter_stays_small_in_the_browser() {
    let (scratch, lua) = (Scratch::new(), corpus::workload("lua"));
    let source = lua.sources.iter().find(|source| source.ends_with("lvm.c")).unwrap();
    scratch.compile("-O2 -w -c --pass-report=report.html").args(&lua.flags).arg(source).succeeds();
    assert!(scratch.read("report.html").len() < 16 << 20);
    let seen = observe(
        &scratch,
        "choose('functions', list => list.value = 'luaV_execute');
         const lines = panes.ir.rows.length;
         let elements = 0;
         for (const option of all('#steps option')) {
             choose('steps', list => list.selectedIndex = option.index);
             elements = Math.max(elements, all('*').length);
         }
         choose('whole', box => box.checked = true);
         return {large: lines > 5000, small: elements < 4000, whole: all('.node').length > 500};",
    );
    assert_eq!(seen, json!({ "large": true, "small": true, "whole": true }));
}

const CALLERS: &str = r#"static int zähl(int x) { return 2 * x; }
__attribute__((noinline)) int a_function_with_a_name_so_long_that_a_remark_about_it_cannot_fit_on_one_line(int x) { return x; }
int first(int n) {
    __asm__ volatile("again: nop\n.type again, @function\n.size again, 1");
    n = a_function_with_a_name_so_long_that_a_remark_about_it_cannot_fit_on_one_line(n);
    return zähl(n) ^ 77;
}
int second(int n) { return zähl(n + 1); }
"#;

#[test]
fn addresses_links_and_remarks_follow_the_choice() {
    let scratch = Scratch::new();
    scratch.write("größe 表.c", CALLERS);
    scratch.compile("-O1 -c --pass-report=report.html").arg("größe 表.c").succeeds();
    let seen = observe(
        &scratch,
        "await navigate(() => location.hash = 'function=zähl');
         const callers = texts('#callers a');
         await navigate(() => all('#callers a')[0].click());
         const arrived = [byId('functions').value, byId('ir-title').textContent, texts('#source .linked').join().includes('^ 77')];
         const assembly = [texts('#assembly .row').includes('again:'), texts('#assembly .linked').some(row => row.includes('$77'))];
         const ofLine = [texts('.remark').length > 0, all('.remark').every(remark => remark.dataset.line === '0:6')];
         clickLine('^ 77');
         const ofPass = texts('#remarks summary').map(text => text.split(' ')[0]);
         const long = all('.remark').find(remark => remark.textContent.includes('so_long'));
         const wraps = long.offsetHeight > 17 && byId('remarks').scrollWidth <= byId('remarks').clientWidth;
         await navigate(() => history.back());
         return {callers, arrived, assembly, ofLine, ofPass, wraps, back: byId('functions').value};",
    );
    let expected = json!({
        "callers": ["first", "second"], "arrived": ["first", "CLIF after inline", true], "assembly": [true, true],
        "ofLine": [true, true], "ofPass": ["inline"], "wraps": true, "back": "zähl"
    });
    assert_eq!(seen, expected);
}

/// A function of 400 lines, each with a call to inline and a branch.
fn compile_long_function(scratch: &Scratch) {
    let lines: String = (0..400).map(|n| format!("    if (next(p) == {n}) out({n}); /* row {n}. */\n")).collect();
    let start = "void out(int);\nstatic inline int next(volatile int *p) { return *p; }\nvoid f(volatile int *p) {\n";
    scratch.write("long.c", format!("{start}{lines}}}\n"));
    scratch.compile("-O1 -c long.c --filter-functions=f --pass-report=report.html").succeeds();
}

#[test]
fn a_long_function_can_be_searched_selected_and_resized() {
    let scratch = Scratch::new();
    compile_long_function(&scratch);
    let seen = observe(
        &scratch,
        "const folded = all('.remark').length;
         all('#remarks summary').find(group => group.textContent.startsWith('inline')).click();
         const unfolded = all('.remark').length;

         const row = text => all('#source .row').find(row => row.textContent.includes(text));
         const scroll = top => { byId('source').scrollTop = top; byId('source').dispatchEvent(new Event('scroll')); };
         getSelection().selectAllChildren(row('row 1.'));
         scroll(300 * 17);
         getSelection().extend(row('row 310.'), 3);
         document.dispatchEvent(new Event('selectionchange'));
         const selected = getSelection().toString().match(/row \\d+/g).length;
         getSelection().removeAllRanges();
         scroll(0);

         const search = text => { byId('search').value = text; byId('search').dispatchEvent(new Event('input')); };
         search('399. ');
         const found = [texts('#source mark'), byId('source-matches').textContent];
         search('99. ');
         byId('search').dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}));
         const next = [Boolean(row('row 199.')), byId('source-matches').textContent];

         const drag = (divider, pane, size) => {
             const before = byId(pane)[size];
             divider.dispatchEvent(new PointerEvent('pointerdown', {clientX: 500, clientY: 500}));
             for (const type of ['pointermove', 'pointerup']) dispatchEvent(new PointerEvent(type, {clientX: 600, clientY: 450}));
             dispatchEvent(new PointerEvent('pointermove', {clientX: 0, clientY: 0}));
             return Math.round((byId(pane)[size] - before) / 10) * 10;
         };
         const moved = [drag(byId('left').nextElementSibling, 'left', 'offsetWidth'),
                        drag(byId('source-pane').nextElementSibling, 'source-pane', 'offsetHeight')];
         return {folded, unfolded, selected, found, next, moved};",
    );
    let expected = json!({
        "folded": 0, "unfolded": 400, "selected": 310, "found": [["399. "], "1 of 1 found"],
        "next": [true, "2 of 4 found"], "moved": [100, -50]
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_partial_graph_marks_the_edges_that_leave_it() {
    let scratch = Scratch::new();
    compile_long_function(&scratch);
    let seen = observe(
        &scratch,
        "byId('source').scrollTop = 200 * 17;
         byId('source').dispatchEvent(new Event('scroll'));
         clickLine('row 200.');
         const drawn = all('.node').map(node => node.dataset.block);
         const leaving = drawn.filter(name => [...view.blocks.get(name).successors].some(next => !drawn.includes(next)));
         const stubs = [leaving.length > 0, all('.stub.outward').length === leaving.length, all('.stub.inward').length > 0];
         const beyond = all('.stub.outward')[0].dataset.block;
         click(all('.stub.outward')[0]);
         return {stubs, follows: !drawn.includes(beyond) && all('.focus')[0].dataset.block === beyond};",
    );
    assert_eq!(seen, json!({ "stubs": [true, true, true], "follows": true }));
}

#[test]
fn a_removed_block_does_not_colour_its_neighbour() {
    let scratch = Scratch::new();
    let blocks = "block0(v0: i32):\n    brif v0, block1, block3\n\nblock1:\n    return v0\n\n\
        block2:\n    trap user2\n\nblock3:\n    v1 = iconst.i32 1\n    v2 = iconst.i32 2\n    return v1\n";
    let header = "gantry-clif 1\ntarget x86_64-unknown-linux-gnu\nfunction @f(i32) -> i32 system_v {\n";
    scratch.write("f.clif", format!("{header}{blocks}}}\n"));
    scratch.compile("--passes=dce -c f.clif --pass-report=report.html").succeeds();
    let seen = observe(&scratch, "chooseStep('dce'); return texts('.node.added text');");
    assert_eq!(seen, json!(["block3"]));
}
