//! Inline assembly that computes, and spoils the registers that it says it does.

use crate::writer::Writer;
use crate::writer::integer::U64;
use crate::writer::value::Value;

/// Template, outputs, inputs, and the same in C. They read `x` and `y`, and write `x` and `z`. `ANY` is a constraint
/// that may allow memory.
const FORMS: [[&str; 4]; 11] = [
    ["addq %2, %0", r#""=r"(z)"#, r#""0"(x), "ANY"(y)"#, "z = x + y"],
    ["movq %1, %0; xorq %2, %0", r#""=&r"(z)"#, r#""ANY"(x), "ANY"(y)"#, "z = x ^ y"],
    ["mulq %2", r#""+a"(x), "=d"(z)"#, r#""ANY"(y)"#, "z = (u128)x * y >> 64, x *= y"],
    ["rolq %%cl, %0", r#""+ANY"(x)"#, r#""c"(y)"#, "x = x << (y & 63) | x >> (-y & 63)"],
    ["cmpq %2, %1", r#""=@ccb"(z)"#, r#""r"(x), "ANY"(y)"#, "z = x < y"],
    ["xchgq %0, %1", r#""+r"(x), "+r"(z)"#, "", "z = x, x = 0"],
    ["leaq %c3(%1,%2,2), %0", r#""=r"(z)"#, r#""r"(x), "r"(y), "i"(5)"#, "z = x + 2 * y + 5"],
    ["addb %b1, %b0", r#""+q"(x)"#, r#""q"(y)"#, "x = (x & -256) | (u8)(x + y)"],
    ["paddq %1, %0", r#""+x"(x)"#, r#""x"(y)"#, "x += y"],
    ["addq %1, (%0)", "", r#""r"(&x), "r"(y)"#, "x += y"],
    ["subq %2, %0; sbbq %1, %1", r#""+&r"(x), "=r"(z)"#, r#""ANY"(y)"#, "z = -(u64)(x < y), x -= y"],
];
const GENERAL_REGISTERS: [&str; 11] = ["rbx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

pub fn statement(writer: &mut Writer) {
    writer.block("", |writer| {
        let (x, y) = (writer.expression(1), writer.leaf());
        writer.line(format!("u64 x = {x}, y = {y}, z = 0;"));
        if writer.chance(25) {
            let operands = writer.pick(&[r#""+r"(x)"#, r#""=r"(z) : "0"(y)"#, r#""+m"(x)"#, r#": "r"(&x) : "memory""#]);
            writer.line(format!(r#"__asm__ volatile("" : {operands});"#));
        } else {
            computation(writer);
        }
        let place = writer.place();
        writer.line(format!("{} = x + 3 * z;", place.text));
        writer.scope.values.push(Value::stable("y", U64));
        writer.assignment();
    });
}

fn computation(writer: &mut Writer) {
    let [template, outputs, inputs, in_c] = writer.pick(&FORMS);
    let mut template = template.to_owned();
    let mut clobbers = vec!["cc".to_owned()];
    if inputs.contains("&x") {
        clobbers.push("memory".to_owned());
    }
    let mut registers = GENERAL_REGISTERS;
    writer.random.shuffle(&mut registers);
    for register in &registers[..writer.pick(&[0, 0, 1, 3, 8])] {
        template += &format!("; movq $-1, %%{register}");
        clobbers.push(register.to_string());
    }
    if writer.chance(20) {
        let register = format!("xmm{}", writer.random.u32(..16));
        template += &format!("; pcmpeqd %%{register}, %%{register}");
        clobbers.push(register);
    }
    let clobbers: Vec<String> = clobbers.iter().map(|name| format!("{name:?}")).collect();
    let operands = format!("{outputs} : {inputs}").replace("ANY", writer.pick(&["r", "m", "rm"]));
    let qualifier = writer.pick(&["", " volatile"]);
    on_x86(
        writer,
        &format!("__asm__{qualifier}({template:?} : {operands} : {});", clobbers.join(", ")),
        &format!("{in_c};"),
    );
}

pub fn on_x86(writer: &mut Writer, assembly: &str, elsewhere: &str) {
    for line in ["#ifdef __x86_64__", assembly, "#else", elsewhere, "#endif"] {
        writer.line(line);
    }
}
