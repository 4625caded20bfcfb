//! How long work reports on itself without printing.

use indicatif::HumanBytes;

use crate::text::bar;

pub trait Progress: Sync {
    /// A line worth keeping.
    fn note(&self, text: &str);
    /// Announces a piece of work, which ends when the result is dropped.
    fn start(&self, title: &str) -> Box<dyn Task>;
}

pub trait Task: Send + Sync {
    /// Replaces the previous status.
    fn status(&self, text: &str);

    fn transferred(&self, bytes: u64, total: Option<u64>) {
        self.status(&match total {
            Some(total) => {
                format!(
                    "{} {} of {}",
                    bar(bytes as f64, total as f64),
                    HumanBytes(bytes),
                    HumanBytes(total)
                )
            }
            None => HumanBytes(bytes).to_string(),
        });
    }
}
