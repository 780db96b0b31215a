//! Reading a verdict out of prose, as models write it. The tests in `gate.rs` list the forms.

pub(super) mod approval;
mod lines;
pub(super) mod score;
