//! A variable that is changed and also used, with no sequence point between (C17 6.5p2).

use super::Linter;
use crate::tree::*;

/// A larger expression is not searched, which bounds both the time and the recursion.
const MAX_NODES: usize = 200;

/// What an operand does to one variable, as far as that is unsequenced with its neighbours.
#[derive(Clone, Copy, Default)]
struct Effects {
    reads: bool,
    writes: bool,
}

struct Conflict;

impl Linter<'_> {
    /// Ends a full expression. Most have no assignment but their outermost, and need no search.
    #[inline]
    pub(crate) fn check_full_expression(&mut self, root: ExprId) {
        let changes = std::mem::take(&mut self.notes.changes);
        if self.has_optional_warnings()
            && changes > matches!(self.unit[root].kind, ExprKind::Assign { .. } | ExprKind::Update { .. }).into()
            && self.is_evaluated
            && let Some(place) = self.find_unsequenced(root)
        {
            let name = self.quote(self.unit.name_of_place(place));
            warning!(self, SEQUENCE_POINT, self.location_of(place), "the operation on {name} may be undefined");
        }
    }

    fn find_unsequenced(&self, root: ExprId) -> Option<ExprId> {
        let mut nodes = Vec::with_capacity(32);
        nodes.push(root);
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            if nodes.len() > MAX_NODES {
                return None;
            }
            self.unit.push_operands(node, &mut nodes);
            next += 1;
        }
        let changed = nodes[1..].iter().filter_map(|&node| match self.unit[node].kind {
            ExprKind::Assign { place, .. } | ExprKind::Update { place, .. } => {
                self.unit.name_of_place(place).and(Some(place))
            }
            _ => None,
        });
        changed.into_iter().find(|&place| self.effects_on(self.unit[place].kind, root).is_err())
    }

    fn effects_on(&self, variable: ExprKind, expr: ExprId) -> Result<Effects, Conflict> {
        let kind = self.unit[expr].kind;
        let has_order = matches!(
            kind,
            ExprKind::And(..)
                | ExprKind::Or(..)
                | ExprKind::Comma(..)
                | ExprKind::Conditional { .. }
                | ExprKind::Builtin { .. }
        );
        let (mut operands, mut all) = (Vec::new(), Effects::default());
        self.unit.push_operands(expr, &mut operands);
        for operand in operands {
            let own = self.effects_on(variable, operand)?;
            if !has_order && (own.writes && (all.reads || all.writes) || own.reads && all.writes) {
                return Err(Conflict);
            }
            all = Effects { reads: all.reads || own.reads, writes: all.writes || own.writes };
        }
        match kind {
            _ if has_order => Ok(Effects::default()),
            ExprKind::Call { .. } => Ok(Effects::default()),
            ExprKind::Load(place) if self.unit[place].kind == variable => Ok(Effects { reads: true, ..all }),
            ExprKind::Assign { place, .. } | ExprKind::Update { place, .. } if self.unit[place].kind == variable => {
                if all.writes {
                    Err(Conflict)
                } else {
                    Ok(Effects { writes: true, ..all })
                }
            }
            _ => Ok(all),
        }
    }
}
