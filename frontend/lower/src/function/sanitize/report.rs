//! The branch to the runtime, and the data that tells it of a check. Both follow libubsan's interface.

use crate::builder::POINTER;
use crate::function::{Entity, Lowering};
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::Value;
use gantry_ir::{TRAP_BUILTIN, TRAP_UNREACHABLE};
use gantry_source::{Location, Position};
use gantry_syntax::tree::Sanitizers;

/// The members of a C struct.
pub(crate) type CheckData = Vec<CheckField>;

pub(crate) enum CheckField {
    /// A pointer to the file's name, a line and a column.
    Location(Option<Position>),
    /// A pointer to these bytes, which describe a type.
    Type(Vec<u8>),
    Int(u32),
    Byte(u8),
}

/// The function that returns, and the one that stops the program.
pub(super) type Handler = [&'static str; 2];

macro_rules! handler {
    ($name:literal) => {
        [concat!("__ubsan_handle_", $name), concat!("__ubsan_handle_", $name, "_abort")]
    };
}
pub(super) use handler;

/// What a check that has failed hands over.
pub(super) struct Report<'a> {
    pub check: Sanitizers,
    pub handler: Handler,
    pub data: CheckData,
    pub values: &'a [(Value, Scalar)],
}

impl Lowering<'_> {
    pub(super) fn location_field(&self, location: Location) -> CheckField {
        CheckField::Location(self.unit.context.sources.position(location))
    }

    pub(super) fn report_if(&mut self, fails: Value, report: Report) {
        if self.builder.known(fails) == Some(0) || !self.builder.is_reachable() {
            return;
        }
        let (failed, done) = (self.builder.new_block(), self.builder.new_block());
        self.builder.branch_with_odds(fails, failed, done, 1);
        self.builder.join(failed);
        if self.builder.is_placed(failed) {
            self.builder.body.func.layout.set_cold(failed);
        }
        self.report(report);
        self.builder.jump(done);
        self.builder.join(done);
    }

    pub(super) fn report(&mut self, Report { check, handler, data, values }: Report) {
        let sanitizing = self.unit.options.sanitizing;
        if sanitizing.trapping.contains(check) {
            return self.builder.trap(TRAP_BUILTIN);
        }
        let mut arguments = vec![(self.address_of_check_data(data), Scalar::POINTER)];
        for &(value, scalar) in values {
            arguments.push((self.value_handle(value, scalar), Scalar::POINTER));
        }
        let recovers = sanitizing.recovering.contains(check);
        self.call_runtime(handler[usize::from(!recovers)], &arguments, Shape::Void);
        if !recovers {
            self.builder.trap(TRAP_UNREACHABLE);
        }
    }

    pub(super) fn address_of_check_data(&mut self, data: CheckData) -> Value {
        let entity = Entity::CheckData(self.references.check_data.len());
        self.references.check_data.push(data);
        let address = self.address_of_entity(entity);
        self.builder.pointer(address)
    }

    /// The bits of a value that fits in a pointer, and the address of any other.
    fn value_handle(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.size() <= POINTER.bytes().into() {
            return self.builder.recast(POINTER, value, false);
        }
        let copy = self.copy_to_temporary(Rvalue::Single(value), Shape::Scalar(scalar));
        self.builder.pointer(copy)
    }
}
