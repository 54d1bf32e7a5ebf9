//! The host functions for options, remarks, counters and errors.

use super::{CONTEXT, Context, c_string, intern, misuse, read, serve, stop, text};
use crate::pipeline::OptionValue;
use gantry_edit::{Checked, require};
use gantry_ir::numbers::Code;
use gantry_plugin_abi::*;
use std::cell::RefCell;
use std::ffi::{CString, c_char};

/// An option of the running pass or of its plugin, or one that the plugin which is being loaded has declared.
fn option<T>(service: &str, name: *const c_char, take: impl FnOnce(&OptionValue) -> Checked<T>) -> T {
    let name = text(name);
    if let Context::Loading(registration) = CONTEXT.get() {
        // SAFETY: `open` keeps the registration alive and otherwise unused.
        let value = unsafe { &*registration }.option(&name);
        return value.and_then(|value| take(&value)).unwrap_or_else(|reason| misuse(service, &reason));
    }
    serve(service, |scope| {
        let (pass, values) = (&scope.step.pass, &scope.step.options);
        let shared = pass.plugin.options.iter().map(|(option, value)| (option, value));
        let found = pass.options.iter().zip(values).chain(shared).find(|(option, _)| option.name == name);
        take(found.ok_or_else(|| format!("the pass declares no option '{name}'"))?.1)
    })
}

pub extern "C" fn option_int(name: *const c_char) -> i64 {
    option("option_int", name, |value| value.number.ok_or_else(|| format!("the option '{}' is text", text(name))))
}

pub extern "C" fn option_text(name: *const c_char) -> *const c_char {
    option("option_text", name, |value| Ok(intern(&value.text).as_ptr()))
}

pub extern "C" fn wants_remark(kind: RemarkKind) -> bool {
    serve("wants_remark", |scope| Ok(scope.step.shows(kind) || scope.output.keeps.history))
}

pub extern "C" fn remark(kind: RemarkKind, position: Position, message: *const c_char) {
    serve("remark", |scope| {
        require!(kind.name().is_some(), "{kind:?} is not a kind of remark");
        if !scope.step.shows(kind) && !scope.output.keeps.history {
            return Ok(());
        }
        let unit = scope.unit();
        let function = scope.own_function();
        let declared = function.map(|function| unit.symbol(function).position);
        let place = unit.location(position).or_else(|| unit.location(declared?));
        let place =
            place.unwrap_or_else(|| function.map_or("gantry", |function| unit.symbol(function).name()).to_owned());
        let line = gantry_report::remark_line(&scope.step.pass.name, kind, &place, &text(message));
        scope.output.remark(function, line, scope.step.shows(kind));
        Ok(())
    });
}

pub extern "C" fn count(name: *const c_char, amount: i64) {
    serve("count", |scope| {
        if scope.output.keeps.statistics {
            scope.output.count(&scope.step.pass.name, &text(name), amount);
        }
        Ok(())
    });
}

pub extern "C" fn fail(message: *const c_char) {
    stop(&text(message))
}

pub extern "C" fn function_text(function: *const Function) -> *const c_char {
    thread_local!(static LAST: RefCell<CString> = RefCell::default());
    read("function_text", function, |func, scope| {
        LAST.set(c_string(&func.text(&scope.symbols().complete_table())));
        Ok(LAST.with_borrow(|text| text.as_ptr()))
    })
}

pub extern "C" fn opcode_name(opcode: Opcode) -> *const c_char {
    intern(&opcode.try_inner().map_or("unknown".to_owned(), |opcode| opcode.to_string())).as_ptr()
}
