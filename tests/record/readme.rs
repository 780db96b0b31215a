//! Makes the README's recording: a trio of the real Claude Code and Codex, whose model follows the script below.
//!
//! Each frame is a real screen, taken once it shows what the script waits for. The pace is set here, and not measured.

use std::{fs, num::NonZeroU16, path::Path, time::Duration};

use serde_json::json;

use crate::{
    harness::{Gate, Pane, Sandbox, Step, Trio, wait_for},
    svg::{self, Frame},
};

const COLUMNS: NonZeroU16 = NonZeroU16::new(124).unwrap();
const ROWS: NonZeroU16 = NonZeroU16::new(32).unwrap();
const LABEL: &str = "The real Claude Code and Codex. The model's replies and the pace are scripted.";
const MAX_BYTES: usize = 500_000;

const UPLOAD: &str = "module.exports = async (send) => { while (!(await send())); };\n";
const UPLOAD_WITH_LIMIT: &str = "module.exports = async (send) => {
  for (const pause of [100, 200, 400]) {
    if (await send()) return;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  throw new Error('the upload failed');
};
";
/// The project's test passes only if an upload to a dead server gives up.
const TEST: &str = "let tries = 0;\nrequire('./upload')(() => ++tries > 9).then(() => process.exit(1), () => {});\n";

struct Recorder<'a> {
    /// A terminal that is attached to the trio's session, and so shows all of its panes.
    terminal: Pane<'a>,
    frames: Vec<Frame>,
}

pub fn record() {
    let sandbox = project();
    let trio = sandbox.trio(&[]);
    let mut recorder = Recorder::attach(&trio);
    for cli in ["claude", "codex"] {
        trio.agent(cli).wait_for_state("idle");
    }
    recorder.show("@codex connected", 1000);
    ask_both(&trio, &mut recorder);
    write_review_and_land(&sandbox, &mut recorder);

    let image = svg::animate(&recorder.frames, LABEL);
    let checkout = env!("CARGO_MANIFEST_DIR");
    for path in [checkout, "/tmp/"] {
        assert!(!image.contains(path), "the recording shows {path}");
    }
    assert!(image.len() < MAX_BYTES, "the recording has {} bytes", image.len());
    fs::write(Path::new(checkout).join("docs/recording.svg"), &image).unwrap();
    println!("readme: {} frames, {} bytes", recorder.frames.len(), image.len());
}

/// The project is inside HOME, so that the CLIs show its path as `~/shop`.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.project = sandbox.home.join("shop");
    sandbox.write("shop/upload.js", UPLOAD);
    sandbox.write("shop/test.js", TEST);
    sandbox.init_repository();
    sandbox.commit();
    sandbox.with_real_clis()
}

fn ask_both(trio: &Trio, recorder: &mut Recorder) {
    let model = &trio.sandbox.model;
    let claude_may_answer = Gate::default();
    let codex_may_answer = Gate::default();
    let claude_says = "No. It retries **forever**, so a dead server hangs the upload.";
    let codex_says = "It also never pauses, which floods a server that is slow.";
    model.on("claude", "safe?", [Step::Wait(claude_may_answer.clone()), Step::say(claude_says)]);
    model.on("codex", "safe?", [Step::Wait(codex_may_answer.clone()), Step::say(codex_says)]);

    recorder.enter("@all is the retry loop in upload.js safe?");
    for cli in ["claude", "codex"] {
        model.wait_to_see(cli, "safe?");
    }
    recorder.show("@codex · working", 1500);
    claude_may_answer.open();
    recorder.show("cc> No.", 1800);
    codex_may_answer.open();
    trio.agent("codex").wait_for_state("idle");
    recorder.show("codex> It also", 3000);
}

fn write_review_and_land(sandbox: &Sandbox, recorder: &mut Recorder) {
    let claude_may_write = Gate::default();
    let codex_may_review = Gate::default();
    let read = Step::Tool("Read", json!({"file_path": "upload.js"}));
    let write = Step::write("claude", Path::new("upload.js"), UPLOAD_WITH_LIMIT);
    let account = Step::say("It now gives up after three tries, and pauses between them.");
    sandbox.model.on("claude", "step write", [Step::Wait(claude_may_write.clone()), read, write, account]);
    let verdict = Step::Room("verdict", json!({"verdict": "approve"}));
    let review = Step::say("The loop is bounded, and a failure reaches the caller.");
    sandbox.model.on("codex", "step review", [Step::Wait(codex_may_review.clone()), verdict, review]);

    recorder.enter("/flow review --land --check \"node test\" limit retries");
    sandbox.model.wait_to_see("claude", "step write");
    recorder.show("opened task 1", 2000);
    claude_may_write.open();
    sandbox.model.wait_to_see("codex", "step review");
    recorder.show("It now gives up", 2500);
    codex_may_review.open();
    recorder.show("task 1 is closed", 7000);
    assert_eq!(sandbox.git("show main:upload.js"), UPLOAD_WITH_LIMIT);
}

impl<'a> Recorder<'a> {
    fn attach(trio: &Trio<'a>) -> Self {
        // The label takes the place of tmux's status line, which has this machine's name.
        let status = format!("#[align=centre]{LABEL}");
        trio.sandbox.tmux(&["set-option", "-t", &trio.session, "status-format[0]", &status]);
        let attach = format!("unset TMUX; tmux -u attach -t {}", trio.session);
        Self { terminal: trio.sandbox.terminal([COLUMNS.get(), ROWS.get()], &attach), frames: Vec::new() }
    }

    /// Types a line with a frame for each word, and presses Enter.
    fn enter(&mut self, line: &str) {
        let mut typed = String::from("you> ");
        for word in line.split_inclusive(' ') {
            self.terminal.write(word);
            typed += word;
            self.show(typed.trim_end(), 220);
        }
        self.frames.last_mut().unwrap().shown_for = Duration::from_millis(900);
        self.terminal.press(&["Enter"]);
    }

    /// Adds the screen once it shows `words`, and is the same at two looks, so that no half-drawn frame is added.
    fn show(&mut self, words: &str, milliseconds: u64) {
        let mut previous = String::new();
        let screen = wait_for(&format!("the screen to show {words:?}"), || {
            // -N keeps the spaces at the end of a row, which can have a colour.
            let drawn = self.terminal.sandbox.tmux(&["capture-pane", "-p", "-e", "-N", "-t", &self.terminal.id]);
            let mut parser = vt100::Parser::new(ROWS, COLUMNS, 0);
            parser.process(drawn.trim_end_matches('\n').replace('\n', "\r\n").as_bytes());
            let is_ready = parser.screen().contents().contains(words) && drawn == previous;
            previous = drawn;
            is_ready.then(|| parser.screen().clone())
        });
        self.frames.push(Frame { screen, shown_for: Duration::from_millis(milliseconds) });
    }
}
