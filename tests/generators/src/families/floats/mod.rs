//! Floating point of every format, and `__int128`.

mod complex;
mod reals;

pub use reals::{Real, Reals};

use super::arithmetic;
use crate::writer::integer::{I128, U128};
use crate::writer::{Parameter, Writer};
use std::rc::Rc;

pub fn write(writer: &mut Writer) {
    let has_wide_integers = writer.chance(50);
    if has_wide_integers {
        writer.types.truncate(2);
        writer.types.extend([I128, U128]);
    }
    if has_wide_integers && writer.chance(60) {
        return writer.pick(&[arithmetic::mixed_statements, arithmetic::expressions])(writer);
    }
    let formats = [Real::F32, Real::F32, Real::F64, Real::F64, Real::X87, Real::X87, Real::F128, Real::F16];
    let mut reals = Reals::new((0..writer.random.u32(1..=2)).map(|_| writer.pick(&formats)).collect());
    if reals.types.contains(&Real::X87) {
        writer.require("__x86_64__");
    }
    let most = writer.pick(&[2, 3, 4, 12]);
    let mut parameters = writer.integer_parameters(2);
    parameters.extend((0..writer.random.u32(1..=most)).map(|_| parameter(writer, &mut reals)));
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        let most = writer.pick(&[1, 2, 3, 3, 24]);
        for _ in 0..writer.random.u32(1..=most) {
            reals.add_variable(writer);
        }
        let shared = reals.clone();
        writer.scope.special = Some(Rc::new(move |writer, depth| shared.statement(writer, depth)));
        reals.statement(writer, 1);
        writer.statements(5, 2);
        if writer.chance(20) {
            complex::statement(writer, reals.types[0]);
        }
        reals.observe_variables(writer);
        writer.return_everything();
    });
}

pub fn parameter(writer: &mut Writer, reals: &mut Reals) -> Parameter {
    let (ty, name, input) = (writer.pick(&reals.types), writer.local_name("x"), writer.input());
    reals.readable.push((name.clone(), ty));
    Parameter { declaration: format!("{ty} {name}"), argument: format!("real_input({input})"), value: None }
}
