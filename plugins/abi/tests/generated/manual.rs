//! The reference manual: the declarations, the C shorthands, and the Rust SDK's methods.

use crate::header::{c_type, constant, declare, fold, prose, prototype};
use gantry_plugin_abi::describe::{Item, Shape};
use gantry_plugin_abi::{HOST_FUNCTIONS, MAJOR_VERSION, MINOR_VERSION, SECTIONS};
use std::fs;

const SDK_FILES: [&str; 9] =
    ["registry", "function", "blocks", "edit", "builder", "analysis", "module", "report", "map"];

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
    let mut owners = Vec::new();
    SDK_FILES
        .iter()
        .for_each(|name| rust_methods(&fs::read_to_string(format!("../sdk/src/{name}.rs")).unwrap(), &mut owners));
    out.extend(owners.iter().map(|(owner, entries)| format!("\n### {owner}\n\n{entries}")));
    out
}

fn entry(code: &str, meaning: &str) -> String {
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

fn one_line(text: &str) -> String {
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

/// Adds each documented function of a file to the entries of the type that it belongs to.
fn rust_methods(source: &str, owners: &mut Vec<(String, String)>) {
    let (mut docs, mut owner, mut offset) = (String::new(), "", 0);
    for line in source.split_inclusive('\n') {
        let (rest, code) = (&source[offset..], line.trim());
        offset += line.len();
        if let Some(doc) = code.strip_prefix("///") {
            docs += doc;
            continue;
        }
        if line.starts_with("impl") || line.starts_with("pub trait") {
            let after_generics =
                code.split_once("> ").filter(|_| code.starts_with("impl<")).map_or(code, |(_, rest)| rest);
            owner = after_generics.split([' ', '<', ':']).find(|word| word.starts_with(char::is_uppercase)).unwrap();
        } else if line.starts_with("pub fn") {
            owner = "Free functions";
        }
        let text = if !docs.is_empty()
            && (code.starts_with("pub fn") || code.starts_with("fn") && owner == "FunctionPass")
        {
            let signature = one_line(&rest[..rest.find('{').unwrap().min(rest.find(";\n").unwrap_or(usize::MAX))]);
            Some(entry(signature.trim_start_matches("pub "), docs.replace("[`", "`").replace("`]", "`").trim()))
        } else if code == "shorthands! {" {
            let list = &rest[line.len()..rest.find('}').unwrap()];
            let names: Vec<_> = list.split(';').filter_map(|shorthand| shorthand.split_whitespace().next()).collect();
            Some(entry(
                &names.join("`, `"),
                "Each builds the instruction of its name. A conversion takes its result type first.",
            ))
        } else {
            None
        };
        match (text, owners.iter_mut().find(|(known, _)| known == owner)) {
            (Some(text), Some((_, entries))) => *entries += &text,
            (Some(text), None) => owners.push((owner.to_owned(), text)),
            (None, _) => {}
        }
        if !code.starts_with("#[") {
            docs.clear();
        }
    }
}
