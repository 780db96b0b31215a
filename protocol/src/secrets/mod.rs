//! The kinds of secret that redaction knows, and finding them in a text.

mod kind;
mod patterns;
mod private_keys;
mod values;

pub use kind::SecretKind;
pub use patterns::PATTERNS;
