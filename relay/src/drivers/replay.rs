//! Replaying recordings of the real CLIs to their drivers, for tests. `scripts/record` makes the recordings.

use std::num::NonZeroU16;

use agent_room_protocol::{Handle, Tokens, link::Batch};
use serde_json::Value;

use super::{
    setup::Setup,
    steps,
    stream::{Stream, TurnState},
};
use crate::{
    machine::{Activity, Dialog, Outcome, Signal},
    prompt::Prompt,
    terminal::Screen,
};

/// The size at which the screens are recorded.
const ROWS: NonZeroU16 = NonZeroU16::new(24).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(80).unwrap();

const TAG: &str = "a1b2c3";

/// The screen that a `.screen` file draws.
pub fn screen(recording: &str) -> Screen {
    let mut parser = vt100::Parser::new_with_callbacks(ROWS, COLUMNS, 0, Default::default());
    parser.process(recording.as_bytes());
    Screen::of(&parser)
}

/// A dialog that only the pane can answer.
pub fn question(summary: &str) -> Activity {
    Activity::Dialog(Dialog::Question(summary.into()))
}

/// An agent's first permission request, which the room can answer.
pub fn first_permission(command: &str) -> Activity {
    Activity::Dialog(Dialog::to_run(1, command))
}

/// What the room learns from one turn of a headless agent.
#[derive(Debug, Default, PartialEq)]
pub struct Turn {
    pub tools: Vec<String>,
    /// The summaries of the permission requests that the human is shown.
    pub requests: Vec<String>,
    pub tokens: Tokens,
    pub outcome: Option<Outcome>,
}

impl Turn {
    /// A turn that ends with `answer`. The scripted model counts 100 tokens in and 10 out for each of its responses.
    pub fn answered(answer: &str, responses: u64) -> Self {
        let tokens = Tokens { input: 100 * responses, output: 10 * responses };
        Self { tokens, outcome: Some(Outcome::Answer(answer.into())), ..Self::default() }
    }

    pub fn with_tools(self, tools: &[&str]) -> Self {
        Self { tools: tools.iter().map(|tool| tool.to_string()).collect(), ..self }
    }

    pub fn with_request(self, summary: &str) -> Self {
        Self { requests: vec![summary.into()], ..self }
    }
}

pub struct Replay {
    pub turn: Turn,
    /// The steps, as people see them.
    pub steps: Vec<String>,
    /// The lines of JSON that the driver wrote to the agent.
    pub sent: Vec<Value>,
}

/// Gives the driver a prompt and then the lines of a `.jsonl` file, and answers each permission request with `allow`.
pub fn stream(stream: &mut dyn Stream, recording: &str, allow: bool) -> Replay {
    let mut state = TurnState { tag: TAG.into(), has_listed_tools: true, ..TurnState::default() };
    let setup = setup();
    let prompt = Prompt { me: &setup.handle, room: "shop", batch: &Batch::default(), tag: TAG, is_first: true };
    stream.launch(&setup, &[], &prompt, &mut state).unwrap();
    stream.send_prompt(&prompt, &mut state);

    let mut turn = Turn::default();
    for line in recording.lines() {
        stream.on_line(line, &mut state);
        if let Some(permission) = state.permissions.pop() {
            stream.answer_permission(&permission.request, allow, &mut state);
            turn.requests.push(permission.pending.shown.action.summary());
        }
    }
    if state.in_turn
        && let Some(outcome) = stream.outcome_at_exit(true, "", &mut state)
    {
        state.end(outcome);
    }

    assert_eq!(state.signals.first(), Some(&Signal::Prompt(TAG.into())), "the turn does not begin with our prompt");
    assert!(state.conversation.is_some(), "the driver has not learnt the conversation's id");
    let steps = steps::shown(state.signals.clone());
    for signal in state.signals.into_iter().skip(1) {
        assert_eq!(turn.outcome, None, "{signal:?} comes after the end of the turn");
        match signal {
            Signal::Tool(tool) => turn.tools.push(tool),
            Signal::Used(tokens) => turn.tokens += tokens,
            Signal::Ended(outcome) => turn.outcome = Some(outcome),
            // The cost follows the CLI's own price list, which changes between versions.
            Signal::Cost(_) => {}
            Signal::Step(_) => {}
            other => panic!("a recorded turn gave {other:?}"),
        }
    }
    let sent = state.stdin_queue.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
    Replay { turn, steps, sent }
}

fn setup() -> Setup {
    Setup {
        sandbox: None,
        permissions: None,
        endpoint: None,
        handle: Handle::of("recorded"),
        mark: "mark".into(),
        exe: "/test/agent-room".into(),
        folder: "/test/private".into(),
        socket: "/test/private/relay".into(),
        nesting_markers: Vec::new(),
    }
}
