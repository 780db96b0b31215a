//! Any agent that speaks the Agent Client Protocol, version 1. A product that does has a descriptor and `Quirks` of
//! its own.

mod calls;
mod failures;
mod messages;
mod quirks;
mod reply;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
mod tool_calls;
mod usage;

pub use calls::read_call;
pub use quirks::Quirks;
pub use stream::AcpStream;

use super::{
    descriptor::{Descriptor, Origin, Requires, Resume, StreamFactory},
    levels::Levels,
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "acp",
    usual_name: "acp",
    origin: Origin::UserCommand(Requires::Nothing),
    pane: None,
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(AcpStream::new(quirks::AnyAgent)) }),
    has_tools: true,
    takes_images: true,
    resume: Resume::ByRequest,
    levels: Levels::Answers,
    nesting_markers: &[],
};
