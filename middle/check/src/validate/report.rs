//! A difference that has been found, in words.

use crate::Stop;
use crate::machine::{Setup, Trace, show};
use gantry_edit::function::Func;
use gantry_plugin_abi::{Inst, Position};
use std::fmt;

const MOST_INPUTS_SHOWN: usize = 24;

pub struct Fault {
    /// Where the new function goes wrong, or breaks its promise.
    pub position: Position,
    /// Whether the new function breaks a promise that the old one kept, or did not make.
    pub is_false_promise: bool,
    is_undefined: bool,
    effect: String,
    inputs: Vec<String>,
}

impl Fault {
    /// `time` counts the events on which the runs agreed.
    pub(super) fn new<'a>(
        setup: Setup,
        trace: &Trace,
        end: Stop,
        time: usize,
        mut place: (&'a Func, Inst),
        broken: Option<(&'static str, &'a Func, Inst)>,
    ) -> Fault {
        let meets_poison = matches!(end, Stop::Unsettled | Stop::Differs { is_poison: true, .. });
        let broken = broken.filter(|_| meets_poison);
        let mut effect = match &end {
            Stop::Differs { text, .. } => text.to_string(),
            Stop::OutOfFuel => "it does not end".to_owned(),
            Stop::Finished => "it stops at a call that is marked 'no_return'".to_owned(),
            _ => format!("it {}", end.deed().unwrap_or_default()),
        };
        if let Some((promise, func, inst)) = broken {
            effect = format!("'{}' breaks the promise '{promise}', and so {effect}", func.outline_inst(inst));
            place = (func, inst);
        }
        let needed = trace.inputs.list.iter().filter(|input| input.time <= time);
        Fault {
            position: place.0.facts.get(place.1).map(|facts| facts.position).unwrap_or_default(),
            is_false_promise: broken.is_some() || matches!(end, Stop::FalsePromise(_) | Stop::Finished),
            is_undefined: end.is_undefined(),
            effect,
            inputs: needed.map(|input| show::input(setup.old, input)).collect(),
        }
    }

    /// A wrong value is easier to follow than undefined behaviour, and a short example than a long one.
    pub(super) fn obscurity(&self) -> (bool, usize) {
        (self.is_undefined, self.inputs.iter().map(String::len).sum())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "after the pass, {}", self.effect)?;
        if !self.inputs.is_empty() {
            write!(out, "\nnote: that is with these inputs:")?;
        }
        self.inputs.iter().take(MOST_INPUTS_SHOWN).try_for_each(|input| write!(out, "\n    {input}"))?;
        match self.inputs.len().saturating_sub(MOST_INPUTS_SHOWN) {
            0 => Ok(()),
            more => write!(out, "\n    and {more} more"),
        }
    }
}
