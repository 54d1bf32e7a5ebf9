//! Small arrays reached by name and through pointers that were come by in many ways, integers among them.

use crate::writer::integer::{Integer, U8, UP_TO_64_BITS};
use crate::writer::{Place, Writer};
use std::rc::Rc;

/// Each pointer is to one of the first two elements, so that it can be indexed by 0 and 1.
const LENGTH: u32 = 4;

struct Objects {
    ty: Integer,
    arrays: Vec<String>,
    /// They are all static or all automatic, so 32 bits hold the distance between any two.
    are_close: bool,
    pointers: Vec<String>,
}

pub fn write(writer: &mut Writer) {
    let ty = writer.pick(&UP_TO_64_BITS);
    writer.types.push(ty);
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        let static_share = writer.pick(&[0, 50, 100, 100]);
        let arrays = (0..writer.random.u32(2..=3)).map(|_| array(writer, ty, static_share)).collect();
        let mut objects = Objects { ty, arrays, are_close: static_share != 50, pointers: Vec::new() };
        for _ in 0..writer.random.u32(1..=2) {
            let (name, address) = (writer.local_name("p"), objects.address(writer));
            writer.line(format!("{ty} *{name} = {address};"));
            objects.pointers.push(name);
        }
        objects.add_places(writer);
        writer.scope.special = Some(Rc::new(move |writer, depth| objects.statement(writer, depth)));
        writer.statements(8, 2);
        writer.return_everything();
    });
}

fn array(writer: &mut Writer, ty: Integer, static_share: u32) -> String {
    let elements = writer.list(LENGTH, |writer| writer.constant(ty).text);
    if !writer.chance(static_share) {
        let name = writer.local_name("local");
        writer.line(format!("{ty} {name}[] = {{ {elements} }};"));
        return name;
    }
    let (name, class) = (writer.global_name("array"), writer.pick(&["static ", "static ", ""]));
    writer.declare(format!("{class}{ty} {name}[] = {{ {elements} }};"));
    name
}

impl Objects {
    fn add_places(&self, writer: &mut Writer) {
        for name in self.arrays.iter().chain(&self.pointers) {
            writer.scope.places.extend([0, 1].map(|index| Place::new(format!("{name}[{index}]"), self.ty)));
        }
        if writer.chance(30) {
            let byte = writer.random.u32(..self.ty.bits / 4);
            writer.scope.places.push(Place::new(format!("((u8 *){})[{byte}]", self.pointers[0]), U8));
        }
    }

    fn address(&self, writer: &mut Writer) -> String {
        let (ty, target, other) = (self.ty, writer.pick(&self.arrays), writer.pick(&self.arrays));
        let index = if writer.chance(60) { writer.pick(&["0", "1"]).to_owned() } else { writer.index(1).text };
        let distance = format!("(u64){target} - (u64){other}");
        let distance = if writer.chance(70) { format!("opaque({distance})") } else { format!("({distance})") };
        let offset_type = if self.are_close { writer.pick(&["i32", "i32", "i64"]) } else { "i64" };
        let size = ty.bits / 8;
        match writer.random.u32(..9) {
            0 => format!("{} ? {target} : {other} + 1", writer.condition(0).text),
            1 => format!("opaque_pointer({target} + {index})"),
            2 => format!("({ty} *)((u64){target} + {index} * {size})"),
            3 | 4 => format!("({ty} *)((u64){other} + ({offset_type}){distance})"),
            5 => format!("({ty} *)((u64){other} + ({offset_type}){distance} / {size} * (i64){size})"),
            6 => format!("({ty} *)((u64){other} ^ opaque((u64){other} ^ (u64){target}))"),
            _ => format!("{target} + {index}"),
        }
    }

    fn statement(&self, writer: &mut Writer, depth: u32) {
        let (ty, pointer, array) = (self.ty, writer.pick(&self.pointers), writer.pick(&self.arrays));
        match writer.random.u32(..10) {
            0 | 1 => {
                let address = self.address(writer);
                writer.line(format!("{pointer} = {address};"));
            }
            2 => writer.line(format!("observe({pointer} == {array});")),
            3 => writer.line(format!("__builtin_memmove({array} + 1, {pointer}, 2 * sizeof({ty}));")),
            4 => {
                let (name, linkage) = (writer.global_name("change"), writer.linkage());
                writer.function(format!("{linkage} u64 {name}({ty} *one, {ty} *other)"), |writer| {
                    writer.scope.places = ["one[0]", "one[1]", "other[0]"].map(|text| Place::new(text, ty)).to_vec();
                    writer.statements(3, 1);
                    writer.return_everything();
                });
                // A call that can see this frame must not become a jump.
                if writer.chance(30) {
                    let condition = writer.condition(0).text;
                    writer.line(format!("if {condition} return {name}({pointer}, {array});"));
                }
                writer.line(format!("observe({name}({pointer}, {array}));"));
            }
            // The order of two stores and a load is what an analysis of aliases gets wrong.
            5..8 => {
                let (first, second, result) = (writer.leaf(), writer.leaf(), writer.local_name("seen"));
                let mut accesses = [format!("{pointer}[0]"), format!("{array}[0]")];
                writer.random.shuffle(&mut accesses);
                let [one, other] = accesses;
                writer.line(format!("{one} = {first}; {other} = {second} ^ 1; const {ty} {result} = {one};"));
                writer.line(format!("observe({result});"));
            }
            8 if depth > 0 => self.inner_object(writer, &pointer, depth - 1),
            9 => self.restricted_calls(writer, &array),
            _ => writer.assignment(),
        }
    }

    /// Objects with short lives may share their bytes with each other.
    fn inner_object(&self, writer: &mut Writer, pointer: &str, depth: u32) {
        writer.block("", |writer| {
            let (ty, name, condition) = (self.ty, writer.local_name("inner"), writer.condition(0).text);
            let elements = writer.list(2, |writer| writer.leaf().text);
            if writer.chance(50) {
                writer.line(format!("{ty} {name}[{LENGTH}] = {{ {elements} }};"));
            } else {
                writer.line(format!("{ty} *const {name} = ({ty}[{LENGTH}]){{ {elements} }};"));
            }
            let address =
                writer.pick(&[format!("opaque_pointer({name})"), format!("{condition} ? {name} : {pointer}")]);
            writer.line(format!("{ty} *const {name}_alias = {address};"));
            let elements = [format!("{name}[0]"), format!("{name}_alias[0]"), format!("{name}_alias[1]")];
            writer.scope.places.extend(elements.map(|element| Place::new(element, ty)));
            writer.statements(3, depth);
            writer.line(format!("observe({name}[0]), observe({name}[1]), observe({name}[3]);"));
        });
    }

    /// `restrict` holds within one call, and says nothing of the next, which swaps the arguments.
    fn restricted_calls(&self, writer: &mut Writer, array: &str) {
        let (ty, name) = (self.ty, writer.global_name("apart"));
        writer.function(format!("static inline u64 {name}({ty} *restrict one, {ty} *restrict other)"), |writer| {
            writer.scope.places = ["one[0]", "one[1]", "other[0]"].map(|text| Place::new(text, ty)).to_vec();
            if writer.chance(50) {
                writer.counted_loop(0);
            }
            writer.assignment();
            writer.return_everything();
        });
        let (head, turn) = writer.pick(&[("for (int turn = opaque(3); turn--;)", "turn % 2"), ("", "0")]);
        writer.block(head, |writer| {
            writer.line(format!("{ty} *low = {array} + 2 * ({turn}), *high = {array} + 2 - 2 * ({turn});"));
            writer.line(format!("u64 sum = {name}(low, high);"));
            if writer.chance(60) {
                writer.line(format!("sum += {name}(high, low);"));
            }
            writer.line("observe(sum);");
        });
    }
}
