//! A `case` that control falls into from the one before, with no attribute or comment to say that this is meant.

use super::Linter;
use super::flow::Flow;
use crate::EntityRef;
use crate::tree::*;
use crate::warnings::IMPLICIT_FALLTHROUGH;
use gantry_source::Location;

/// The nearest statement in some direction that is not empty.
enum Neighbour {
    Action(StmtId),
    /// A label, a jump, or something that GCC may see otherwise than as an action.
    Other,
}

impl Linter<'_> {
    pub(super) fn check_fallthroughs(&mut self, block: StmtId, first_statement: usize) {
        let mut statements = (first_statement..self.unit.stmts.len()).map(|index| self.unit[StmtId::new(index)]);
        if !statements
            .any(|it| matches!(it.kind, StmtKind::Switch { .. }) && self.is_enabled(&IMPLICIT_FALLTHROUGH, it.location))
        {
            return;
        }
        for (list, index) in Flow::cases_fallen_into(self.unit, block, &self.notes.fallthroughs) {
            let (before, rest) = self.unit[list].split_at(index);
            let label = self.unit[rest[0]].location;
            let mut after = rest.iter().skip_while(|&&id| matches!(self.unit[id].kind, StmtKind::Label(_)));
            if let Some(Neighbour::Action(last)) = before.iter().rev().find_map(|&id| self.neighbour(id, true))
                && let Some(Neighbour::Action(_)) = after.find_map(|&id| self.neighbour(id, false))
                && !self.has_fallthrough_comment(self.unit[last].location, label)
            {
                warning!(self, IMPLICIT_FALLTHROUGH, self.unit[last].location, "this statement may fall through");
            }
        }
    }

    /// What a statement ends with, or else starts with; `None` if it does nothing.
    fn neighbour(&self, id: StmtId, at_end: bool) -> Option<Neighbour> {
        let is_action = match self.unit[id].kind {
            StmtKind::Block { body, .. } => {
                let mut found = self.unit[body].iter().filter_map(|&id| self.neighbour(id, at_end));
                return if at_end { found.next_back() } else { found.next() };
            }
            StmtKind::DoWhile { body, .. } => return self.neighbour(body, at_end),
            StmtKind::Empty => return None,
            StmtKind::Expr(expr) => self.unit.has_side_effects(expr).then_some(true)?,
            StmtKind::Declare(local) => self.unit[local].initializer.and(Some(true))?,
            StmtKind::If { condition, .. } => self.unit.constant(condition).is_none(),
            StmtKind::Loop { .. } | StmtKind::Switch { .. } | StmtKind::Return(Some(_)) => !at_end,
            _ => false,
        };
        Some(if is_action { Neighbour::Action(id) } else { Neighbour::Other })
    }

    /// Takes "falls through" in any case and spacing, as GCC's level 2 does, or at level 1 any comment.
    fn has_fallthrough_comment(&self, statement: Location, label: Location) -> bool {
        let (context, sources) = (&self.context, &self.context.sources);
        let level = context.warning_level(&IMPLICIT_FALLTHROUGH, statement);
        let says_so = |text: &[u8]| {
            if level == Some(1) {
                return text.windows(2).any(|pair| pair == b"/*" || pair == b"//");
            }
            let letters = text.iter().filter(|byte| !b" \t-".contains(byte)).map(u8::to_ascii_lowercase);
            let letters = String::from_utf8_lossy(&letters.collect::<Vec<_>>()).into_owned();
            letters.contains("fallthr") || letters.contains("fallsthr")
        };
        // A macro's body keeps no comments, so there may have been one.
        let has_comment =
            label.is_in_macro() || sources.text_between(sources.call_site(statement), label).is_none_or(says_so);
        level != Some(5) && has_comment
    }
}
