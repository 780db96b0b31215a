//! The list of `/commands`, for help and for completion.

use crate::server::CommandHelp;

/// How many of the first commands most people need.
pub const COMMON_COUNT: usize = 10;

const fn command(name: &'static str, usage: &'static str, purpose: &'static str) -> CommandHelp {
    CommandHelp { name, usage, purpose }
}

pub const COMMANDS: &[CommandHelp] = &[
    command("/who", "", "who is here, and what needs you"),
    command("/to", "[@name]", "send the following lines to an agent; with no name, stop that"),
    command("/attach", "[PATH...]", "put a file or a screenshot on your next message; with no path, take them off"),
    command("/allow", "[always] [@name|LABEL]", "let an agent do what it asks, once or from now on"),
    command("/deny", "[@name|LABEL] [reason]", "refuse it"),
    command("/steer", "@name [TEXT]", "correct a running turn, with TEXT or with your queued message"),
    command("/interrupt", "[@name] [--keep]", "end a turn, and cancel or keep what is queued"),
    command(
        "/task",
        "[@name] TEXT",
        "hand work over; also show, log, diff, land, steer, note, answer, rerun, cancel, close, undo",
    ),
    command("/flow", "NAME TEXT", "run a flow, such as review"),
    command("/exit", "", "archive and close the room"),
    command("/web", "", "open the room in a browser"),
    command("/review", "[--staged|--base REF]", "have an agent review your own change"),
    command("/history", "", "the last 50 messages"),
    command("/search", "TEXT", "find messages"),
    command("/archive", "", "write an archive now"),
    command("/rules", "[--revoke LABEL]", "what is always allowed, or revoke one such rule"),
    command("/compact", "@name [TEXT]", "have an agent summarise its conversation; TEXT says what to keep"),
    command("/clear", "@name", "give an agent a new conversation"),
    command("/restart", "@name", "launch an agent again, on its own conversation"),
    command("/mode", "@name MODE", "mentioned, people, agents, everyone or silent"),
    command("/add", "AGENT|CLI [NAME]", "add one from the team file, or a CLI such as claude, or shell"),
    command("/remove", "@name", "take an agent out of the room"),
    command("/continue", "[@name]", "send messages held by the hand-off limit, or since the room was last open"),
    command("/force", "@name", "paste queued messages at a screen that is not recognised"),
    command("/help", "", "this list"),
    command("/quit", "", "the same as /exit"),
];

/// The words after which an agent's name can follow.
pub const BEFORE_AN_AGENT: &[&str] = &[
    "/to",
    "/allow",
    "/allow always",
    "/deny",
    "/steer",
    "/interrupt",
    "/interrupt --keep",
    "/task",
    "/task new",
    "/compact",
    "/clear",
    "/restart",
    "/mode",
    "/remove",
    "/continue",
    "/force",
];

/// The web UI does not offer these, because they start programs or are about the terminal itself.
pub const ONLY_IN_A_TERMINAL: [&str; 7] = ["/to", "/attach", "/history", "/add", "/web", "/exit", "/quit"];
