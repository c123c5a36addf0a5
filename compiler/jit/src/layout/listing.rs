//! Which elements of a set get a bit. Messages of several kinds in one struct take few of its values, since each kind
//! leaves some fields constant. So a field that has varied within a kind gets all its values, and another just its one.

use std::collections::BTreeMap;

use rpoo_ir::{Type, Value};

use super::bits;
use super::shape::{Kind, Shape};

/// A set with more possible elements is a sorted run.
pub const MAX_LISTED: usize = 512;

/// Whether the elements have fields, and are ordered as their codes are.
pub fn is_listable(element: &Type) -> bool {
    fn is_flat(ty: &Type) -> bool {
        match ty {
            Type::Enum(definition) => definition.variants.iter().flat_map(|(_, payload)| payload).all(is_flat),
            _ => ty.element().is_none() && (0..).map_while(|index| ty.field(index)).all(is_flat),
        }
    }
    let has_fields = match element {
        Type::Enum(definition) => definition.variants.iter().any(|(_, payload)| !payload.is_empty()),
        _ => element.field(0).is_some(),
    };
    has_fields && is_flat(element)
}

/// The codes of these elements and of those like them, ascending, unless there are too many.
pub fn codes_like<'v>(key: &Shape, seen: impl Iterator<Item = &'v Value>) -> Option<Vec<u64>> {
    if !key.ordered {
        return None;
    }
    let seen: Vec<u64> = seen.map(|element| key.code_of(element)).collect::<Option<_>>()?;
    let mut codes = spread(key, if seen.is_empty() { &[0] } else { &seen }, true)?;
    codes.sort_unstable();
    Some(codes)
}

/// With nothing `seen`, gives every code. Where variants are kinds, only those that were seen count.
fn spread(shape: &Shape, seen: &[u64], are_kinds: bool) -> Option<Vec<u64>> {
    let mut codes = Vec::new();
    match &shape.kind {
        Kind::Sum(variants) => {
            let groups = grouped(seen, |code| kind_of(shape, code));
            let takes_all = groups.is_empty() || (!are_kinds && groups.len() > 1);
            for (tag, (first, payload)) in (0..).zip(variants) {
                let group = groups.get(&tag).map_or(&[][..], Vec::as_slice);
                if takes_all || !group.is_empty() || (are_kinds && payload.codes == 1) {
                    let payloads: Vec<u64> = group.iter().map(|code| code - first).collect();
                    codes.extend(spread(payload, &payloads, false)?.iter().map(|code| first + code));
                }
                (codes.len() <= MAX_LISTED).then_some(())?;
            }
        }
        Kind::Product(fields) => match fields.iter().find(|(_, field)| are_kinds && names_kinds(field)) {
            Some((at, field)) => {
                for group in grouped(seen, |code| kind_of(field, bits::get(&[code], *at, field.bits))).values() {
                    codes.extend(combinations(fields, group)?);
                }
            }
            None => codes = combinations(fields, seen)?,
        },
        // Symmetry renames references, so one that has been seen stands for all.
        _ => match seen {
            [only, others @ ..] if others.iter().all(|other| other == only) && !is_reference(shape) => {
                codes.push(*only)
            }
            _ => codes.extend((0..shape.codes.min(MAX_LISTED as u128 + 1)).map(|code| code as u64)),
        },
    }
    (codes.len() <= MAX_LISTED).then_some(codes)
}

fn combinations(fields: &[(usize, Shape)], seen: &[u64]) -> Option<Vec<u64>> {
    fields.iter().filter(|(_, field)| field.bits > 0).try_fold(vec![0], |earlier, (at, field)| {
        let own: Vec<u64> = seen.iter().map(|code| bits::get(&[*code], *at, field.bits)).collect();
        let own = spread(field, &own, false).filter(|own| own.len() * earlier.len() <= MAX_LISTED)?;
        Some(earlier.iter().flat_map(|prefix| own.iter().map(move |code| prefix | code << at)).collect())
    })
}

fn grouped(codes: &[u64], kind: impl Fn(u64) -> u64) -> BTreeMap<u64, Vec<u64>> {
    let mut groups: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
    codes.iter().for_each(|code| groups.entry(kind(*code)).or_default().push(*code));
    groups
}

/// An enum or a string.
fn names_kinds(field: &Shape) -> bool {
    field.bits > 0 && matches!(field.kind, Kind::Sum(_) | Kind::Symbol(_)) && !is_reference(field)
}

fn kind_of(field: &Shape, code: u64) -> u64 {
    match &field.kind {
        Kind::Sum(variants) => variants.partition_point(|(first, _)| *first <= code) as u64 - 1,
        _ => code,
    }
}

fn is_reference(shape: &Shape) -> bool {
    matches!(&shape.kind, Kind::Symbol(table) if matches!(table.first(), Some(Value::Ref(_))))
}
