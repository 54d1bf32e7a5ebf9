//! Structs, unions, bit-fields and `_BitInt` of every width.

mod shapes;

use super::arithmetic;
use crate::writer::integer::Integer;
use crate::writer::{Place, Writer};
use shapes::{Parts, Record};
use std::rc::Rc;

/// So few that statements meet on the same members.
const MOST_PLACES: usize = 10;

pub fn write(writer: &mut Writer) {
    if writer.chance(40) {
        writer.require("__BITINT_MAXWIDTH__");
        writer.types.truncate(1);
        for _ in 0..writer.random.u32(1..=3) {
            let bits = width(writer, 128).max(2);
            let ty = Integer { bits, is_signed: writer.chance(50), is_bit_precise: true };
            writer.types.extend([ty, ty]);
        }
        if writer.chance(60) {
            return writer.pick(&[arithmetic::mixed_statements, arithmetic::expressions])(writer);
        }
    }
    let record = Record::random(writer, 1);
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        let objects = objects(writer, &record);
        let mut parts = Parts::default();
        objects.iter().for_each(|object| parts.add_record(writer, object, &record));
        use_some(writer, &parts);
        let shared = objects.clone();
        let shared_record = record.clone();
        writer.scope.special = Some(Rc::new(move |writer, _| statement(writer, &shared_record, &shared, &parts)));
        writer.statements(7, 2);
        let digest = digest_function(writer, &record);
        for object in objects {
            if writer.chance(80) {
                writer.line(format!("observe({digest}({object}));"));
            }
        }
        writer.return_everything();
    });
}

/// Any width, but most often one that is next to a machine word's.
fn width(writer: &mut Writer, most: u32) -> u32 {
    let edge = writer.pick(&[1, 2, 7, 8, 9, 15, 16, 17, 31, 31, 32, 33, 63, 64, 65, 127, most - 1, most]);
    if (1..=most).contains(&edge) && writer.chance(50) { edge } else { writer.random.u32(1..=most) }
}

fn objects(writer: &mut Writer, record: &Record) -> Vec<String> {
    let ty = &record.name;
    let mut objects: Vec<String> = Vec::new();
    for _ in 0..writer.random.u32(1..=3) {
        let name = writer.local_name("s");
        let object = match writer.random.u32(..8) {
            0 => {
                let name = writer.global_name("record");
                let initializer = record.initializer(writer, true);
                writer.declare(format!("static {ty} {name} = {initializer};"));
                name
            }
            1 | 2 if !objects.is_empty() => {
                let (one, other, condition) = (writer.pick(&objects), writer.pick(&objects), writer.condition(0).text);
                let address =
                    writer.pick(&[format!("opaque_pointer(&{one})"), format!("{condition} ? &{one} : &{other}")]);
                writer.line(format!("{ty} *{name} = {address};"));
                format!("(*{name})")
            }
            3 => {
                let (elements, index) = (writer.list(2, |writer| record.initializer(writer, false)), writer.index(1));
                writer.line(format!("{ty} {name}[2] = {{ {elements} }};"));
                objects.push(format!("{name}[0]"));
                format!("{name}[{index}]")
            }
            _ => {
                let initializer = record.initializer(writer, false);
                writer.line(format!("{ty} {name} = {initializer};"));
                name
            }
        };
        objects.push(object);
    }
    objects
}

fn use_some(writer: &mut Writer, parts: &Parts) {
    let mut places: Vec<Place> = parts.places.clone();
    writer.random.shuffle(&mut places);
    places.truncate(MOST_PLACES);
    writer.scope.places.extend(places);
    if writer.scope.places.is_empty() {
        writer.variables(1);
    }
}

fn statement(writer: &mut Writer, record: &Record, objects: &[String], parts: &Parts) {
    let (ty, one, other) = (&record.name, writer.pick(objects), writer.pick(objects));
    match writer.random.u32(..16) {
        0 | 1 => {
            let (target, its_type) = writer.pick(&parts.records);
            let alike: Vec<_> = parts.records.iter().filter(|(_, ty)| *ty == its_type).collect();
            let (source, _) = writer.pick(&alike);
            writer.line(format!("{target} = {source};"));
        }
        2 => {
            let initializer = record.initializer(writer, false);
            writer.line(format!("{one} = ({ty}){initializer};"));
        }
        3 => writer.line(format!("{{ {ty} held = {one}; {one} = {other}; {other} = held; }}")),
        4 => {
            let (condition, third) = (writer.condition(0).text, writer.pick(objects));
            writer.line(format!("{one} = {condition} ? {other} : {third};"));
        }
        5 if writer.chance(50) => writer.line(format!("__builtin_memset(&{one}, 0, sizeof({ty}));")),
        5 => writer.line(format!("__builtin_memmove(&{one}, &{other}, sizeof({ty}));")),
        6 | 7 => {
            let call = changing_call(writer, record, &other, objects);
            writer.line(format!("{one} = {call};"));
        }
        8 if !parts.reals.is_empty() => {
            let (member, value) = (writer.pick(&parts.reals), writer.expression(1));
            writer.line(format!("{member} = (i16){value};"));
        }
        9..12 => writer.increment(),
        13 => {
            let (table, qualifier) = (writer.global_name("table"), writer.pick(&["const ", ""]));
            let rows = writer.list(2, |writer| record.initializer(writer, true));
            writer.declare(format!("static {qualifier}{ty} {table}[3] = {{ {rows} }};"));
            let index = if writer.chance(60) { writer.random.u32(..3).to_string() } else { writer.index(2).text };
            writer.line(format!("{one} = {table}[{index}];"));
        }
        // The value of an assignment is what the member holds afterwards.
        12 => {
            let (place, value) = (writer.place(), writer.expression(1));
            writer.line(format!("observe({} = {value});", place.text));
        }
        _ => writer.assignment(),
    }
}

/// Passes the record by value, after enough integers that it may not fit the registers, and another by address.
fn changing_call(writer: &mut Writer, record: &Record, by_value: &str, objects: &[String]) -> String {
    let (ty, name, linkage) = (&record.name, writer.global_name("change"), writer.linkage());
    let fillers = 0..writer.pick(&[0, 0, 2, 4, 5, 7]);
    let declarations: String = fillers.clone().map(|at| format!("i64 filler{at}, ")).collect();
    writer.function(format!("{linkage} {ty} {name}({declarations}{ty} copy, const {ty} *seen)"), |writer| {
        let (mut own, mut seen) = (Parts::default(), Parts::default());
        own.add_record(writer, "copy", record);
        seen.add_record(writer, "(*seen)", record);
        writer.scope.values.extend(seen.places.into_iter().map(|place| place.value));
        use_some(writer, &own);
        for _ in 0..writer.random.u32(..4) {
            writer.assignment();
        }
        let result = writer.pick(&["copy".to_owned(), "copy".to_owned(), format!("({ty})")]);
        let initializer = if result == "copy" { String::new() } else { record.initializer(writer, false) };
        writer.line(format!("return {result}{initializer};"));
    });
    let arguments: String = fillers.map(|at| format!("{at}, ")).collect();
    format!("{name}({arguments}{by_value}, &{})", writer.pick(objects))
}

/// A function of every member, and of no padding.
fn digest_function(writer: &mut Writer, record: &Record) -> String {
    let (name, linkage) = (writer.global_name("digest"), writer.linkage());
    writer.function(format!("{linkage} u64 {name}({} whole)", record.name), |writer| {
        let mut parts = Parts::default();
        parts.add_record(writer, "whole", record);
        parts.reals.iter().for_each(|member| writer.line(format!("observe_double({member});")));
        writer.scope.places = parts.places;
        writer.return_everything();
    });
    name
}
