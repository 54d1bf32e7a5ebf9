//! Random statements over integers.

use super::Writer;
use super::integer::{I32, I64, Integer, U32, U64, UP_TO_64_BITS};
use super::value::{Operator, Value};

/// Something that can be assigned.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    /// How it is read. Only a bit-field wider than `int` needs a cast, since compilers differ on its type.
    pub value: Value,
    /// It is static or volatile, so `longjmp` keeps what was stored in it.
    pub survives_longjmp: bool,
}

impl Place {
    pub fn new(text: impl Into<String>, ty: Integer) -> Place {
        let text = text.into();
        Place { value: Value::varying(&text, ty), text, survives_longjmp: false }
    }
}

type Statement = fn(&mut Writer, u32);

impl Writer {
    pub fn statements(&mut self, most: u32, depth: u32) {
        for _ in 0..self.random.u32(1..=most) {
            self.statement(depth);
        }
    }

    pub fn statement(&mut self, depth: u32) {
        if let Some(special) = self.scope.special.clone()
            && self.chance(55)
        {
            return special(self, depth);
        }
        let simple: [Statement; 9] = [
            |writer, _| writer.assignment(),
            |writer, _| writer.assignment(),
            |writer, _| writer.increment(),
            |writer, _| writer.definition(),
            |writer, _| writer.observation(),
            |writer, _| writer.checked_arithmetic(),
            |writer, _| writer.call(),
            |writer, _| if writer.chance(75) { writer.sequenced_effect() } else { writer.atomic_operations() },
            |writer, _| writer.conditional_exit(),
        ];
        let compound: [Statement; 6] =
            [Self::branch, Self::branch, Self::switch, Self::counted_loop, Self::branch, Self::irregular_loop];
        if depth > 0 && self.chance(45) {
            return self.favour(&compound)(self, depth - 1);
        }
        let statement = if self.chance(35) { simple[0] } else { self.favour(&simple) };
        statement(self, 0);
    }

    /// There must be one in scope.
    pub fn place(&mut self) -> Place {
        self.scope.places[self.random.usize(..self.scope.places.len())].clone()
    }

    pub fn variable(&mut self, ty: Integer) -> Place {
        let (name, value) = (self.local_name("v"), self.expression(1));
        let mut place = Place::new(&name, ty);
        place.survives_longjmp = !self.is_plain && self.chance(6);
        self.line(format!("{}{ty} {name} = {value};", if place.survives_longjmp { "volatile " } else { "" }));
        self.scope.places.push(place.clone());
        place
    }

    pub fn global_variable(&mut self, ty: Integer) {
        let (name, value) = (self.global_name("g"), self.constant(ty));
        let class = self.pick(&["static ", "static ", "static ", "", "", "static volatile ", "static _Thread_local "]);
        self.declare(format!("{class}{ty} {name} = {value};"));
        self.scope.places.push(Place { survives_longjmp: true, ..Place::new(name, ty) });
    }

    /// Gives the value a name, and so makes it stable.
    pub fn define(&mut self, value: &Value, ty: Integer) -> Value {
        let name = self.local_name("k");
        self.line(format!("const {ty} {name} = {value};"));
        let named = Value { bounds: value.bounds.converted(ty), ..Value::stable(name, ty) };
        self.scope.values.push(named.clone());
        named
    }

    pub fn definition(&mut self) {
        let value = self.any_expression();
        let ty = if self.chance(60) { value.ty } else { self.any_type() };
        self.define(&value, ty);
    }

    pub fn assignment(&mut self) {
        let place = self.place();
        self.assign(&place);
    }

    pub fn assign(&mut self, place: &Place) {
        if self.chance(40) {
            let value = if self.chance(15) { self.constant(place.value.ty) } else { self.any_expression() };
            return self.line(format!("{} = {value};", place.text));
        }
        let operator = self.operator();
        let mut operand = self.right_operand(operator, &place.value, 2);
        let is_wide_bit_field = place.text != place.value.text;
        if is_wide_bit_field {
            operand = operand.cast(Integer::standard(place.value.ty.bits.next_multiple_of(64), false));
        }
        if place.value.apply(operator, &operand).is_some() && !(is_wide_bit_field && operator.is_shift()) {
            return self.line(format!("{} {}= {operand};", place.text, operator.symbol()));
        }
        let value = self.operate(operator, &place.value, &operand);
        self.line(format!("{} = {value};", place.text));
    }

    pub fn increment(&mut self) {
        let Place { text, value, .. } = self.place();
        let (symbol, last) = self.pick(&[("++", value.bounds.high), ("--", value.bounds.low)]);
        let last = self.notable(last, value.ty.promoted());
        let is_promoted = !value.ty.is_bit_precise && value.bounds.high < I32.bounds().high;
        let guard =
            if value.bounds.low < 0 && !is_promoted { format!("if ({value} != {last}) ") } else { String::new() };
        let change = if self.chance(50) { format!("({text}){symbol}") } else { format!("{symbol}{text}") };
        let change = if self.chance(30) { format!("observe({change})") } else { change };
        self.line(format!("{guard}{change};"));
    }

    pub fn observation(&mut self) {
        let value = self.any_expression();
        self.line(format!("observe({});", folded(&value)));
    }

    fn checked_arithmetic(&mut self) {
        let [left, right] = [(); 2].map(|()| {
            let ty = self.pick(&[I32, U32, I64, U64]);
            let value = self.expression(1);
            if value.ty.is_bit_precise || value.ty.bits == 1 { value.cast(ty) } else { value }
        });
        let ty = if left.ty.bits == 128 { left.ty } else { self.pick(&UP_TO_64_BITS) };
        let ty = self.pick(&[ty, left.ty]);
        // Clang's product of 129 bits needs a function that GCC's library lacks.
        let operations: &[&str] =
            if left.ty.bits.max(right.ty.bits) > 64 { &["add", "sub"] } else { &["add", "sub", "mul"] };
        let (operation, result, flag) = (self.pick(operations), self.local_name("r"), self.local_name("o"));
        self.line(format!("{ty} {result};"));
        self.line(format!("const int {flag} = __builtin_{operation}_overflow({left}, {right}, &{result});"));
        self.scope.values.extend([Value::stable(result, ty), Value::stable(flag, I32).within(0, 1)]);
        self.assignment();
    }

    pub fn conditional_exit(&mut self) {
        let condition = self.condition(1);
        let exit = if self.scope.exits.is_empty() || self.chance(25) {
            self.scoped(|writer| {
                writer.assume(&condition.if_true);
                format!("return {};", folded(&writer.any_expression()))
            })
        } else {
            self.pick(&self.scope.exits.clone())
        };
        self.line(format!("if {} {exit}", condition.text));
        self.assume(&condition.if_false);
    }

    pub fn branch(&mut self, depth: u32) {
        let condition = self.condition(2);
        let mut arms = vec![(format!("if {}", condition.text), condition.if_true)];
        if self.chance(50) {
            arms.push(("else".to_owned(), condition.if_false));
        }
        let common_place = self.chance(30).then(|| self.place());
        for (head, facts) in arms {
            self.block(head, |writer| {
                writer.assume(&facts);
                if common_place.is_none() || writer.chance(30) {
                    writer.statements(2, depth);
                }
                common_place.iter().for_each(|place| writer.assign(place));
            });
        }
    }

    /// Returns something that depends on every place in scope.
    pub fn return_everything(&mut self) {
        let last = self.any_expression();
        let terms = self.scope.places.iter().zip((1..).step_by(2));
        let terms: String = terms.map(|(place, factor)| format!(" + {} * {factor}", folded(&place.value))).collect();
        self.line(format!("return {}{terms};", folded(&last)));
    }
}

/// A `u64` that depends on all the bits of the value.
fn folded(value: &Value) -> Value {
    if value.ty.bits <= 64 {
        return value.cast(U64);
    }
    let high = value.with(Operator::ShiftRight, &Value::constant(64, I32)).cast(U64);
    value.cast(U64).with(Operator::Add, &high.with(Operator::Multiply, &Value::constant(77, U64)))
}
