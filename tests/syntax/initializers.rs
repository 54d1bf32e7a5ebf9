//! Random initializers with designators, ranges and omitted braces, for static and automatic objects.

use crate::{prints_as_the_reference_does, seeds};
use fastrand::Rng;
use gantry_test_support::Platform;

const OBJECTS: usize = 300;

/// Every leaf is made of bytes, so that no object has padding.
enum Shape {
    Byte,
    Array(Box<Shape>, usize),
    Struct(Vec<Shape>),
    /// Of members of one shape, which therefore fill it.
    Union(Box<Shape>),
}

impl Shape {
    fn random(random: &mut Rng, depth: u32) -> Shape {
        match if depth == 0 { 0 } else { random.u32(..7) } {
            0 => Shape::Byte,
            1..=3 => Shape::Array(Box::new(Shape::random(random, depth - 1)), random.usize(1..5)),
            4 | 5 => Shape::Struct((0..random.u32(1..4)).map(|_| Shape::random(random, depth - 1)).collect()),
            _ => Shape::Union(Box::new(Shape::random(random, depth - 1))),
        }
    }

    fn declare(&self, name: &str) -> String {
        match self {
            Shape::Byte => format!("char {name}"),
            Shape::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Shape::Struct(members) => {
                let members: String =
                    members.iter().zip(0..).map(|(shape, at)| shape.declare(&format!("m{at}")) + "; ").collect();
                format!("struct {{ {members}}} {name}")
            }
            Shape::Union(member) => format!("union {{ {}; {}; }} {name}", member.declare("m0"), member.declare("m1")),
        }
    }

    /// One designator, and the shape that it leads to.
    fn designator(&self, random: &mut Rng) -> Option<(String, &Shape)> {
        Some(match self {
            Shape::Byte => return None,
            Shape::Array(element, length) => (format!("[{}]", random.usize(..*length)), element),
            Shape::Struct(members) => {
                let index = random.usize(..members.len());
                (format!(".m{index}"), &members[index])
            }
            Shape::Union(member) => (format!(".m{}", random.u32(..2)), member),
        })
    }

    fn initializer(&self, random: &mut Rng) -> String {
        let mut items = Vec::new();
        match self {
            Shape::Byte => return random.u32(1..100).to_string(),
            Shape::Array(element, length) if random.u32(..4) == 0 => {
                let first = random.usize(..*length);
                let (path, inner) =
                    element.designator(random).filter(|_| random.bool()).unwrap_or((String::new(), element));
                items.push(format!(
                    "[{first} ... {}]{path} = {}",
                    random.usize(first..*length),
                    inner.initializer(random)
                ));
            }
            Shape::Array(element, length) if matches!(**element, Shape::Byte) && random.u32(..3) == 0 => {
                return format!("{{ \"{}\" }}", &"wxyz"[..random.usize(..=*length)]);
            }
            _ => {}
        }
        for _ in 0..random.u32(1..6) {
            let (mut path, mut shape) = (String::new(), self);
            while let Some((designator, inner)) = shape.designator(random).filter(|_| random.u32(..5) < 3) {
                (path, shape) = (path + &designator, inner);
            }
            let value = if path.is_empty() || random.bool() { &Shape::Byte } else { shape }.initializer(random);
            items.push(if path.is_empty() { value } else { format!("{path} = {value}") });
        }
        format!("{{ {} }}", items.join(", "))
    }
}

fn program(random: &mut Rng) -> String {
    let (mut functions, mut calls) = (String::new(), String::new());
    for index in 0..OBJECTS {
        let shape = Shape::random(random, 3);
        let (ty, initializer) = (shape.declare("T"), shape.initializer(random));
        let body = format!("typedef {ty}; static T s = {initializer}; T a = {initializer};");
        functions += &format!("void f{index} (void) {{ {body} dump(\"f{index}\", s); dump(\"f{index}\", a); }}\n");
        calls += &format!(" f{index}();\n");
    }
    format!("{functions}int main(void) {{\n{calls}}}\n")
}

#[test]
fn initializers_store_what_gcc_stores() {
    for seed in seeds() {
        prints_as_the_reference_does(Platform::Linux, &program(&mut Rng::with_seed(seed)), &[]);
    }
}
