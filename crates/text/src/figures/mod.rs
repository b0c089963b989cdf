//! Numbers and dates in text, so that a claim's figures can be looked for in its evidence.

mod amount;
mod misplaced;
mod phrases;
mod read;
mod rounding;
mod stated;

pub use amount::{Amount, amounts, first_value, is_same, only_amount};
pub use misplaced::{Misplaced, misplaced};
pub use stated::Stated;
