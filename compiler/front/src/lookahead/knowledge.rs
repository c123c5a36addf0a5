//! Which code can be evaluated before a choice, and which cannot fault after it.

use std::cell::OnceCell;
use std::collections::HashSet;

use rpoo_ir::{Expr, ExprKind, LocalId, Model, Node, Pattern};

/// For each function, whether a call of it may fault.
pub struct Functions(Vec<OnceCell<bool>>);

impl Functions {
    pub fn new(model: &Model) -> Functions {
        Functions(vec![OnceCell::new(); model.functions.len()])
    }

    pub fn may_fault(&self, model: &Model, expr: &Expr) -> bool {
        Node::Expr(expr)
            .descendants()
            .any(|node| matches!(node, Node::Expr(part) if self.may_fault_itself(model, part)))
    }

    pub fn may_fault_itself(&self, model: &Model, expr: &Expr) -> bool {
        let ExprKind::Call(function, _) = expr.kind else { return expr.may_fault_itself() };
        *self.0[function].get_or_init(|| self.may_fault(model, &model.functions[function].body))
    }
}

/// The locals that get their values with the choice or after it.
#[derive(Default)]
pub struct Unknowns(HashSet<LocalId>);

impl Unknowns {
    pub fn insert(&mut self, local: LocalId) {
        self.0.insert(local);
    }

    /// Adds the locals that the outermost construct binds.
    pub fn insert_bound_by(&mut self, node: Node) {
        match node {
            Node::Pattern(Pattern::Bind(local)) | Node::Expr(Expr { kind: ExprKind::Quantified(_, local, ..), .. }) => {
                self.insert(*local);
            }
            Node::Expr(Expr { kind: ExprKind::Fold(fold), .. }) => self.0.extend([fold.local, fold.accumulator]),
            _ => {}
        }
    }

    /// Whether the code reads none of them.
    pub fn is_known(&self, code: Node) -> bool {
        let is_unknown =
            |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Local(local), .. }) if self.0.contains(local));
        !code.descendants().any(is_unknown)
    }

    /// Accepts every value that the pattern might, whatever the unknowns turn out to be, and binds nothing.
    pub fn weakened(&self, pattern: &Pattern) -> Pattern {
        let all = |patterns: &[Pattern]| patterns.iter().map(|pattern| self.weakened(pattern)).collect();
        match pattern {
            Pattern::Equal(expected) if self.is_known(Node::Expr(expected)) => pattern.clone(),
            Pattern::Any | Pattern::Bind(_) | Pattern::Equal(_) | Pattern::Elements { .. } => Pattern::Any,
            Pattern::Fields(fields) => {
                Pattern::Fields(fields.iter().map(|(index, field)| (*index, self.weakened(field))).collect())
            }
            Pattern::Variant(tag, payload) => Pattern::Variant(*tag, all(payload)),
        }
    }
}
