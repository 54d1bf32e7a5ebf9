//! Pointers into the harness's arrays, at offsets that the inputs choose.

use crate::families::floats::Real;
use crate::writer::integer::{Integer, UP_TO_64_BITS};
use crate::writer::{Parameter, Writer};
use std::fmt;

/// `LENGTH` in `harness.h`.
const LENGTH: u32 = 384;
/// How many elements each pointer has after it.
pub const REACH: u32 = 280;

#[derive(Clone, Copy)]
pub enum Element {
    Integer(Integer),
    Real(Real),
}

impl Element {
    pub fn real(self) -> Option<Real> {
        match self {
            Element::Integer(_) => None,
            Element::Real(ty) => Some(ty),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Element::Integer(ty) => ty.fmt(out),
            Element::Real(ty) => ty.fmt(out),
        }
    }
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub element: Element,
    /// The harness's array that it lies in.
    storage: String,
    type_name: String,
    start: String,
}

pub fn parameters(writer: &mut Writer) -> (Vec<Array>, Vec<Parameter>) {
    writer.uses_arrays = true;
    let integers = (0..2).map(|_| Element::Integer(writer.pick(&UP_TO_64_BITS)));
    let mut elements: Vec<Element> = integers.collect();
    match writer.random.u32(..10) {
        0..3 => elements.truncate(1),
        3 | 4 => elements = vec![Element::Real(Real::F32), Element::Integer(Integer::standard(32, writer.chance(70)))],
        5 => elements[0] = Element::Real(writer.pick(&[Real::F32, Real::F64])),
        6 => elements = vec![Element::Real(Real::F64), Element::Real(writer.pick(&[Real::F32, Real::F64]))],
        _ => {}
    }
    let count = writer.pick(&[1, 2, 2, 2, 3]);
    let arrays: Vec<Array> = elements.iter().cycle().take(count).map(|&element| array(writer, element)).collect();
    writer.types.truncate(1);
    for element in elements {
        if let Element::Integer(ty) = element {
            writer.types.extend([ty, ty.promoted()]);
        }
    }
    let parameters = arrays.iter().map(|array| {
        let is_alone = arrays.iter().filter(|other| other.storage == array.storage).count() == 1;
        let qualifier = if is_alone && writer.chance(40) { "restrict " } else { "" };
        let declaration = format!("{} *{qualifier}{}", array.type_name, array.name);
        Parameter { declaration, argument: array.start.clone(), value: None }
    });
    let parameters = parameters.collect();
    (arrays, parameters)
}

fn array(writer: &mut Writer, element: Element) -> Array {
    let spread = writer.pick(&[3, 6, 20, LENGTH - REACH]);
    // Once the function is inlined, a constant offset tells the compiler how the arrays overlap.
    let choice = if writer.chance(25) { writer.random.u32(..1000).to_string() } else { writer.input() };
    let offset = format!("{choice} % {spread}");
    let mut type_name = element.to_string();
    let mut storage = match element {
        Element::Integer(ty) => format!("array{}", ty.bits),
        Element::Real(Real::F32) => "floats".to_owned(),
        Element::Real(_) => "doubles".to_owned(),
    };
    let mut start = format!("({type_name} *){storage} + {offset}");
    if element.real().is_none() && writer.chance(12) {
        let unaligned = writer.global_name("unaligned");
        writer.declare(format!("typedef {type_name} {unaligned} __attribute__((aligned(1), may_alias));"));
        start = format!("({unaligned} *)((u8 *)array64 + {offset})");
        (storage, type_name) = ("array64".to_owned(), unaligned);
    }
    Array { name: writer.local_name("p"), element, storage, type_name, start }
}
