//! `--pass-report`, in Chromium. A script that is added to the page uses it, and writes down what it saw.

use crate::Workspace;
use gantry_test_support::{Run, Scratch, corpus, tool};
use serde_json::{Value, json};

const HELPERS: &str = "
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(found => found.textContent);
const click = found => found.dispatchEvent(new MouseEvent('click', {bubbles: true}));
const choose = (id, change) => { change(byId(id)); byId(id).dispatchEvent(new Event('change')); };";

/// `script` is the body of a function that returns JSON.
fn observe(scratch: &Scratch, script: &str) -> Value {
    let note =
        "document.body.textContent = 'SEEN' + encodeURIComponent(JSON.stringify(seen)).replaceAll('%', '~') + 'SEEN'";
    let driver = format!(
        "<script>{HELPERS} let seen; try {{ seen = (() => {{ {script} }})(); }} catch (error) {{ seen = error.stack; }} {note}</script>"
    );
    let page = scratch.write("driven.html", scratch.read_text("report.html") + &driver);
    let mut browser = tool("chromium", "chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--window-size=1600,900",
        "--dump-dom",
    ]);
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
         choose('steps', list => list.selectedIndex = texts('#steps option').findIndex(name => name.startsWith('inline')));
         const marks = [texts('#ir .removed').some(row => row.includes('call @twice')), texts('#ir .added').length > 0];
         click(all('#source .row').find(row => row.textContent.includes('sum ^=')));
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
