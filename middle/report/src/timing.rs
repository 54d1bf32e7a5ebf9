//! `-ftime-report`, `-ftime-trace` and `--stats`.

use super::{Event, Record};
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::time::Duration;

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl Record {
    /// In the order of their starts, each with how many others it is within.
    fn nested_phases(&self) -> Vec<(usize, Event)> {
        let mut phases = self.kept().phases.clone();
        phases.sort_by_key(|phase| (phase.start, Reverse(phase.length)));
        let depth = |index: usize| {
            phases[..index].iter().filter(|outer| outer.start + outer.length > phases[index].start).count()
        };
        (0..phases.len()).map(|index| (depth(index), phases[index].clone())).collect()
    }

    pub fn time_report(&self) -> String {
        let share = |part: Duration, whole: Duration| 100.0 * part.div_duration_f64(whole.max(Duration::from_nanos(1)));
        let whole = self.start.elapsed();
        let mut text = format!("{:24} {:>10} {:>6}\n", "phase", "wall ms", "%");
        for (depth, Event { name, length, .. }) in self.nested_phases() {
            let name = "  ".repeat(depth) + &name;
            text += &format!("{name:24} {:10.2} {:6.1}\n", milliseconds(length), share(length, whole));
        }
        text += &format!("{:24} {:10.2}\n\n", "total", milliseconds(whole));

        let kept = self.kept();
        let mut passes: Vec<_> = kept.passes.iter().collect();
        passes.sort_by_key(|pass| Reverse(pass.time));
        let whole = passes.iter().map(|pass| pass.time).sum();
        text += &format!(
            "{:24} {:>10} {:>6} {:>8} {:>8} {:>13}\n",
            "pass", "thread ms", "%", "runs", "changed", "instructions"
        );
        for pass in passes {
            let (time, share, growth) =
                (milliseconds(pass.time), share(pass.time, whole), pass.sizes[1] as i64 - pass.sizes[0] as i64);
            text +=
                &format!("{:24} {time:10.2} {share:6.1} {:8} {:8} {growth:+13}\n", pass.name, pass.runs, pass.changes);
        }
        text + &format!("{:24} {:10.2}\n", "total", milliseconds(whole))
    }

    /// In the Trace Event format, which Perfetto and Chrome's tracing page read.
    pub fn time_trace(&self) -> String {
        let kept = self.kept();
        let events = kept.phases.iter().chain(&kept.trace).map(|event| {
            let microseconds = |time| milliseconds(time) * 1e3;
            let args = event.function.as_ref().map_or(json!({}), |function| json!({ "function": function }));
            let (start, length) = (microseconds(event.start), microseconds(event.length));
            json!({ "name": event.name, "ph": "X", "pid": 1, "tid": event.thread, "ts": start, "dur": length, "args": args }).to_string()
        });
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.collect::<Vec<_>>().join(",\n"))
    }

    pub fn statistics_json(&self) -> String {
        let phase = |(depth, phase): (usize, Event)| json!({ "name": phase.name, "depth": depth, "seconds": phase.length.as_secs_f64() });
        let phases: Vec<Value> = self.nested_phases().into_iter().map(phase).collect();
        let passes: Vec<Value> = (self.kept().passes.iter())
            .map(|pass| {
                json!({
                    "name": pass.name,
                    "runs": pass.runs,
                    "changed": pass.changes,
                    "seconds": pass.time.as_secs_f64(),
                    "instructions_before": pass.sizes[0],
                    "instructions_after": pass.sizes[1],
                    "counters": pass.counters,
                })
            })
            .collect();
        format!(
            "{:#}\n",
            json!({ "version": 1, "seconds": self.start.elapsed().as_secs_f64(), "phases": phases, "passes": passes })
        )
    }
}
