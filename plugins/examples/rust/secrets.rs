//! Warns of each branch that depends on a variable or a member that is marked `[[secrets::secret]]`, since the time that
//! such code takes gives the secret away.
//!
//! It shows an attribute, and a note of the plugin's own: one pass marks the reads before any inlining, and another
//! follows their values through the optimized code. It does not follow them through memory.

use gantry_plugin::*;

const SECRET: &str = "secrets::secret";
const READ: &str = "secrets.read";

fn mark(f: &mut Function, module: &Module) {
    for inst in f.all_insts() {
        let Some(path) = f.access_path(inst).filter(|_| f.opcode(inst).is_load()) else { continue };
        let mut members = path.steps.iter().filter(|step| step.kind == StepKind::Member);
        let is_secret = members.any(|step| module.note((step.from, step.member), SECRET).is_some())
            || path.root.is_some_and(|variable| module.note(variable, SECRET).is_some());
        if is_secret {
            f.set_note(inst, READ, &[Argument::String(path.text)]);
        }
    }
}

fn check(f: &mut Function, module: &Module) {
    let mut pending: Vec<(Value, &str)> = Vec::new();
    for &param in f.params(f.entry()) {
        if let Some(held) = f.value_variable(param).filter(|_| f.note(param, SECRET).is_some()) {
            pending.push((param, module.declaration_info(held.declaration).name));
        }
    }
    for inst in f.all_insts() {
        if let Some(&[Argument::String(name)]) = f.note(inst, READ).as_ref().map(|note| &note.arguments[..]) {
            pending.extend(f.results(inst).map(|result| (result, name)));
        }
    }
    let mut seen = std::collections::HashSet::new();
    while let Some((value, name)) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        for at in f.uses(value) {
            let user = f.user(at);
            if let Some(edge) = f.use_edge(at) {
                pending.push((f.params(f.edge_to(edge))[f.use_index(at)], name));
            } else if matches!(f.opcode(user), Opcode::Brif | Opcode::BrTable) {
                remark(RemarkKind::Warning, f.facts(user).position, format_args!("this branch depends on '{name}'"));
            } else {
                pending.extend(f.results(user).map(|result| (result, name)));
            }
        }
    }
}

plugin!("secrets", |registry| {
    registry.want_source(SourceFlags::VARIABLES | SourceFlags::ACCESSES | SourceFlags::POSITIONS);
    registry.add_attribute(SECRET, Annotatable::VARIABLE | Annotatable::MEMBER);
    registry.add(Pass::function("mark-secrets", "Notes each read of a secret", mark).parallel());
    registry.add(Pass::function("check-secrets", "Warns of branches on secrets", check).parallel());
    registry.join("start", "mark-secrets");
    registry.join("end", "check-secrets");
});
