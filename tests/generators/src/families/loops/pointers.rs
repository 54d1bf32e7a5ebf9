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
        writer.scope.special = Some(Rc::new(move |writer, _| objects.statement(writer)));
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

    fn statement(&self, writer: &mut Writer) {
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
            _ => writer.assignment(),
        }
    }
}
