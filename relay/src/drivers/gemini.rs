//! Gemini CLI, which we drive over the Agent Client Protocol.
//!
//! It gets no pane, because 0.72.0 has no flag that adds an MCP server or a hook for one launch of its screen.

use super::{
    acp::AcpStream,
    descriptor::{Descriptor, Origin, Product, Resume, StreamFactory},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "gemini",
    usual_name: "gemini",
    origin: Origin::Product(Product {
        title: "Gemini CLI",
        package: "@google/gemini-cli",
        tested: "0.72.0",
        is_expected: false,
    }),
    pane: None,
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(AcpStream::new(&["gemini", "--acp"])) }),
    has_tools: true,
    resume: Resume::ByRequest,
    nesting_markers: &["GEMINI_CLI"],
};
