//! Random structs and unions. Nothing that is read from them depends on how a target lays them out.

use super::width;
use crate::writer::integer::{BOOL, Bounds, I32, I64, I128, Integer, U8, U16, U32, U64, U128, UP_TO_64_BITS};
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

#[derive(Clone)]
enum Shape {
    Scalar(Integer),
    BitField(Integer, u32),
    Real(&'static str),
    Array(Integer, u32),
    Record(Record),
}

#[derive(Clone)]
pub struct Record {
    pub name: String,
    is_union: bool,
    members: Vec<Shape>,
}

/// What some objects are made of.
#[derive(Default)]
pub struct Parts {
    pub places: Vec<Place>,
    pub reals: Vec<String>,
    /// Each with the name of its type.
    pub records: Vec<(String, String)>,
}

impl Record {
    pub fn random(writer: &mut Writer, depth: u32) -> Record {
        if writer.chance(20) {
            return Record::overlay(writer);
        }
        let members = (0..writer.random.u32(1..=6)).map(|_| member(writer, depth)).collect();
        let attribute = writer.pick(&["", "", "", "", "__attribute__((packed)) ", "__attribute__((aligned(16))) "]);
        let unnamed_share = writer.pick(&[0, 0, 20]);
        Record::declare(writer, false, members, attribute, unnamed_share)
    }

    /// A union whose members each cover all its bits.
    fn overlay(writer: &mut Writer) -> Record {
        let whole = writer.pick(&[U16, U32, U32, U64, U64, U128]);
        let mut members = vec![Shape::Scalar(whole)];
        for _ in 0..writer.random.u32(1..=2) {
            let part = writer.pick(&UP_TO_64_BITS);
            if part.bits <= whole.bits && writer.chance(60) {
                members.push(Shape::Array(part, whole.bits / part.bits));
                continue;
            }
            let (mut fields, mut left) = (Vec::new(), whole.bits);
            while left > 0 {
                let bits = width(writer, left);
                fields.push(Shape::BitField(Integer::standard(whole.bits, writer.chance(40)), bits));
                left -= bits;
            }
            members.push(Shape::Record(Record::declare(writer, false, fields, "", 0)));
        }
        Record::declare(writer, true, members, "", 0)
    }

    fn declare(
        writer: &mut Writer,
        is_union: bool,
        members: Vec<Shape>,
        attribute: &str,
        unnamed_share: u32,
    ) -> Record {
        let name = writer.global_name("type");
        let mut declarations = String::new();
        for (at, shape) in members.iter().enumerate() {
            declarations += &match shape {
                Shape::Scalar(ty) => format!("{ty} m{at}; "),
                Shape::BitField(ty, bits) => format!("{ty} m{at} : {bits}; "),
                Shape::Real(ty) => format!("{ty} m{at}; "),
                Shape::Array(ty, length) => format!("{ty} m{at}[{length}]; "),
                Shape::Record(record) => format!("{} m{at}; ", record.name),
            };
            if writer.chance(unnamed_share) {
                declarations += &format!("u32 : {}; ", writer.pick(&[0, 1, 5, 24]));
            }
        }
        let keyword = if is_union { "union" } else { "struct" };
        writer.declare(format!("typedef {keyword} {attribute}{{ {declarations}}} {name};"));
        Record { name, is_union, members }
    }

    pub fn initializer(&self, writer: &mut Writer, is_constant: bool) -> String {
        let scalar = |writer: &mut Writer, ty: Integer| {
            if is_constant || writer.chance(35) { writer.constant(ty).text } else { writer.leaf().text }
        };
        let is_designated = writer.chance(30);
        let mut items = Vec::new();
        for (at, shape) in self.members.iter().enumerate().take(if self.is_union { 1 } else { usize::MAX }) {
            if is_designated && at > 0 && writer.chance(40) {
                continue;
            }
            let value = match shape {
                Shape::Scalar(ty) => scalar(writer, *ty),
                Shape::BitField(ty, bits) if writer.chance(40) => {
                    let Bounds { low, high } = Integer::standard(*bits, ty.is_signed).bounds();
                    Value::constant(writer.pick(&[low, high]), *ty).text
                }
                Shape::BitField(ty, _) => scalar(writer, *ty),
                Shape::Real(_) => format!("(i16){}", scalar(writer, I32)),
                Shape::Array(ty, length) => {
                    format!("{{ {} }}", writer.list(*length.min(&3), |writer| scalar(writer, *ty)))
                }
                Shape::Record(record) => record.initializer(writer, is_constant),
            };
            items.push(if is_designated { format!(".m{at} = {value}") } else { value });
        }
        format!("{{ {} }}", items.join(", "))
    }
}

fn member(writer: &mut Writer, depth: u32) -> Shape {
    let own = writer.any_type();
    match writer.favour(&["bits", "bits", "bits", "scalar", "scalar", "real", "array", "record"]) {
        "bits" => {
            let ty = writer.pick(&[own, own, U32, U32, U32, I32, I32, U8, U16, U64, I64, BOOL, U128, I128]);
            // A signed `_BitInt` has at least two bits.
            Shape::BitField(ty, width(writer, ty.bits).max(if ty.is_bit_precise { 2 } else { 1 }))
        }
        "real" => Shape::Real(writer.pick(&["f32", "f32", "f64"])),
        "array" => Shape::Array(own, writer.pick(&[1, 2, 3, 4, 5, 9, 40])),
        "record" if depth > 0 => Shape::Record(Record::random(writer, depth - 1)),
        _ => Shape::Scalar(own),
    }
}

impl Parts {
    pub fn add_record(&mut self, writer: &mut Writer, object: &str, record: &Record) {
        self.records.push((object.to_owned(), record.name.clone()));
        for (at, shape) in record.members.iter().enumerate() {
            let text = format!("{object}.m{at}");
            match shape {
                Shape::Scalar(ty) => self.places.push(Place::new(text, *ty)),
                Shape::BitField(ty, bits) => self.places.push(bit_field(text, *ty, *bits)),
                Shape::Real(_) => self.reals.push(text),
                Shape::Array(ty, length) => {
                    let index = if writer.chance(30) { writer.index(length - 1).text } else { "0".to_owned() };
                    self.places.push(Place::new(format!("{text}[{index}]"), *ty));
                    self.places.push(Place::new(format!("{text}[{}]", length - 1), *ty));
                }
                Shape::Record(inner) => self.add_record(writer, &text, inner),
            }
        }
    }
}

fn bit_field(text: String, ty: Integer, bits: u32) -> Place {
    let bounds = Integer::standard(bits, ty.is_signed).bounds();
    let value = if bits > 32 || ty.is_bit_precise {
        Value::varying(format!("(({ty}){text})"), ty)
    } else {
        Value::varying(&text, Integer::standard(bits, ty.is_signed).promoted())
    };
    Place { text, value: Value { bounds, ..value }, survives_longjmp: false }
}
