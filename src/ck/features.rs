//! What is known of a pass without compiling it, as the terms of the regression.
//!
//! The constants were chosen by the held-out error, which therefore flatters them a little.

use std::collections::BTreeSet;

use super::cost::ClangPass;
use super::known::KnownObject;

/// Reading the headers takes as long as this many instances, which are far cheaper for the host.
const HEADERS_FOR_HOST: f64 = 1.0;
const HEADERS_FOR_GPU: f64 = 0.25;
/// An instance that compiles to empty kernels counts as this much of a real one.
const EMPTY_INSTANCE: f64 = 0.01;
const INSTANCES_IF_UNLISTED: f64 = 4.0;

/// In Debian's archive: the code of an empty kernel, and of a usual instance.
const EMPTY_KERNEL_BYTES: f64 = 256.0;
const HOST_BYTES_FOR_INSTANCE: f64 = 70e3;
const GPU_BYTES_FOR_INSTANCE: f64 = 25e3;
/// That archive is of an older release, so it counts for less than the list of instances.
const WEIGHT_OF_ARCHIVE: f64 = 0.3;
const LEAST_SHARE_IN_ARCHIVE: f64 = 0.03;

const USUAL_OUTPUTS_PER_THREAD: f64 = 32.0;

/// Those named `…OfInstances` are multiplied by the share of the pass that goes into real instances.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature<'k> {
    Constant,
    Size,
    Unlisted,
    Operation(&'k str),
    Word(&'k str),
    ShareOfInstances,
    TileOfInstances,
    OperationOfInstances(&'k str),
    OperationWordOfInstances(&'k str),
    PipelineOfInstances(&'k str),
    WordOfInstances(&'k str),
}

impl Feature<'_> {
    /// About how much one unit of it may change the logarithm of a cost.
    fn scale(self) -> f64 {
        match self {
            Self::Constant => 10.0,
            Self::Size => 3.0,
            Self::Unlisted | Self::ShareOfInstances => 1.0,
            Self::OperationOfInstances(_)
            | Self::OperationWordOfInstances(_)
            | Self::PipelineOfInstances(_) => 0.35,
            Self::Operation(_) | Self::TileOfInstances => 0.2,
            Self::WordOfInstances(_) => 0.12,
            Self::Word(_) => 0.08,
        }
    }
}

/// An object with the words of its names, which are the same for each pass.
pub struct Described<'k> {
    pub object: &'k KnownObject,
    name_words: Vec<&'k str>,
    operation_words: Vec<&'k str>,
}

impl<'k> Described<'k> {
    pub fn new(object: &'k KnownObject) -> Self {
        let listed = object.instances.as_ref();
        let operation = listed.map_or("", |listed| &listed.operation);
        Self {
            object,
            name_words: Vec::from_iter(words_of_name(object)),
            operation_words: Vec::from_iter(words_of_operation(operation)),
        }
    }
}

/// Without the numbers of shards.
fn words_of_name(object: &KnownObject) -> BTreeSet<&str> {
    let words = [&object.target, &object.file]
        .into_iter()
        .flat_map(|name| name.split(['_', '.']));
    words.filter(|word| word.parse::<u32>().is_err()).collect()
}

/// `ConvFwd_XdlV3` has `Conv`, `Fwd`, `Xdl` and `V3`.
fn words_of_operation(operation: &str) -> BTreeSet<&str> {
    let word_at = |(start, _)| {
        let rest: &str = &operation[start..];
        let length = rest
            .bytes()
            .skip(1)
            .take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
            .count();
        (length > 0).then(|| &rest[..=length])
    };
    operation
        .match_indices(|letter: char| letter.is_ascii_uppercase())
        .filter_map(word_at)
        .collect()
}

fn instances_in_archive(object: &KnownObject, pass: ClangPass) -> Option<f64> {
    let bytes = object.code_bytes(pass)?;
    Some(match pass {
        ClangPass::Host => bytes / HOST_BYTES_FOR_INSTANCE,
        _ => (bytes - object.kernels? * EMPTY_KERNEL_BYTES).max(0.0) / GPU_BYTES_FOR_INSTANCE,
    })
}

/// Counted in instances: all that the pass has to do, and how much of that is not for real instances.
fn size_and_overhead(object: &KnownObject, pass: ClangPass) -> (f64, f64) {
    let headers = if pass == ClangPass::Host {
        HEADERS_FOR_HOST
    } else {
        HEADERS_FOR_GPU
    };
    let Some(listed) = &object.instances else {
        return (INSTANCES_IF_UNLISTED + headers, headers);
    };
    let real = if pass == ClangPass::Rdna {
        listed.for_rdna
    } else {
        listed.count
    };
    let overhead = headers + (listed.count - real) * EMPTY_INSTANCE;
    let size = real + overhead;
    // Which instances are real has changed since that release.
    let archived = instances_in_archive(object, pass)
        .filter(|count| real > 0.0 && *count > real * LEAST_SHARE_IN_ARCHIVE);
    let archived = archived.map_or(size, |count| count + overhead);
    (size * (archived / size).powf(WEIGHT_OF_ARCHIVE), overhead)
}

pub fn features_of<'k>(described: &Described<'k>, pass: ClangPass) -> Vec<(Feature<'k>, f64)> {
    let object = described.object;
    let (size, overhead) = size_and_overhead(object, pass);
    let share = 1.0 - overhead / size;
    let mut features = vec![
        (Feature::Constant, 1.0),
        (Feature::Size, size.ln()),
        (Feature::ShareOfInstances, share),
    ];
    for word in &described.name_words {
        features.extend([
            (Feature::Word(word), 1.0),
            (Feature::WordOfInstances(word), share),
        ]);
    }
    match &object.instances {
        None => features.push((Feature::Unlisted, 1.0)),
        Some(listed) => {
            let tile = listed
                .outputs_per_thread
                .map_or(0.0, |outputs| (outputs / USUAL_OUTPUTS_PER_THREAD).ln());
            features.extend([
                (Feature::Operation(&listed.operation), 1.0),
                (Feature::OperationOfInstances(&listed.operation), share),
                (Feature::PipelineOfInstances(&listed.pipeline), share),
                (Feature::TileOfInstances, tile * share),
            ]);
            let words = described.operation_words.iter();
            features.extend(words.map(|word| (Feature::OperationWordOfInstances(word), share)));
        }
    }
    for (feature, value) in &mut features {
        *value *= feature.scale();
    }
    features
}
