//! Ridge regression of three figures on sparse features, of which there are more than observations.

use std::hash::Hash;

use anyhow::{Context, Result};
use nalgebra::{Cholesky, DMatrix, Dyn, MatrixXx3};
use rustc_hash::FxHashMap;

pub type Figures = [f64; 3];

/// Every weight is expected to be of size one, so a feature's scale says how much it may matter.
pub struct Regression<Feature> {
    pub weights: Weights<Feature>,
    pub residuals: Residuals,
}

pub struct Weights<Feature>(FxHashMap<Feature, Figures>);

/// The fit's dual solution, from which each held-out error follows without a further fit.
pub struct Residuals {
    gram: Cholesky<f64, Dyn>,
    dual: MatrixXx3<f64>,
}

impl<Feature: Copy + Eq + Hash> Regression<Feature> {
    /// `noise` is how far a figure may be from what its features explain.
    pub fn fit(observations: &[(Vec<(Feature, f64)>, Figures)], noise: f64) -> Result<Self> {
        let mut columns: FxHashMap<Feature, Vec<(usize, f64)>> = FxHashMap::default();
        for (row, (features, _)) in observations.iter().enumerate() {
            for &(feature, value) in features {
                columns.entry(feature).or_default().push((row, value));
            }
        }
        let count = observations.len();
        let mut products = vec![0.0; count * count];
        for column in columns.values() {
            for (one, value) in column {
                for (other, others_value) in column {
                    products[one * count + other] += value * others_value;
                }
            }
        }
        let gram = DMatrix::from_vec(count, count, products)
            + DMatrix::from_diagonal_element(count, count, noise * noise);
        let gram = gram.cholesky().context("the regression has no solution")?;
        let dual = gram.solve(&MatrixXx3::from_fn(count, |row, figure| {
            observations[row].1[figure]
        }));
        let weights = columns.into_iter().map(|(feature, column)| {
            let weight = |figure| {
                column
                    .iter()
                    .map(|&(row, value)| value * dual[(row, figure)])
                    .sum()
            };
            (feature, std::array::from_fn(weight))
        });
        Ok(Self {
            weights: Weights(weights.collect()),
            residuals: Residuals { gram, dual },
        })
    }
}

impl<Feature: Eq + Hash> Weights<Feature> {
    pub fn predict(&self, features: &[(Feature, f64)]) -> Figures {
        let mut sums = [0.0; 3];
        for (feature, value) in features {
            if let Some(weights) = self.0.get(feature) {
                sums = std::array::from_fn(|figure| sums[figure] + weights[figure] * value);
            }
        }
        sums
    }
}

impl Residuals {
    /// For each observation, by how much it exceeds what a fit to the others predicts.
    pub fn held_out(&self) -> Vec<Figures> {
        let inverse = self.gram.inverse();
        let of_row =
            |row| std::array::from_fn(|figure| self.dual[(row, figure)] / inverse[(row, row)]);
        (0..self.dual.nrows()).map(of_row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observations() -> Vec<(Vec<(char, f64)>, Figures)> {
        let observe = |step: u8| {
            let (size, kind) = (f64::from(step), ['a', 'b', 'c'][usize::from(step % 3)]);
            let of_kind = if kind == 'a' { 4.0 } else { 0.0 };
            (
                vec![('s', size), (kind, 1.0)],
                [2.0 * size + of_kind, -size, size.sin()],
            )
        };
        (0..12).map(observe).collect()
    }

    #[test]
    fn it_finds_a_linear_law() {
        let fit = Regression::fit(&observations(), 0.01).unwrap();
        let [first, second, _] = fit.weights.predict(&[('s', 100.0), ('a', 1.0), ('?', 9.0)]);
        assert!(
            (first - 204.0).abs() < 0.01 && (second + 100.0).abs() < 0.01,
            "{first} {second}"
        );
    }

    #[test]
    fn a_held_out_error_is_that_of_a_fit_without_the_observation() {
        let held_out = Regression::fit(&observations(), 0.5)
            .unwrap()
            .residuals
            .held_out();
        assert_eq!(held_out.len(), 12);
        for (row, errors) in held_out.into_iter().enumerate() {
            let mut others = observations();
            let (features, figures) = others.remove(row);
            let predicted = Regression::fit(&others, 0.5)
                .unwrap()
                .weights
                .predict(&features);
            for figure in 0..3 {
                assert!((figures[figure] - predicted[figure] - errors[figure]).abs() < 1e-9);
            }
        }
    }
}
