//! Who is calling the server: tokens, browser sessions, and keeping other sites out.

pub mod browser;
pub mod caller;
pub mod credentials;
pub mod sites;
