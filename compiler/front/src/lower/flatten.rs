//! Prints a lowered program as one file. Names that only the borders between files kept apart are changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use rpoo_grammar::ast::{ExprKind, Item, ItemKind};
use rpoo_grammar::{Edits, print_items};

use super::Names;
use crate::Source;
use crate::load::Program;

/// A top-level name, and whether it is a function's, since those stand apart.
type Key<'a> = (&'a str, bool);

pub fn flatten(program: &Program, sources: &[Source]) -> String {
    let parts = program.order.iter().zip(edits(program, sources)).map(|(&module, edits)| {
        let items: Vec<Item> = program.modules[module].items.iter().filter_map(|item| inlined(program, item)).collect();
        let text = print_items(&items, &edits);
        let path = sources[module].path.display().to_string();
        if program.order.len() == 1 { text } else { format!("// ---- {} ----\n\n{text}", path.escape_debug()) }
    });
    parts.collect::<Vec<_>>().join("\n")
}

/// Drops a `use`, and gives a constant the value of its `-D`.
fn inlined(program: &Program, item: &Item) -> Option<Item> {
    let mut item = item.clone();
    match &mut item.kind {
        ItemKind::UseLibrary(..) | ItemKind::UseFile(..) => return None,
        ItemKind::Constant(constant) => {
            if let Some(define) = program.define_of(&constant.name) {
                let is_string = matches!(constant.value.kind, ExprKind::String(_));
                constant.value.kind = match &define.value {
                    Ok(value) if !is_string || matches!(value.kind, ExprKind::String(_)) => value.kind.clone(),
                    _ => ExprKind::String(define.text.clone()),
                };
            }
        }
        _ => {}
    }
    Some(item)
}

/// The new names in each module, in declared order.
fn edits(program: &Program, sources: &[Source]) -> Vec<Edits> {
    let mut owners: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
    for &module in &program.order {
        let keys = program.modules[module].items.iter().filter_map(key);
        keys.for_each(|key| owners.entry(key).or_default().push(module));
    }
    let words: Vec<HashSet<&str>> = sources.iter().map(|source| rpoo_grammar::words(&source.text).collect()).collect();
    let mut names = Names::new(sources);
    let mut edits = vec![Edits { comments: program.comments.clone(), ..Edits::default() }; program.order.len()];
    for (&(name, is_function), owners) in &owners {
        let users = program.order.iter().enumerate().filter(|(_, module)| words[**module].contains(name));
        let users: Vec<_> = users.map(|(index, &module)| (index, program.visible_among(owners, module))).collect();
        // Where a file sees no declaration, the name is that of a built-in function or one that it binds itself.
        let is_built_in = is_function && users.iter().any(|(_, owner)| owner.is_none());
        let keeper = owners.last().copied().filter(|_| !is_built_in);
        let mut renamed = HashMap::new();
        for (index, owner) in users {
            if owner != keeper && (owner.is_some() || !name.starts_with(char::is_uppercase)) {
                let new_name = renamed.entry(owner).or_insert_with(|| names.fresh(name)).clone();
                let table = if is_function { &mut edits[index].functions } else { &mut edits[index].names };
                table.insert(name.to_owned(), new_name);
            }
        }
    }
    edits
}

fn key(item: &Item) -> Option<Key<'_>> {
    let name = match &item.kind {
        ItemKind::Function(function) => return Some((&function.name.text, true)),
        ItemKind::Constant(constant) => &constant.name,
        ItemKind::Class(class) => &class.name,
        ItemKind::Object(object) => &object.name,
        ItemKind::Alias(name, _) | ItemKind::Enum(name, _) | ItemKind::Struct(name, _) => name,
        ItemKind::Interface(name, _) => name,
        _ => return None,
    };
    Some((&name.text, false))
}
