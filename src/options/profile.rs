//! What the command line asks of profiles and coverage, and the passes that see to it.

use super::Options;
use crate::messages;
use gantry_source::{Context, Location, Severity, Warning};

static WARNINGS: [Warning; 2] = [Warning::on("missing-profile", &[]), Warning::on("coverage-mismatch", &[])];

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub arcs: bool,
    pub calls: bool,
    pub notes: bool,
    pub absolute: bool,
    /// `None` leaves it to `-pthread`.
    pub atomic: Option<bool>,
    pub uses: bool,
    pub corrects: bool,
    pub is_partial: bool,
    pub folder: String,
    pub file: String,
    pub strip: String,
    pub prefix_maps: Vec<(String, String)>,
}

impl Options {
    /// Puts the pass ahead of the pipeline, so that a profile depends on nothing that the pipeline does.
    pub fn add_profile_pass(&mut self) {
        let Profile { arcs, calls, notes, absolute, corrects, is_partial, .. } = self.profile;
        let mut settings = vec![("folder", self.profile.folder.clone()), ("strip", self.profile.strip.clone())];
        let pass = if arcs || notes {
            let atomic = self.profile.atomic.unwrap_or(self.link.threads);
            let switches =
                [("arcs", arcs), ("calls", calls), ("atomic", atomic), ("notes", notes), ("absolute", absolute)];
            settings.extend(switches.map(|(name, on)| (name, on.to_string())));
            let maps = self.profile.prefix_maps.iter().map(|(old, new)| format!("{old}={new}\n"));
            settings.push(("prefixes", maps.collect()));
            if self.profile.uses && !self.diagnostics.suppress_warnings {
                messages::warn("-fprofile-use has no effect together with -fprofile-generate or coverage");
            }
            "profile-generate"
        } else if self.profile.uses {
            settings.push(("file", self.profile.file.clone()));
            settings
                .extend([("correction", corrects), ("partial", is_partial)].map(|(name, on)| (name, on.to_string())));
            settings.extend(WARNINGS.iter().map(|warning| (warning.name, self.severity_of(warning).to_owned())));
            "profile-use"
        } else {
            return;
        };
        // Unlike a pipeline's text, these can hold any path.
        let arguments = settings.into_iter().map(|(name, value)| format!("standard-{pass}.{name}={value}"));
        self.passes.plugin_arguments.splice(..0, arguments);
        self.passes.pipeline.insert_str(0, &format!("{pass}, "));
        self.link.profiles |= arcs;
        (self.lowering.marks_lines, self.language.notes_locations) = (notes, notes);
    }

    fn severity_of(&self, warning: &Warning) -> &'static str {
        let context = Context::new(&self.diagnostics);
        match context.diagnostics.severity_of(&context.sources, warning, Location::NONE) {
            None => "off",
            Some(Severity::Warning) => "warning",
            Some(_) => "error",
        }
    }
}
