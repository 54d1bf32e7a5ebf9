//! Side effects inside expressions, and atomic operations.

use super::Writer;
use super::integer::{U64, UP_TO_64_BITS};
use super::value::Value;

impl Writer {
    /// An assignment that runs only on some paths through an expression, with a sequence point on each side.
    pub(super) fn sequenced_effect(&mut self) {
        let (place, value) = (self.place().text, self.expression(1));
        let (condition, before, after) = (self.condition(1).text, self.leaf().cast(U64), self.leaf().cast(U64));
        let text = self.pick(&[
            format!("{condition} && ({place} = {value})"),
            format!("{condition} || !({place} = {value}) || {after} > 3"),
            format!("{condition} ? ({place} = {value}, {after}) : {before}"),
            format!("{before} ?: ({place} = {value}, {after})"),
            format!("({{ u64 old = {before}; if {condition} {place} = {value}; old - {after}; }})"),
        ]);
        self.line(format!("observe({text});"));
    }

    /// The neighbours show whether a narrow operation keeps to its own bytes.
    pub(super) fn atomic_operations(&mut self) {
        let (ty, cells) = (self.pick(&UP_TO_64_BITS), self.global_name("cells"));
        let first = self.list(4, |writer| writer.constant(ty).text);
        self.declare(format!("static {ty} {cells}[4] = {{ {first} }};"));
        for _ in 0..self.random.u32(1..=3) {
            let (index, value, guess) = (self.index(3), self.expression(1).cast(ty), self.leaf().cast(ty));
            let (cell, result) = (format!("&{cells}[{index}]"), self.local_name("r"));
            let operation = self.pick(&["add", "sub", "and", "or", "xor", "nand"]);
            let order = self.pick(&["__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST"]);
            let expected = format!("{ty} expected = {guess} & 1 ? *{cell} : {guess};");
            let exchange = format!("__atomic_compare_exchange_n({cell}, &expected, {value}, 0, {order}, {order})");
            let text = self.pick(&[
                format!("__atomic_fetch_{operation}({cell}, {value}, {order})"),
                format!("__atomic_{operation}_fetch({cell}, {value}, {order})"),
                format!("__atomic_exchange_n({cell}, {value}, {order})"),
                format!("(__atomic_store_n({cell}, {value}, {order}), __atomic_load_n({cells}, {order}))"),
                format!("({{ {expected} {exchange} ? 1 : expected; }})"),
                format!("({{ {expected} __sync_val_compare_and_swap({cell}, expected, {value}) == expected; }})"),
            ]);
            self.line(format!("const {ty} {result} = {text};"));
            self.line(format!("observe({result});"));
            self.scope.values.push(Value::stable(result, ty));
        }
        self.line(format!("observe_bytes({cells}, sizeof {cells});"));
    }
}
