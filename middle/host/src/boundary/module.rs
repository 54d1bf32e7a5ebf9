//! The host functions that read and edit the module.

use super::editing::parameters;
use super::{array, intern, record, serve, text};
use crate::scope::Scope;
use gantry_edit::analysis::VectorUnit;
use gantry_edit::function::{Func, POINTER};
use gantry_edit::symbols::{check_alignment, declaration, describe, update};
use gantry_edit::{Checked, require};
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::*;
use std::cell::RefCell;
use std::ffi::c_char;

const POINTER_SIZE: u64 = POINTER.bytes() as u64;

pub extern "C" fn target() -> TargetInfo {
    serve("target", |scope| Ok(scope.unit().target()))
}

pub extern "C" fn has_feature(function: Symbol, feature: *const c_char) -> bool {
    serve("has_feature", |scope| with_features(scope, function, |has| has(&text(feature))))
}

/// Gives `ask` the test of whether the function may use a CPU feature.
fn with_features<T>(scope: &Scope, function: Symbol, ask: impl FnOnce(&dyn Fn(&str) -> bool) -> T) -> Checked<T> {
    let symbol = function.some().map(|function| scope.symbols().check(function)).transpose()?;
    let own = symbol.and_then(ir::Symbol::function).map_or(&[][..], |function| &function.features);
    Ok(ask(&|feature| {
        let is_removed = own.iter().any(|known| known.strip_prefix("no-") == Some(feature));
        !is_removed && scope.unit().module.features.iter().chain(own).any(|known| known == feature)
    }))
}

fn with_vector_unit(scope: &Scope, function: Symbol, ask: impl FnOnce(VectorUnit) -> u32) -> Checked<u32> {
    let (abi, flags) = (scope.unit().abi(), scope.unit().module.flags);
    let is_limited = scope.pipeline.avoids_wide_vectors;
    with_features(scope, function, |has| ask(VectorUnit { abi, flags, has, is_limited }))
}

pub extern "C" fn vector_width(function: Symbol, lane: Type) -> u32 {
    serve("vector_width", |scope| with_vector_unit(scope, function, |unit| unit.preferred_width(lane)))
}

pub extern "C" fn vector_cost(function: Symbol, op: *const Op, operand: Type) -> u32 {
    serve("vector_cost", |scope| {
        let op = record(op)?;
        with_vector_unit(scope, function, |unit| unit.cost(op, operand).unwrap_or(u32::MAX))
    })
}

pub extern "C" fn file_name(file: File) -> *const c_char {
    serve("file_name", |scope| {
        let Some(file) = file.some() else { return Ok(c"".as_ptr()) };
        let name = scope.unit().module.files.get(file.index());
        Ok(intern(name.ok_or_else(|| format!("the handle {file} is not one of this module's"))?).as_ptr())
    })
}

pub extern "C" fn symbol_count() -> u32 {
    serve("symbol_count", |scope| Ok(scope.symbols().count() as u32))
}

pub extern "C" fn find_symbol(name: *const c_char) -> Symbol {
    serve("find_symbol", |scope| Ok(scope.symbols().find(&text(name)).unwrap_or_default()))
}

pub extern "C" fn symbol_name(symbol: Symbol) -> *const c_char {
    serve("symbol_name", |scope| {
        let name = scope.symbols().check(symbol)?.name();
        Ok(scope.unit().c_name(symbol).unwrap_or_else(|| intern(name)).as_ptr())
    })
}

pub extern "C" fn symbol_info(symbol: Symbol) -> SymbolInfo {
    serve("symbol_info", |scope| Ok(describe(scope.symbols().check(symbol)?, scope.is_defined(symbol))))
}

pub extern "C" fn body(symbol: Symbol) -> *mut Function {
    serve("body", |scope| {
        scope.symbols().check(symbol)?;
        let Some(func) = scope.body(symbol) else { return Ok(std::ptr::null_mut()) };
        scope.check_readable(func)?;
        Ok((&raw const *func.view).cast_mut())
    })
}

/// An object's size and first contents.
fn contents<'a>(scope: &'a Scope, symbol: Symbol) -> Checked<Option<(u64, &'a ir::Initializer)>> {
    Ok(scope.symbols().check(symbol)?.data().and_then(|data| Some((data.size, data.initializer.as_ref()?))))
}

pub extern "C" fn read_data(symbol: Symbol, offset: u64, into: *mut u8, size: usize) -> bool {
    serve("read_data", |scope| {
        let fits = |&(whole, _): &(u64, _)| offset.checked_add(size as u64).is_some_and(|end| end <= whole);
        let Some((_, initializer)) = contents(scope, symbol)?.filter(fits) else { return Ok(false) };
        // Only code generation knows how far apart labels are.
        if !initializer.distances.is_empty() {
            return Ok(false);
        }
        if size > 0 {
            require!(!into.is_null(), "the buffer is null");
            // SAFETY: the interface requires the buffer to have this size, and it is filled before it is read.
            initializer.read(offset, unsafe { std::slice::from_raw_parts_mut(into, size) });
        }
        Ok(true)
    })
}

pub extern "C" fn relocations(symbol: Symbol, offset: u64, size: u64) -> List<Relocation> {
    thread_local!(static LAST: RefCell<Vec<Relocation>> = const { RefCell::new(Vec::new()) });
    serve("relocations", |scope| {
        let all = contents(scope, symbol)?.map_or(&[][..], |(_, initializer)| &initializer.relocations);
        let first = all.partition_point(|pointer| pointer.offset + POINTER_SIZE <= offset);
        let within = all[first..].iter().take_while(|pointer| pointer.offset < offset.saturating_add(size));
        let list = within.map(|pointer| Relocation {
            offset: pointer.offset,
            symbol: Symbol(pointer.symbol.as_u32()),
            addend: pointer.addend,
        });
        LAST.set(list.collect());
        Ok(LAST.with_borrow(|list| list[..].into()))
    })
}

fn declare(name: &str, symbol: *const c_char, kind: ir::SymbolKind) -> Symbol {
    serve(name, |scope| scope.add_symbol(declaration(&text(symbol), kind)))
}

pub extern "C" fn declare_function(name: *const c_char, flags: FunctionFlags) -> Symbol {
    let info = ir::FunctionInfo { flags, ..Default::default() };
    declare("declare_function", name, ir::SymbolKind::Function(info))
}

pub extern "C" fn declare_data(name: *const c_char) -> Symbol {
    declare("declare_data", name, ir::SymbolKind::Data(ir::Data::default()))
}

fn initializer(bytes: *const u8, size: usize) -> Checked<ir::Initializer> {
    Ok(if bytes.is_null() || size == 0 {
        ir::Initializer::default()
    } else {
        ir::Initializer::from_bytes(array(bytes, size)?.to_vec())
    })
}

pub extern "C" fn add_data(
    name: *const c_char,
    flags: DataFlags,
    alignment: u32,
    bytes: *const u8,
    size: usize,
) -> Symbol {
    serve("add_data", |scope| {
        check_alignment(alignment)?;

        let data =
            ir::Data { size: size as u64, flags, thread_local: None, initializer: Some(initializer(bytes, size)?) };
        let mut symbol = ir::Symbol::new(text(name), ir::Linkage::Private, ir::SymbolKind::Data(data));
        symbol.alignment = alignment;
        scope.add_symbol(symbol)
    })
}

pub extern "C" fn set_symbol_info(symbol: Symbol, info: *const SymbolInfo) {
    serve("set_symbol_info", |scope| {
        let info = record(info)?;
        scope.check_position(info.position)?;
        if matches!(info.kind, SymbolKind::Alias | SymbolKind::IndirectFunction) {
            scope.symbols().check(info.target)?;
        }
        update(scope.symbol_mut(symbol)?, &info)
    });
}

pub extern "C" fn set_data(
    symbol: Symbol,
    bytes: *const u8,
    size: usize,
    relocations: *const Relocation,
    relocation_count: usize,
) {
    serve("set_data", |scope| {
        scope.whole_unit()?;
        let mut contents = initializer(bytes, size)?;
        let mut pointers = array(relocations, relocation_count)?.to_vec();
        pointers.sort_by_key(|pointer| pointer.offset);
        let mut free = 0;
        for Relocation { offset, symbol, addend } in pointers {
            scope.symbols().check(symbol)?;
            let end = offset.saturating_add(POINTER_SIZE);
            require!(
                free <= offset && end <= size as u64,
                "the pointer at {offset} overlaps another, or the object's end"
            );
            contents.chunks.iter_mut().for_each(|chunk| chunk.bytes[offset as usize..end as usize].fill(0));
            contents.relocations.push(ir::DataRelocation { offset, symbol: symbol_id(symbol), addend });
            free = end;
        }
        let data = scope.symbol_mut(symbol)?.data_mut().ok_or_else(|| format!("{symbol} is not an object"))?;
        (data.size, data.initializer) = (size as u64, Some(contents));
        Ok(())
    });
}

pub extern "C" fn define_function(
    symbol: Symbol,
    params: *const Parameter,
    param_count: usize,
    results: *const Parameter,
    result_count: usize,
) {
    serve("define_function", |scope| {
        let declared = scope.symbols().check(symbol)?;
        let is_declaration = declared.function().is_some() && !scope.is_defined(symbol);
        require!(is_declaration, "'{}' is not a function without a body", declared.name());
        let unit = scope.whole_unit()?;
        let mut func = Func::new(
            symbol,
            unit.convention(),
            &parameters(params, param_count)?,
            &parameters(results, result_count)?,
        );
        func.touch();
        unit.put(Box::new(func));
        Ok(())
    });
}

pub extern "C" fn clone_function(symbol: Symbol, name: *const c_char) -> Symbol {
    serve("clone_function", |scope| {
        let original = scope.symbols().check(symbol)?;
        let (Some(info), Some(body)) = (original.function(), scope.body(symbol)) else {
            return Err(format!("'{}' is not a function with a body", original.name()));
        };
        require!(
            !info.flags.contains(ir::FunctionFlags::LABELS_ESCAPE),
            "the addresses of the labels of '{}' are taken",
            original.name()
        );
        let info = ir::FunctionInfo {
            flags: info.flags - ir::FunctionFlags::LIBRARY,
            constructor: None,
            destructor: None,
            ..info.clone()
        };
        let mut copy = ir::Symbol::new(text(name), ir::Linkage::Internal, ir::SymbolKind::Function(info));
        (copy.section, copy.alignment, copy.position) =
            (original.section.clone(), original.alignment, original.position);
        copy.home = original.home;
        (copy.declaration, copy.notes) = (original.declaration, original.notes.clone());
        let of_checks = SymbolFlags::NEEDS_ADDRESS_CHECKS | SymbolFlags::OUTLIVES_REPORTS | SymbolFlags::DISTINCT_CALLS;
        copy.flags = original.flags & of_checks;
        let mut body = Box::new(body.clone());
        scope.whole_unit()?;
        let symbol = scope.add_symbol(copy)?;
        body.view.symbol = symbol;
        body.publish();
        scope.whole_unit().map(|unit| unit.put(body)).map(|()| symbol)
    })
}

pub extern "C" fn remove_definition(symbol: Symbol) {
    serve("remove_definition", |scope| {
        scope.symbols().check(symbol)?;
        scope.whole_unit().map(|unit| unit.undefine(symbol))
    });
}
