//! Gemini CLI, which we drive over the Agent Client Protocol.
//!
//! It gets no pane, because 0.72.0 has no flag that adds an MCP server or a hook for one launch of its screen.

mod levels;

use std::ffi::OsString;

use anyhow::Result;

use super::{
    acp::{AcpStream, Quirks},
    descriptor::{Descriptor, Origin, Product, Resume, StreamFactory},
    levels::Levels,
    setup::{Setup, config_folder},
};
use crate::{copies, sandbox::CliState};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "gemini",
    usual_name: "gemini",
    origin: Origin::Product(Product {
        title: "Gemini CLI",
        package: "@google/gemini-cli",
        tested: "0.72.0",
        oldest: "0.72.0",
        is_expected: false,
        without_conversation_choice: <[_]>::to_vec,
        state,
    }),
    pane: None,
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(AcpStream::new(Gemini)) }),
    has_tools: true,
    takes_images: true,
    resume: Resume::ByRequest,
    levels: Levels::Flags(levels::LEVEL_FLAGS),
    nesting_markers: &["GEMINI_CLI"],
};

struct Gemini;

impl Quirks for Gemini {
    fn launch(&mut self, setup: &Setup, user_argv: &[OsString]) -> Result<Vec<OsString>> {
        // Without this flag, Gemini CLI refuses to read the copy of an attached file.
        let copies = format!("--include-directories={}", copies::folder_in(&setup.folder).display());
        Ok([&["gemini".into(), "--acp".into(), copies.into()], user_argv].concat())
    }
}

fn state() -> CliState {
    CliState {
        folder: config_folder("GEMINI_CLI_HOME", "").join(".gemini"),
        settings_files: &[("settings.json", "{}\n"), ("trustedFolders.json", "{}\n")],
        settings_folders: &["extensions", "commands", "policies"],
        variable_prefixes: &["GEMINI_", "GOOGLE_API_"],
        ..CliState::default()
    }
}

/// These run the ACP driver against the streams in `recordings/`.
#[cfg(test)]
mod tests {
    use agent_room_protocol::Reason;
    use serde_json::Value;

    use super::DESCRIPTOR;
    use crate::{
        drivers::replay::{self, Replay, Turn},
        machine::Outcome,
    };

    const TOOL: &str = include_str!("recordings/tool.jsonl");
    const PERMISSION: &str = include_str!("recordings/permission.jsonl");

    fn replay(recording: &str, allow: bool) -> Replay {
        let mut stream = (DESCRIPTOR.headless.unwrap().create)();
        replay::stream(&mut *stream, recording, allow)
    }

    /// The method of each call that the driver sent, and the chosen option of each answer to a permission request.
    fn outline(sent: &[Value]) -> Vec<&str> {
        let mut outline = Vec::new();
        for message in sent {
            let option = message["result"]["outcome"]["optionId"].as_str();
            outline.push(message["method"].as_str().or(option).unwrap());
        }
        outline
    }

    #[test]
    fn each_turn_is_read() {
        let message = r#"400 {"error":{"message":"made-up error 400","type":"made_up"},"type":"error"}"#;
        let api_error = Outcome::Failed(Reason::ApiError, Some(message.into()));
        // A call that needs permission is reported twice: as an update, and with its request.
        let who = "who (agent_room MCP Server)";
        let post = "agent_room__send_message";
        let touch = "touch roof.txt";
        let cases = [
            (include_str!("recordings/answer.jsonl"), Turn::answered("The roof is slate.", 1)),
            (TOOL, Turn::answered("I have posted.", 3).with_tools(&[who, who, post, post])),
            (
                PERMISSION,
                Turn::answered("The command has ended.", 2)
                    .with_tools(&[touch, touch])
                    .with_request("run: touch roof.txt"),
            ),
            (include_str!("recordings/api-error.jsonl"), Turn { outcome: Some(api_error), ..Turn::default() }),
        ];
        for (recording, expected) in cases {
            assert_eq!(replay(recording, true).turn, expected);
        }
    }

    #[test]
    fn a_permission_is_answered_for_one_call_only() {
        let opening = ["initialize", "session/new", "session/prompt"];
        let cases: [(&str, bool, &[&str]); 3] = [
            (PERMISSION, true, &["proceed_once"]),
            (PERMISSION, false, &["cancel", "session/cancel"]),
            // The room's own tools are allowed, and the human is not asked.
            (TOOL, false, &["proceed_once", "proceed_once"]),
        ];
        for (recording, allow, answers) in cases {
            assert_eq!(outline(&replay(recording, allow).sent), [&opening, answers].concat());
        }
    }
}
