//! Cuts a property into claims that are judged one by one, which keeps each automaton small and names the culprit.

use rpoo_ir::{Formula, Temporal, TemporalKind};

pub struct Claim {
    /// The values of the `forall`s around it, such as `i = 2, j = 0`.
    pub instance: String,
    pub formula: Formula,
}

pub fn claims(property: &Temporal) -> Vec<Claim> {
    let mut claims = Vec::new();
    for formula in &property.formulas {
        split(formula, property.kind == TemporalKind::Ltl, false, "", &mut claims);
    }
    claims
}

/// The formula, at the first moment after the objects have chosen their initial values.
pub fn once_started(property: &Temporal, formula: Formula) -> Formula {
    let Some(starting) = property.starting else { return formula };
    Formula::Until(Formula::Atom(starting).into(), if_started(property, formula).into())
}

/// The formula, at a moment after the objects have chosen their initial values.
pub fn if_started(property: &Temporal, formula: Formula) -> Formula {
    let Some(starting) = property.starting else { return formula };
    Formula::All(vec![Formula::Not(Formula::Atom(starting).into()), formula])
}

fn split(formula: &Formula, is_ltl: bool, is_always: bool, instance: &str, claims: &mut Vec<Claim>) {
    match formula {
        Formula::Instance(value, body) => {
            let instance = if instance.is_empty() { value.clone() } else { format!("{instance}, {value}") };
            split(body, is_ltl, is_always, &instance, claims);
        }
        Formula::All(parts) if is_ltl => parts.iter().for_each(|it| split(it, is_ltl, is_always, instance, claims)),
        Formula::Always(body) => split(body, is_ltl, true, instance, claims),
        _ => {
            let formula = if is_always { Formula::Always(formula.clone().into()) } else { formula.clone() };
            claims.push(Claim { instance: instance.to_owned(), formula });
        }
    }
}
