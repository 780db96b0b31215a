//! Recording a CLI's screen in each state. A recording is the bytes that draw the screen on a blank terminal.

use std::{fs, num::NonZeroU16};

use crate::{
    harness::{Agent, Gate, Sandbox, Step, wait_for, wait_until},
    sandbox::{save, wrap},
};

/// The drivers' tests replay the recordings at this size.
const ROWS: NonZeroU16 = NonZeroU16::new(24).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(80).unwrap();

/// This is all that the sandbox's editor shows. Ctrl-G hands Codex's terminal over to that editor.
const EDITOR_TEXT: &str = "An editor has the terminal.";

/// The words by which a CLI's screens are known to have been drawn.
pub struct Script {
    pub cli: &'static str,
    trust_question: &'static str,
    idle: &'static str,
    model_menu: &'static str,
    /// The key that opens a view with no input box and no question in it, and some words of that view.
    viewer_key: &'static str,
    viewer: &'static str,
}

pub const CLAUDE: Script = Script {
    cli: "claude",
    trust_question: "Trust this folder?",
    idle: "❯",
    model_menu: "Select model",
    viewer_key: "C-o",
    viewer: "transcript",
};

pub const CODEX: Script = Script {
    cli: "codex",
    trust_question: "1. ",
    idle: "Ask Codex",
    model_menu: "Select Model",
    viewer_key: "C-g",
    viewer: EDITOR_TEXT,
};

pub fn record(script: &Script) {
    record_trust_question(script);

    let mut sandbox = Sandbox::new().with_real_clis();
    sandbox.install("editor", &format!("echo '{EDITOR_TEXT}'; exec cat"));
    sandbox.set("EDITOR", "editor");
    let agent = start(&sandbox, script.cli);
    agent.wait_for_state("idle");
    capture(&agent, "idle", script.idle);

    agent.pane.write("half a thought");
    capture(&agent, "draft", "half a thought");
    agent.pane.press(&["C-u"]);

    let gate = Gate::default();
    let id = agent.ask("make a file", [Step::Wait(gate.clone()), Step::shell("touch roof.txt"), Step::say("Made.")]);
    agent.wait_for_state("working");
    capture(&agent, "working", "esc to interrupt");

    gate.open();
    agent.wait_for_state("needs_you");
    capture(&agent, "permission", "1. Yes");
    sandbox.run(&["allow"]).ok();
    agent.replies(&id);
    agent.wait_for_state("idle");
    capture(&agent, "answered", "Made.");

    agent.pane.enter("/model");
    agent.wait_for_state("needs_you");
    capture(&agent, "menu", script.model_menu);
    agent.pane.press(&["Escape"]);
    agent.wait_for_state("idle");

    agent.pane.press(&[script.viewer_key]);
    capture(&agent, "unknown", script.viewer);
}

fn record_trust_question(script: &Script) {
    let sandbox = Sandbox::new().with_real_clis();
    sandbox.trust_project(false);
    let agent = start(&sandbox, script.cli);
    agent.wait_for_state("needs_you");
    capture(&agent, "trust", script.trust_question);
}

/// Starts the CLI in a pane whose output is copied to a file. The CLI is held back until the copying has begun.
fn start<'a>(sandbox: &'a Sandbox, cli: &'static str) -> Agent<'a> {
    fs::remove_file(sandbox.bin.join(if cli == "claude" { "codex" } else { "claude" })).unwrap();
    wrap(sandbox, cli, r#"until [ -e "$HOME/go" ]; do sleep 0.05; done; exec "$real" "$@""#);
    let agent = sandbox.trio(&["--cc-arg=--permission-mode=manual"]).agent(cli);

    let pane = agent.pane.id.as_str();
    sandbox.tmux(&["break-pane", "-d", "-s", pane]);
    sandbox.tmux(&["resize-window", "-t", pane, "-x", &COLUMNS.to_string(), "-y", &ROWS.to_string()]);
    wait_until("the pane's new size", || {
        agent.pane.format("#{pane_width} #{pane_height}") == format!("{COLUMNS} {ROWS}")
    });
    sandbox.tmux(&["pipe-pane", "-t", pane, r#"cat > "$HOME/output""#]);
    sandbox.write("go", "");
    agent
}

/// Saves the screen once it shows `words`, and is the same at two looks, so that no half-drawn frame is saved.
fn capture(agent: &Agent, name: &str, words: &str) {
    let mut previous = String::new();
    let recording = wait_for(&format!("the {name} screen to show {words:?}"), || {
        let terminal = replay_output(agent.sandbox);
        let recording = format!("\x1b]0;{}\x07{}", terminal.callbacks().title, terminal.screen().state_formatted());
        if terminal.screen().contents().contains(words) && recording == previous {
            return Some(recording);
        }
        previous = recording;
        None
    });
    save(agent.sandbox, agent.cli, &format!("{name}.screen"), &recording);
}

fn replay_output(sandbox: &Sandbox) -> vt100::Parser<Window> {
    let mut terminal = vt100::Parser::new_with_callbacks(ROWS, COLUMNS, 0, Window::default());
    terminal.process(&fs::read(sandbox.home.join("output")).unwrap_or_default());
    terminal
}

#[derive(Default)]
struct Window {
    title: String,
}

impl vt100::Callbacks for Window {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title = String::from_utf8_lossy(title).into_owned();
    }
}
