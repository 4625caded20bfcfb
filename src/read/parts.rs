//! The members of a nested set that are nodes of their own.
//!
//! `llvm.openmp` needs the runtime, which needs `llvm.clang`. With one node for the set, that would be a cycle.

use super::inputs::{Walker, derivation_id};
use super::members::{Content, Member, Owners};
use super::reader::Reader;
use crate::model::Vertex;
use crate::nix::eval::Attrs;

/// A member that needs another package becomes a part.
pub fn name_parts<'a>(
    reader: &mut Reader<'_, 'a>,
    members: &[Member<'a>],
    owners: &mut Owners<'a>,
) {
    for member in members {
        let Content::Group { derivations, .. } = &member.content else {
            continue;
        };
        for &(name, derivation) in derivations {
            let own_id = derivation_id(derivation)
                .filter(|id| owners.packages.get(id) == Some(&member.name));
            let Some(id) = own_id else { continue };
            if !walk(reader, owners, member.name, derivation)
                .deps()
                .is_empty()
            {
                owners
                    .parts
                    .entry(id)
                    .or_insert_with(|| format!("{}.{name}", member.name));
            }
        }
    }
}

fn walk<'o, 'a>(
    reader: &mut Reader<'_, 'a>,
    owners: &'o Owners<'a>,
    group: &'o str,
    derivation: Attrs<'a>,
) -> Walker<'o, 'a> {
    let mut walker = Walker::new(owners, group);
    walker.build_inputs(reader, derivation);
    walker
}

/// The group's own node, which needs nothing, and one for each of its parts.
pub fn nodes<'a>(
    reader: &mut Reader<'_, 'a>,
    owners: &Owners<'a>,
    group: &str,
    derivations: &[(&'a str, Attrs<'a>)],
) -> Vec<Vertex> {
    let mut nodes = vec![Walker::new(owners, group).node(group)];
    for &(name, derivation) in derivations {
        let name = format!("{group}.{name}");
        if derivation_id(derivation).and_then(|id| owners.parts.get(&id)) == Some(&name) {
            let mut node = walk(reader, owners, group, derivation).node(&name);
            if !node.needs.iter().any(|need| need == group) {
                node.needs.push(group.to_owned());
            }
            nodes.push(node);
        }
    }
    nodes
}
