//! Labelled blocks joined by every kind of `goto`, into loops with several entries.

use crate::writer::Writer;

/// How often a run may pass the blocks that are jumped back to.
const FUEL: u32 = 12;

pub fn write(writer: &mut Writer, function: &str) {
    let count = if writer.chance(4) { 40 } else { writer.random.usize(2..=7) };
    let is_loop_head: Vec<bool> = (0..count).map(|_| writer.chance(40)).collect();
    writer.line(format!("int fuel = {FUEL};"));
    for at in 0..count {
        let allowed = (0..=count).filter(|&target| target > at || is_loop_head[target]);
        let targets: Vec<String> = allowed.map(|target| format!("block{target}")).collect();
        writer.block(format!("block{at}:"), |writer| {
            if is_loop_head[at] {
                writer.line(format!("if (--fuel < 0) goto block{count};"));
            }
            writer.scope.exits = targets.iter().map(|target| format!("goto {target};")).collect();
            if writer.chance(85) {
                writer.statements(3, 1);
            }
            if writer.chance(8) {
                let label = writer.pick(&targets);
                writer.line(format!("observe(is_near(&&{label}, {function}));"));
            }
            jump(writer, &targets);
        });
    }
    writer.line(format!("block{count}:;"));
}

fn jump(writer: &mut Writer, targets: &[String]) {
    let [one, other, third] = [(); 3].map(|()| writer.pick(targets));
    let (condition, index) = (writer.condition(1).text, writer.index(2));
    match writer.favour(&["if", "if", "if", "fall", "goto", "switch", "table", "offsets", "pointer", "asm"]) {
        "if" => writer.line(format!("if {condition} goto {one};")),
        "goto" => writer.line(format!("if {condition} goto {one}; else goto {other};")),
        "switch" => writer.line(format!("switch ((int){index}) {{ case 0: goto {one}; case 2: goto {other}; }}")),
        "table" => {
            writer.line(format!("static void *const table[] = {{ &&{one}, &&{other}, &&{third} }};"));
            writer.line(format!("goto *table[{index}];"));
        }
        "offsets" => {
            writer.line(format!("static const int offsets[] = {{ 0, &&{other} - &&{one}, &&{third} - &&{one} }};"));
            writer.line(format!("goto *(&&{one} + offsets[{index}]);"));
        }
        "pointer" => {
            let disguise = writer.pick(&["", "opaque_pointer", "(void *)opaque"]);
            let argument_type = if disguise.ends_with("opaque") { "(u64)" } else { "" };
            writer.line(format!("goto *{disguise}({argument_type}({condition} ? &&{one} : &&{other}));"));
        }
        "asm" => {
            let statement = format!(r#"__asm__ goto("testl %0, %0; jnz %l1" : : "r"({condition}) : "cc" : {one});"#);
            super::assembly::on_x86(writer, &statement, &format!("if {condition} goto {one};"));
        }
        _ => {}
    }
}
