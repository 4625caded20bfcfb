//! What an object costs. Clang compiles it once for the host, and once for each GPU.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Measured,
    /// Measured, but cut short.
    LowerBound,
    Estimated,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mib: u64,
    pub bytes: f64,
    pub basis: Basis,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClangPass {
    Host,
    Rdna,
    Cdna,
}

/// In the order of [`ClangPass::ALL`].
#[derive(Clone, Copy)]
pub struct Passes(pub [Cost; 3]);

impl Cost {
    pub const NONE: Self = Self {
        seconds: 0.0,
        mib: 0,
        bytes: 0.0,
        basis: Basis::Measured,
    };

    /// The passes run one after another, so the peak of memory is that of one.
    fn then(self, next: Self) -> Self {
        Self {
            seconds: self.seconds + next.seconds,
            mib: self.mib.max(next.mib),
            bytes: self.bytes + next.bytes,
            basis: if next.basis > self.basis {
                next.basis
            } else {
                self.basis
            },
        }
    }

    /// The mean time and size, and the highest memory: too little memory costs more than too much.
    pub fn typical(group: impl Iterator<Item = Self>) -> Self {
        let (count, sum) = group.fold((0_u32, Self::NONE), |(count, sum), cost| {
            (count + 1, sum.then(cost))
        });
        let count = f64::from(count.max(1));
        Self {
            seconds: sum.seconds / count,
            bytes: sum.bytes / count,
            basis: Basis::Estimated,
            ..sum
        }
    }

    pub fn estimated(self) -> Self {
        Self {
            basis: Basis::Estimated,
            ..self
        }
    }
}

impl ClangPass {
    pub const ALL: [Self; 3] = [Self::Host, Self::Rdna, Self::Cdna];

    /// `nix/build-support/parts/assign.py` tells them apart in the same way.
    pub fn for_gpu(gpu: &str) -> Self {
        if gpu.starts_with("gfx9") {
            Self::Cdna
        } else {
            Self::Rdna
        }
    }

    /// The GPU that the bundled figures of this pass were measured for.
    pub fn measured_for(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Rdna => "gfx1151",
            Self::Cdna => "gfx942",
        }
    }
}

impl Passes {
    pub fn of(&self, pass: ClangPass) -> Cost {
        self.0[pass as usize]
    }

    /// Of one compile for all of `gpus`.
    pub fn whole<'g>(&self, gpus: impl Iterator<Item = &'g str>) -> Cost {
        gpus.map(|gpu| self.of(ClangPass::for_gpu(gpu)))
            .fold(self.of(ClangPass::Host), Cost::then)
    }

    pub fn typical(group: &[&Self]) -> Self {
        Self(ClangPass::ALL.map(|pass| Cost::typical(group.iter().map(|passes| passes.of(pass)))))
    }
}
