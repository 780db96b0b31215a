//! The web UI's side of the server: its files, signing in, and the log and the screens in the form that it draws.

mod archives;
mod composer;
mod entries;
mod files;
mod history;
mod live;
mod markdown;
mod notifications;
mod packages;
mod routes;
mod search;
mod session;
mod starting;
#[cfg(test)]
mod types;

pub use files::{asset, index};
pub use notifications::view_of;
pub use routes::{browser_page_routes, owner_page_routes, public_routes};
pub use session::redeem_link;
