//! Who is calling the server: tokens, browser sessions, and keeping other sites out.

pub(super) mod browser;
pub(super) mod caller;
pub mod credentials;
pub(super) mod sites;
