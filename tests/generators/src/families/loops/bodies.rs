//! What a loop does in each iteration.

use super::Loops;
use super::arrays::{Array, Element};
use crate::families::floats::{Real, Reals};
use crate::writer::integer::Integer;
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Loads, arithmetic and stores that step one element at a time, as a vectorizer likes them.
    Dense,
    /// A single copy, fill or update of one address, or nothing but counting.
    Idiom,
    Mixed,
}

/// Names an element of the array that belongs to this iteration.
type ElementOf<'a> = &'a dyn Fn(&mut Writer, &Array) -> String;

impl Loops {
    pub(super) fn body(&self, writer: &mut Writer, element_of: impl Fn(&mut Writer, &Array) -> String) {
        match self.style {
            Style::Dense => self.dense(writer, &element_of),
            Style::Idiom => self.idiom(writer, &element_of),
            Style::Mixed => self.mixed(writer, &element_of),
        }
    }

    fn dense(&self, writer: &mut Writer, element_of: ElementOf) {
        let totals = std::mem::take(&mut writer.scope.places);
        let mut reals = self.reals.clone();
        reals.readable.retain(|readable| !self.reals.variables.contains(readable));
        reals.variables.clear();
        for _ in 0..writer.pick(&[1, 1, 1, 2]) {
            for array in self.arrays.iter().cycle().take(writer.random.usize(1..=3)) {
                let (name, element) = (writer.local_name("e"), element_of(writer, array));
                writer.line(format!("const {} {name} = {element};", array.element));
                add_readable(writer, &mut reals, Value::stable, name, array.element);
            }
            if writer.chance(25) {
                let total = writer.pick(&totals);
                reduce(writer, &total);
                continue;
            }
            let array = writer.pick(&self.arrays);
            let target = element_of(writer, &array);
            let value = match array.element {
                Element::Real(ty) => reals.expression(writer, ty, 2),
                Element::Integer(_) if reals.types.is_empty() => writer.any_expression().text,
                Element::Integer(_) => reals.test(writer, 0).text,
            };
            writer.line(format!("{target} = {value};"));
        }
    }

    fn idiom(&self, writer: &mut Writer, element_of: ElementOf) {
        let (array, source) = (writer.pick(&self.arrays), writer.pick(&self.arrays));
        let (target, element) = (element_of(writer, &array), element_of(writer, &source));
        let invariant = writer.scope.values[0].clone();
        let filler = writer.pick(&["0", "-1", "0x01010101", "0x5a5a", "-0.0", &invariant.text]).to_owned();
        match (writer.random.u32(..10), array.element, source.element) {
            (0..4, Element::Real(_), _) | (0..4, _, Element::Integer(_)) => {
                writer.line(format!("{target} = {element};"))
            }
            (4 | 5, Element::Integer(ty), Element::Integer(_)) => {
                let condition = writer.pick(&[String::new(), format!("if ({element} & 1) ")]);
                writer.line(format!("{condition}{}[3] += ({}){element};", array.name, ty.promoted().unsigned()));
            }
            (6, ..) => {
                let (total, step) = (writer.place(), writer.pick(&[1, 3, 250]));
                writer.line(format!("{} += ({}){step};", total.text, total.value.ty.promoted().unsigned()));
            }
            _ => writer.line(format!("{target} = {filler};")),
        }
    }

    fn mixed(&self, writer: &mut Writer, element_of: ElementOf) {
        let mut reals = self.reals.clone();
        for array in self.arrays.iter().cycle().take(2 * self.arrays.len()) {
            let element = element_of(writer, array);
            add_readable(writer, &mut reals, Value::varying, element, array.element);
        }
        for _ in 0..writer.pick(&[1, 1, 2, 3]) {
            let array = writer.pick(&self.arrays);
            let target = element_of(writer, &array);
            match writer.random.u32(..12) {
                0 if !reals.variables.is_empty() => {
                    let (name, ty) = writer.pick(&reals.variables);
                    store_real(writer, &reals, &name, ty);
                }
                0 | 1 => {
                    let total = writer.place();
                    reduce(writer, &total);
                }
                2 | 3 => writer.statement(1),
                4 => writer.conditional_exit(),
                5..8 => {
                    let test =
                        if reals.types.is_empty() { writer.condition(1).text } else { reals.test(writer, 0).text };
                    writer.block(format!("if {test}"), |writer| store(writer, &reals, &target, array.element));
                    if writer.chance(60) {
                        writer.block("else", |writer| store(writer, &reals, &target, array.element));
                    }
                }
                _ => store(writer, &reals, &target, array.element),
            }
        }
    }
}

fn add_readable(
    writer: &mut Writer,
    reals: &mut Reals,
    value: fn(String, Integer) -> Value,
    text: String,
    element: Element,
) {
    match element {
        Element::Integer(ty) => writer.scope.values.push(value(text, ty)),
        Element::Real(ty) => reals.readable.push((text, ty)),
    }
}

fn store(writer: &mut Writer, reals: &Reals, target: &str, element: Element) {
    match element {
        Element::Integer(_) if !reals.types.is_empty() && writer.chance(60) => {
            let value = reals.integer(writer);
            writer.line(format!("{target} = {value};"));
        }
        Element::Integer(ty) => writer.assign(&Place::new(target, ty)),
        Element::Real(ty) => store_real(writer, reals, target, ty),
    }
}

fn store_real(writer: &mut Writer, reals: &Reals, target: &str, ty: Real) {
    let (operator, depth) = (writer.pick(&["", "", "+", "*"]), writer.random.u32(1..=2));
    let value = reals.expression(writer, ty, depth);
    writer.line(format!("{target} {operator}= {value};"));
}

fn reduce(writer: &mut Writer, total: &Place) {
    let (term, ty, total) = (writer.any_expression(), total.value.ty, &total.text);
    match writer.pick(&["+", "+", "-", "*", "^", "|", "&", "<", ">"]) {
        relation @ ("<" | ">") => {
            let term = writer.define(&term, ty);
            writer.line(format!("if ({term} {relation} {total}) {total} = {term};"));
        }
        operator => writer.line(format!("{total} {operator}= {};", term.cast(ty.promoted().unsigned()))),
    }
}
