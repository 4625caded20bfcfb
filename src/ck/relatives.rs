//! What stands in for an object that has no figures: a typical one of its cmake target, or of the most similar targets.

use std::collections::HashMap;

/// For a whole target name, and for each run of words that starts one; the empty run too.
pub struct Relatives<Figures>(HashMap<String, Figures>);

/// `a_b_c`, `a_b`, `a` and the empty name.
fn name_and_stems(target: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(target), |name| {
        name.rsplit_once('_').map(|(stem, _)| stem)
    })
    .chain([""])
}

impl<Figures> Relatives<Figures> {
    /// Takes one entry for each target, or mha's thousands of small objects would set every estimate.
    pub fn new(of_targets: &[(&str, Figures)], typical: impl Fn(&[&Figures]) -> Figures) -> Self {
        let mut groups: HashMap<&str, Vec<&Figures>> = HashMap::from([("", Vec::new())]);
        for (target, own) in of_targets {
            name_and_stems(target).for_each(|stem| groups.entry(stem).or_default().push(own));
        }
        Self(
            groups
                .into_iter()
                .map(|(stem, group)| (stem.to_owned(), typical(&group)))
                .collect(),
        )
    }

    /// `device_x_nhwgc_instance` is nearest to `device_x_instance`, and then to all of `device_x_…`.
    pub fn nearest(&self, target: &str) -> &Figures {
        let of_stem = |stem: &str| {
            self.0
                .get(&format!("{stem}_instance"))
                .or_else(|| self.0.get(stem))
        };
        name_and_stems(target)
            .find_map(of_stem)
            .unwrap_or(&self.0[""])
    }
}
