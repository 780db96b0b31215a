//! Finding out a reviewer's verdict. Where there is doubt there is none, and the flow asks again.
//!
//! | File | Its job |
//! |---|---|
//! | `call` | Checking a call of the `verdict` tool |
//! | `reading` | Reading the prose of one message, with the help of the four below |
//! | `lines` | Which lines are the reviewer's own words |
//! | `approval`, `score` | The verdict that one line states |
//! | `objection` | The words that speak against a pass |
//! | `weigh` | The one verdict that a run's calls and messages come to |
//! | `human` | The human's answer in place of a verdict |
//!
//! `tests/work/verdict_prose.rs` lists the answers that pass and those that do not.

mod approval;
pub(super) mod call;
pub(super) mod human;
mod lines;
mod objection;
pub(super) mod reading;
mod score;
pub(super) mod weigh;
