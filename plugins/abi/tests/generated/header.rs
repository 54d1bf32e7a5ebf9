//! The declarations in C.

use gantry_plugin_abi::describe::{Item, Member, Prototype, Shape};
use gantry_plugin_abi::{HOST_FUNCTIONS, MAJOR_VERSION, MINOR_VERSION, SECTIONS};
use std::collections::BTreeSet;

const WIDTH: usize = 120;

const PRELUDE: &str = r#"/* The C interface between Gantry and its plugins. Include gantry.h, which adds the entry point and shorthands.
   This file is generated from the declarations in plugins/abi/src. */
#ifndef GANTRY_ABI_H
#define GANTRY_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No item at all, for every kind of handle. */
#define GANTRY_NONE 0xffffffffu

/* Consecutive handles, or consecutive entries of a list. */
typedef struct GantrySpan { uint32_t start, count; } GantrySpan;

struct GantryFunction;
typedef void (*GantryInitialize)(void);
typedef void *(*GantryCreate)(void *data);
typedef void (*GantryRunOnFunction)(struct GantryFunction *function, void *state);
typedef void (*GantryRunOnModule)(void *state);
struct GantryDecision;
typedef int64_t (*GantryDecide)(const struct GantryFunction *function, const struct GantryDecision *decision,
                                void *data);
"#;

const HOST_POINTER: &str = r#"
/* GANTRY_PLUGIN defines it. */
#ifndef _WIN32
__attribute__((visibility("hidden")))
#endif
extern const GantryHost *gantry_host;
"#;

pub fn generate() -> String {
    let mut out = format!(
        "{PRELUDE}\n#define GANTRY_MAJOR_VERSION {MAJOR_VERSION}\n#define GANTRY_MINOR_VERSION {MINOR_VERSION}\n"
    );
    let mut lists = BTreeSet::new();
    for (heading, groups) in SECTIONS {
        out += &format!("\n/* == {heading} == */\n");
        for item in groups.iter().copied().flatten() {
            if let Shape::Record(fields) = item.shape {
                out.extend(fields.iter().filter_map(|field| list_type(field.detail, &mut lists)));
            }
            out += &format!("\n{}{}", comment(item.docs, ""), definition(item));
        }
    }
    let functions = || HOST_FUNCTIONS.iter().flat_map(|(_, functions)| *functions);
    out.extend(functions().filter_map(|function| list_type(function.detail.result, &mut lists)));
    out += "\n/* The host's functions, which the wrappers below call. */\ntypedef struct GantryHost {\n";
    out += "    uint16_t major_version, minor_version;\n";
    out.extend(
        functions().map(|function| {
            fold(&format!("    {};", prototype(&format!("(*{})", function.name), function)), "        ")
        }),
    );
    out += &format!("}} GantryHost;\n{HOST_POINTER}");
    for (heading, functions) in HOST_FUNCTIONS {
        out += &format!("\n/* == {heading} == */\n");
        out.extend(functions.iter().map(wrapper));
    }
    out + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n"
}

fn definition(item: &Item) -> String {
    let name = c_type(item.name);
    match item.shape {
        Shape::Handle => format!("typedef uint32_t {name};\n"),
        Shape::Numbers { integer, prefix, values } => {
            let mut out = format!("typedef {} {name};\nenum {{\n", c_type(integer));
            for run in values.chunk_by(|a, b| a.docs.is_empty() && b.docs.is_empty()) {
                let entries: Vec<_> = run
                    .iter()
                    .map(|value| format!("{}\u{a0}=\u{a0}{},", constant(prefix, value.name), value.detail))
                    .collect();
                out += &(comment(run[0].docs, "    ") + &fold(&format!("    {}", entries.join(" ")), "    "));
            }
            out + "};\n"
        }
        Shape::Record(fields) => {
            let field = |field: &Member<&str>| {
                format!("{}    {};\n", comment(field.docs, "    "), declare(field.detail, field.name))
            };
            format!("typedef struct {name} {{\n{}}} {name};\n", fields.iter().map(field).collect::<String>())
        }
    }
}

fn list_type(rust: &'static str, known: &mut BTreeSet<&'static str>) -> Option<String> {
    let item = list_item(rust).filter(|&item| known.insert(item))?;
    Some(format!("\ntypedef struct {{ const {} *data; size_t count; }} {};\n", c_type(item), c_type(rust)))
}

fn list_item(rust: &str) -> Option<&str> {
    Some(rust.strip_prefix("List")?.trim_matches([' ', '<', '>']))
}

fn wrapper(function: &Member<Prototype>) -> String {
    let head = format!("static inline {} {{", prototype(&format!("gantry_{}", function.name), function));
    let arguments: Vec<_> = function.detail.parameters.iter().map(|(name, _)| *name).collect();
    let keyword = if function.detail.result.is_empty() { "" } else { "return " };
    let call = format!("{keyword}gantry_host->{}({});", function.name, arguments.join(", "));
    format!("\n{}{}    {call}\n}}\n", comment(function.docs, ""), fold(&head, "        "))
}

pub fn prototype(name: &str, function: &Member<Prototype>) -> String {
    let Prototype { parameters, result } = function.detail;
    let parameters: Vec<_> = parameters.iter().map(|(name, ty)| declare(ty, name).replace(' ', "\u{a0}")).collect();
    declare(
        result,
        &format!("{name}({})", if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") }),
    )
}

pub fn declare(rust: &str, name: &str) -> String {
    let ty = c_type(rust);
    format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " })
}

pub fn c_type(rust: &str) -> String {
    match rust {
        "" | "c_void" => "void".to_owned(),
        "bool" => "bool".to_owned(),
        "f64" => "double".to_owned(),
        "c_char" => "char".to_owned(),
        "usize" => "size_t".to_owned(),
        _ if let Some(target) = rust.strip_prefix("*const ") => format!("const {} *", c_type(target)),
        _ if let Some(target) = rust.strip_prefix("*mut ") => format!("{} *", c_type(target)),
        _ if let Some(bits) = rust.strip_prefix('u') => format!("uint{bits}_t"),
        _ if let Some(bits) = rust.strip_prefix('i') => format!("int{bits}_t"),
        _ if let Some(item) = list_item(rust) => format!("Gantry{}{}List", item[..1].to_uppercase(), &item[1..]),
        _ => format!("Gantry{rust}"),
    }
}

/// `X87FromF32` becomes `X87_FROM_F32`, and `I8X16` stays.
pub fn constant(prefix: &str, name: &str) -> String {
    let mut out = format!("GANTRY_{prefix}");
    let letters = name.as_bytes();
    for (index, letter) in letters.iter().enumerate() {
        let is_lower = |index: usize| letters.get(index).is_some_and(u8::is_ascii_lowercase);
        out.extend(
            (index > 0 && letter.is_ascii_uppercase() && (is_lower(index - 1) || is_lower(index + 1))).then_some('_'),
        );
        out.push(letter.to_ascii_uppercase().into());
    }
    out
}

pub fn prose(docs: &[&str]) -> String {
    docs.concat().trim().to_owned()
}

fn comment(docs: &[&str], indent: &str) -> String {
    if docs.is_empty() {
        String::new()
    } else {
        fold(&format!("{indent}/* {}\u{a0}*/", prose(docs)), &format!("{indent}   "))
    }
}

/// Breaks a line at its spaces, but not at its no-break spaces, which become plain ones.
pub fn fold(line: &str, indent: &str) -> String {
    let text = line.trim_start_matches(' ');
    let mut lines = vec![line[..line.len() - text.len()].to_owned()];
    for (index, word) in text.split(' ').map(|word| word.replace('\u{a0}', " ")).enumerate() {
        match lines.last_mut() {
            Some(last) if index == 0 => *last += &word,
            Some(last) if last.len() + word.len() < WIDTH => *last += &format!(" {word}"),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
