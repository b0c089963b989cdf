//! A report as a file to hand on. Each format is drawn from one [`Document`].

mod chart;
mod document;
pub mod docx;
pub mod html;
pub mod pdf;
pub mod sheet;

pub use document::{Document, citation_marks};
