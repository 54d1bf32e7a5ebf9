//! A test's main function, and the helpers that it calls.

use super::integer::{I32, Integer};
use super::value::{Operator, Value};
use super::{Scope, Writer};
use std::mem;

pub struct Parameter {
    pub declaration: String,
    /// Made from the harness's inputs.
    pub argument: String,
    /// What it adds to the function's scope.
    pub value: Option<Value>,
}

#[derive(Clone)]
pub struct Helper {
    name: String,
    parameter_count: u32,
}

const NOINLINE: &str = "static __attribute__((noinline))";

impl Writer {
    /// Writes a function at file scope, ahead of any that is being written.
    pub fn function(&mut self, signature: impl AsRef<str>, write: impl FnOnce(&mut Writer)) {
        let inner = Scope { nesting: self.scope.nesting + 1, ..Scope::default() };
        let outer_scope = mem::replace(&mut self.scope, inner);
        let outer_body = mem::take(&mut self.body);
        let outer_indentation = mem::take(&mut self.indentation);
        self.block(signature, write);
        self.file_scope += &mem::replace(&mut self.body, outer_body);
        self.indentation = outer_indentation;
        self.scope = outer_scope;
    }

    /// Writes the function under test, and the one through which the harness calls it. `write` is given its name.
    pub fn entry(&mut self, mut parameters: Vec<Parameter>, write: impl FnOnce(&mut Writer, &str)) {
        self.random.shuffle(&mut parameters);
        let name = format!("{}_body", self.name);
        let declarations: Vec<&str> = parameters.iter().map(|parameter| &*parameter.declaration).collect();
        let arguments: Vec<&str> = parameters.iter().map(|parameter| &*parameter.argument).collect();
        let class = self.pick(&[NOINLINE, NOINLINE, "__attribute__((noinline))", "static"]);
        self.function(format!("{class} u64 {name}({})", declarations.join(", ")), |writer| {
            writer.scope.values.extend(parameters.iter().filter_map(|parameter| parameter.value.clone()));
            write(writer, &name);
        });
        self.declare(format!("static u64 {}(const u64 *in) {{ return {name}({}); }}", self.name, arguments.join(", ")));
    }

    pub fn integer_parameters(&mut self, most: u32) -> Vec<Parameter> {
        (0..self.random.u32(1..=most)).map(|_| self.integer_parameter()).collect()
    }

    fn integer_parameter(&mut self) -> Parameter {
        let (ty, name, input) = (self.any_type(), self.local_name("a"), self.input());
        let argument = match ty.bits {
            _ if self.chance(4) => self.constant(ty).text,
            1 => format!("{input} & 1"),
            65.. if self.chance(70) => format!("((u128){} << 64) + (i64){input}", self.input()),
            _ => format!("(i64){input}"),
        };
        Parameter { declaration: format!("{ty} {name}"), argument, value: Some(Value::stable(name, ty)) }
    }

    /// Declares at least one, since most statements need something to assign.
    pub fn variables(&mut self, most: u32) {
        for _ in 0..self.random.u32(1..=most) {
            let ty = self.any_type();
            if !self.is_plain && self.chance(12) {
                self.global_variable(ty);
            } else {
                self.variable(ty);
            }
        }
    }

    /// What goes before a helper's result type.
    pub fn linkage(&mut self) -> &'static str {
        let common =
            ["static", "static inline", "static inline __attribute__((always_inline))", NOINLINE, NOINLINE, ""];
        let rare = [
            "static OTHER_CONVENTION",
            "static OTHER_CONVENTION __attribute__((noinline))",
            "static __attribute__((cold))",
            "static __attribute__((optimize(\"O0\")))",
            "static __attribute__((flatten))",
        ];
        if self.chance(85) { self.pick(&common) } else { self.pick(&rare) }
    }

    pub fn call(&mut self) {
        if self.helpers.is_empty() || self.chance(40) {
            if self.scope.nesting > 2 {
                return self.assignment();
            }
            let helper = if self.chance(20) { self.recursive_helper() } else { self.helper() };
            self.helpers.push(helper);
        }
        let Helper { name, parameter_count } = self.pick(&self.helpers.clone());
        let arguments = self.list(parameter_count, |writer| {
            let ty = writer.any_type();
            if writer.chance(25) { writer.constant(ty).text } else { writer.expression(1).text }
        });
        let (result, ty) = (self.local_name("r"), self.any_type());
        let name = if self.chance(15) { format!("((__typeof__(&{name}))opaque_pointer({name}))") } else { name };
        match self.random.u32(..10) {
            0 => self.line(format!("{name}({arguments});")),
            1 => {
                let condition = self.condition(0);
                self.line(format!("if {} return {name}({arguments});", condition.text));
            }
            _ => {
                self.line(format!("const {ty} {result} = {name}({arguments});"));
                self.scope.values.push(Value::stable(result, ty));
                self.assignment();
            }
        }
    }

    fn helper(&mut self) -> Helper {
        let (name, ty, linkage) = (self.global_name("helper"), self.any_type(), self.linkage());
        let most = self.pick(&[2, 3, 10]);
        let parameters = self.integer_parameters(most);
        let declarations: Vec<&str> = parameters.iter().map(|parameter| &*parameter.declaration).collect();
        // Sharing the caller's globals shows whether it knows what a call may read and write.
        let mut globals = self.scope.places.clone();
        globals.retain(|place| place.text.starts_with(&self.name) && place.survives_longjmp);
        self.function(format!("{linkage} {ty} {name}({})", declarations.join(", ")).trim_start(), |writer| {
            writer.scope.values.extend(parameters.iter().filter_map(|parameter| parameter.value.clone()));
            if writer.chance(60) {
                writer.scope.places = globals;
                writer.variables(2);
                writer.statements(2, 1);
            }
            writer.return_everything();
        });
        Helper { name, parameter_count: parameters.len() as u32 }
    }

    fn recursive_helper(&mut self) -> Helper {
        let name = self.global_name("recursive");
        let ty = Integer::standard(self.pick(&[8, 32, 32, 64]), self.chance(30));
        self.function(format!("static {ty} {name}(u8 levels, {ty} x, {ty} y)"), |writer| {
            writer.line("const int left = levels & 3;");
            let left = Value::stable("left", I32).within(0, 3);
            writer.scope.values = vec![left, Value::stable("x", ty), Value::stable("y", ty)];
            let last = writer.expression(1);
            writer.line(format!("if (left == 0) return {last};"));
            let deeper = |writer: &mut Writer| {
                let arguments = writer.list(2, |writer| writer.expression(1).text);
                Value::varying(format!("{name}(left - 1, {arguments})"), ty)
            };
            let (first, operator) = (deeper(writer), writer.pick(&[Operator::Add, Operator::Multiply, Operator::Xor]));
            let other = if writer.chance(30) { deeper(writer) } else { writer.expression(1).cast(ty) };
            let result = if writer.chance(30) { first } else { writer.operate(operator, &other, &first) };
            writer.line(format!("return {result};"));
        });
        Helper { name, parameter_count: 3 }
    }
}
