//! The machine between a fake server and a fake agent, driven through random orders of events.
//!
//! The fakes assert the invariants at the moment that one could break. `properties` adds what must hold at the end.

mod agent;
mod background;
mod examples;
mod headless;
mod pane;
mod properties;
mod server;
mod starting;
mod world;
