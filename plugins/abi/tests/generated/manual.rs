//! The reference manual: the declarations, the C shorthands, and the Rust SDK's methods.

use crate::header::{c_type, constant, declare, fold, prose, prototype};
use gantry_plugin_abi::describe::{Item, Shape};
use gantry_plugin_abi::{HOST_FUNCTIONS, MAJOR_VERSION, MINOR_VERSION, SECTIONS};
use std::fs;

const INTRODUCTION: &str = "\
[plugins.md](plugins.md) is the guide. This page is generated from the declarations: after changing them, run
`GANTRY_UPDATE=1 cargo test -p gantry-plugin-abi`.

- [Types](#types) are the same in both languages. `GantryOp` is `Op` in Rust, `GANTRY_OP_IADD` is `Opcode::Iadd`, and
  `GANTRY_NONE` is each handle's `NONE`.
- [Host functions](#host-functions) and [C shorthands](#c-shorthands) come with `#include <gantry.h>`.
- The [Rust SDK](#rust-sdk) comes with `use gantry_plugin::*`. It wraps the host functions, mostly under their own names.

Host functions are called only on the thread, and during the call, that the host gave the plugin. A misuse does not
return: the compiler stops with the plugin, pass and function. Strings are UTF-8 and end in a zero byte, and those that
the host returns live as long as the process unless it says otherwise. A `GantryXList` is a `data` pointer and a `count`,
and a `GantrySpan` is a `start` and a `count`.
";

pub fn generate() -> String {
    let mut out = format!("# Plugin API {MAJOR_VERSION}.{MINOR_VERSION}\n\n{INTRODUCTION}\n## Types\n");
    for (heading, groups) in SECTIONS {
        out += &format!("\n### {heading}\n");
        out.extend(groups.iter().copied().flatten().map(describe));
    }
    out += "\n## Host functions\n";
    for (heading, functions) in HOST_FUNCTIONS {
        out += &format!("\n### {heading}\n\n");
        out.extend(
            functions.iter().map(|function| {
                entry(&prototype(&format!("gantry_{}", function.name), function), &prose(function.docs))
            }),
        );
    }
    out += &format!("\n## C shorthands\n{}\n## Rust SDK\n", c_shorthands());
    out + &crate::rust::generate()
}

pub fn entry(code: &str, meaning: &str) -> String {
    format!("- `{}`<br>\n{}", code.replace('\u{a0}', " "), fold(&format!("  {meaning}"), "  "))
}

fn describe(item: &Item) -> String {
    let mut out = format!("\n{}", fold(&format!("**`{}`**: {}", c_type(item.name), prose(item.docs)), ""));
    let rows: Vec<(String, String)> = match item.shape {
        Shape::Handle => return out,
        Shape::Record(fields) => {
            fields.iter().map(|field| (format!("`{}`", declare(field.detail, field.name)), prose(field.docs))).collect()
        }
        Shape::Numbers { prefix, values, .. } => (values.chunk_by(|a, b| a.docs.is_empty() && b.docs.is_empty()))
            .map(|run| {
                (
                    run.iter()
                        .map(|value| format!("`{}`", constant(prefix, value.name)))
                        .collect::<Vec<_>>()
                        .join(", "),
                    prose(run[0].docs),
                )
            })
            .collect(),
    };
    out += "\n| name | meaning |\n|---|---|\n";
    out.extend(rows.iter().map(|(name, meaning)| format!("| {name} | {meaning} |\n")));
    out
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")")
}

/// What follows each `/** */` comment in the header.
fn c_shorthands() -> String {
    let header = fs::read_to_string("include/gantry.h").unwrap();
    let section = |section: &str| {
        let (heading, body) = section.split_once(" == */").unwrap();
        let entries = body.split("/** ").skip(1).map(|documented| {
            let (meaning, code) = documented.split_once(" */\n").unwrap();
            let code = code.trim_start_matches("#define ").trim_start_matches("static inline ");
            entry(&one_line(&code[..=code.find(')').unwrap()]), &one_line(meaning))
        });
        format!("\n### {heading}\n\n{}", entries.collect::<String>())
    };
    header.split("/* == ").skip(1).map(section).collect()
}
