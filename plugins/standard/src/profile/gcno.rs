//! The notes from which gcov 12 learns each function's graph and the lines of its nodes.

use super::files::remapped;
use super::gcda::{TAG_FUNCTION, VERSION};
use super::graph::{Arc, Graph, Way};
use super::tables::FunctionRecord;
use gantry_plugin::*;
use std::path::PathBuf;

const MAGIC: u32 = u32::from_be_bytes(*b"gcno");
const TAG_BLOCKS: u32 = 0x0141_0000;
const TAG_ARCS: u32 = 0x0143_0000;
const TAG_LINES: u32 = 0x0145_0000;
const ON_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALLS_THROUGH: u32 = 4;

#[derive(Default)]
struct Words(Vec<u8>);

impl Words {
    fn add(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn add_text(&mut self, text: &str) {
        self.add([text.len() as u32 + 1]);
        self.0.extend(text.bytes().chain([0]));
    }

    fn add_record(&mut self, tag: u32, fill: impl FnOnce(&mut Words)) {
        let mut contents = Words::default();
        fill(&mut contents);
        self.add([tag, contents.0.len() as u32]);
        self.0.extend(contents.0);
    }
}

pub struct Notes {
    functions: Words,
    /// What the sources' names are joined to.
    base: PathBuf,
}

impl Notes {
    pub fn new(base: PathBuf) -> Notes {
        Notes { functions: Words::default(), base }
    }

    pub fn contents(&self) -> &[u8] {
        &self.functions.0
    }

    pub fn file(&self, stamp: u32, working_folder: &str) -> Vec<u8> {
        const MARKS_UNEXECUTED_BLOCKS: u32 = 1;
        let mut header = Words::default();
        header.add([MAGIC, VERSION, stamp, 0]);
        header.add_text(working_folder);
        header.add([MARKS_UNEXECUTED_BLOCKS]);
        [&header.0, self.contents()].concat()
    }

    pub fn add_function(&mut self, f: &Function, graph: &Graph, record: FunctionRecord) {
        let (symbols, lines) = (f.symbols(), lines_of_nodes(f, graph));
        let name = |file: File| self.base.join(remapped(&symbols, file)).display().to_string();
        let Some(&start) = lines.iter().flatten().next() else { return };
        let positions = graph.nodes.iter().flatten().map(|&inst| f.facts(inst).position);
        let own = positions.filter(|at| at.file == start.file && at.inlined_at == InlineSite::NONE);
        let end = own.map(|at| (at.line, at.column)).fold((start.line, start.column), Ord::max);
        self.functions.add_record(TAG_FUNCTION, |words| {
            words.add([record.ident, record.line_checksum, record.flow_checksum]);
            words.add_text(f.name());
            let is_artificial = 0;
            words.add([is_artificial]);
            words.add_text(&name(start.file));
            words.add([start.line, start.column, end.0, end.1]);
        });
        self.functions.add_record(TAG_BLOCKS, |words| words.add([graph.nodes.len() as u32]));
        for arcs in graph.arcs.chunk_by(|left, right| left.from == right.from) {
            self.functions.add_record(TAG_ARCS, |words| {
                words.add([arcs[0].from as u32]);
                arcs.iter().enumerate().for_each(|(index, arc)| words.add([arc.to as u32, arc_flags(arc, index)]));
            });
        }
        for (node, positions) in (0..).zip(&lines).filter(|(_, positions)| !positions.is_empty()) {
            self.functions.add_record(TAG_LINES, |words| {
                words.add([node]);
                for run in positions.chunk_by(|left, right| left.file == right.file) {
                    words.add([0]);
                    words.add_text(&name(run[0].file));
                    words.add(run.iter().map(|position| position.line));
                }
                words.add([0, 0]);
            });
        }
    }
}

/// `index` is the arc's among those of its source.
fn arc_flags(arc: &Arc, index: usize) -> u32 {
    let kind = match arc.way {
        Way::Vanishes => FAKE,
        Way::Returns => 0,
        _ if index == 0 => FALLS_THROUGH,
        _ => 0,
    };
    if arc.has_counter { kind } else { kind | ON_TREE }
}

/// Each line once for each node. The front end marks with a `nop` those that count; without marks, all do.
fn lines_of_nodes(f: &Function, graph: &Graph) -> Vec<Vec<Position>> {
    let is_mark = |inst: &Inst| f.opcode(*inst) == Opcode::Nop;
    let has_marks = graph.nodes.iter().flatten().any(is_mark);
    // The compiler's own headers are nowhere that a report could read them.
    let is_on_disk = |file: File| !f.symbols().file_name(file).starts_with("<gantry/");
    let lines = |insts: &Vec<Inst>| {
        let mut seen = rustc_hash::FxHashSet::default();
        let positions = insts.iter().filter(|inst| !has_marks || is_mark(inst)).map(|&inst| f.facts(inst).position);
        positions.filter(|at| at.is_known() && is_on_disk(at.file) && seen.insert((at.file, at.line))).collect()
    };
    graph.nodes.iter().map(lines).collect()
}
