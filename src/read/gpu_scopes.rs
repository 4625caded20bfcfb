//! The GPU targets and families of a hand-written scope.

use crate::model::gpu::GpuScopes;
use crate::nix::eval::{Attrs, Machine, Outcome};
use crate::text::Fault;

/// A per-GPU scope is a nested one in which a member has `localGpuTargets`.
pub fn read<'a>(machine: &Machine<'a>, scope: Outcome<'a>) -> Result<GpuScopes, Fault> {
    let scope = scope
        .and_then(|scope| machine.as_attrs(scope))
        .map_err(|unknown| unknown.to_fault())?;
    let mut gpus = GpuScopes::default();
    for (name, lazy) in scope
        .entries
        .iter()
        .filter(|(name, _)| name.starts_with("gfx"))
    {
        match machine
            .attrs(lazy)
            .ok()
            .and_then(|nested| local_targets(machine, nested))
        {
            Some(targets) if targets == [*name] => gpus.targets.extend(targets),
            Some(targets) => gpus.families.extend([((*name).to_owned(), targets)]),
            None => {}
        }
    }
    gpus.targets
        .sort_by_key(|target| (target.len(), target.clone()));
    gpus.singles.clone_from(&gpus.targets);
    Ok(gpus)
}

fn local_targets<'a>(machine: &Machine<'a>, scope: Attrs<'a>) -> Option<Vec<String>> {
    let list = scope
        .entries
        .iter()
        .find_map(|(_, member)| machine.attrs(member).ok()?.known("localGpuTargets"))?;
    machine
        .list(list)
        .ok()?
        .iter()
        .map(|target| machine.str(target).ok().map(str::to_owned))
        .collect()
}
