//! Typing in panes and reading them, as a person does.

use serde_json::Value;

use super::{Sandbox, Step, wait_for, wait_until};

pub struct Pane<'a> {
    pub sandbox: &'a Sandbox,
    pub id: String,
}

impl Sandbox {
    /// A terminal of that size, in which `command` runs. The pane stays when it ends.
    pub fn terminal(&self, [width, height]: [u16; 2], command: &str) -> Pane<'_> {
        let (width, height, script) =
            (width.to_string(), height.to_string(), format!("{command}; echo \"[ended $?]\"; exec cat"));
        let id =
            self.tmux(&["new-session", "-d", "-x", &width, "-y", &height, "-PF", "#{pane_id}", "sh", "-c", &script]);
        Pane { sandbox: self, id: id.trim().into() }
    }

    /// Starts `trio` detached, and finds its panes.
    pub fn trio(&self, args: &[&str]) -> Trio<'_> {
        self.open(&[&["trio"], args].concat())
    }

    pub fn team_file(&self, text: &str) {
        std::fs::write(self.project.join("agent-room.toml"), text).unwrap();
    }

    /// Writes the project's team file, and opens it.
    pub fn up(&self, team: &str) -> Trio<'_> {
        self.team_file(team);
        self.open(&["up", "--trust"])
    }

    /// A member, for all but its pane.
    pub fn agent(&self, handle: &'static str, cli: &'static str) -> Agent<'_> {
        Agent { cli, handle, pane: Pane { sandbox: self, id: "none".into() }, sandbox: self }
    }

    pub fn open(&self, args: &[&str]) -> Trio<'_> {
        let said = self.run(&[args, &["--no-attach"]].concat()).ok();
        let session = said.trim().rsplit(' ').next().unwrap().to_owned();
        let panes = self
            .tmux(&["list-panes", "-s", "-t", &format!("={session}:"), "-F", "#{pane_id}"])
            .lines()
            .map(Into::into)
            .collect();
        let trio = Trio { sandbox: self, session, panes };
        trio.pane(0).wait_to_show("you>");
        trio
    }

    /// Posts as the human, and gives the message's id.
    pub fn send(&self, text: &str) -> String {
        self.pipe(&["send", text], b"").ok().trim().strip_prefix("sent ").unwrap().into()
    }

    /// One participant's part of `status --json`.
    pub fn member(&self, handle: &str) -> Value {
        let status: Value = serde_json::from_str(&self.run(&["status", "--json"]).stdout).unwrap_or_default();
        status["participants"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|who| who["identifier"] == handle)
            .cloned()
            .unwrap_or_default()
    }
}

impl Pane<'_> {
    fn tmux(&self, command: &str, args: &[&str]) -> String {
        self.sandbox.tmux(&[&[command, "-t", &self.id], args].concat())
    }

    /// With the scrollback, and with the lines that the terminal folded joined again.
    pub fn text(&self) -> String {
        self.tmux("capture-pane", &["-p", "-J", "-S", "-"])
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane", &["-p"]).trim_end().into()
    }

    pub fn coloured(&self) -> String {
        self.tmux("capture-pane", &["-p", "-e"])
    }

    pub fn format(&self, format: &str) -> String {
        self.tmux("display-message", &["-p", format]).trim_end().into()
    }

    /// Whatever way it is wrapped.
    pub fn shows(&self, text: &str) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        squeezed(&self.text()).contains(&squeezed(text))
    }

    #[track_caller]
    pub fn wait_to_show(&self, text: &str) {
        wait_until(&format!("pane {} to show {text:?}", self.id), || self.shows(text));
    }

    pub fn press(&self, keys: &[&str]) {
        self.tmux("send-keys", keys);
    }

    pub fn write(&self, text: &str) {
        self.tmux("send-keys", &["-l", "--", text]);
    }

    /// Types a line, and presses Enter once it shows: Codex takes an Enter that comes at once for part of a paste.
    #[track_caller]
    pub fn enter(&self, line: &str) {
        self.paste(line);
        self.wait_to_show(line);
        self.press(&["Enter"]);
    }

    pub fn paste(&self, text: &str) {
        self.sandbox.tmux(&["set-buffer", "-b", &self.id, "--", text]);
        self.tmux("paste-buffer", &["-p", "-d", "-b", &self.id]);
    }
}

pub struct Trio<'a> {
    pub sandbox: &'a Sandbox,
    pub session: String,
    pub panes: Vec<String>,
}

impl<'a> Trio<'a> {
    pub fn pane(&self, place: usize) -> Pane<'a> {
        Pane { sandbox: self.sandbox, id: self.panes[place].clone() }
    }

    pub fn prompt(&self) -> Pane<'a> {
        self.pane(0)
    }

    /// `cli` is `claude` or `codex`.
    pub fn agent(&self, cli: &'static str) -> Agent<'a> {
        let (handle, pane) =
            if cli == "claude" { ("cc", self.pane(1)) } else { ("codex", self.pane(self.panes.len() - 1)) };
        Agent { cli, handle, pane, sandbox: self.sandbox }
    }
}

pub struct Agent<'a> {
    pub cli: &'static str,
    pub handle: &'static str,
    pub pane: Pane<'a>,
    pub sandbox: &'a Sandbox,
}

impl Agent<'_> {
    /// Mentions the agent, whose model will take `steps`. Gives the message's id.
    pub fn ask(&self, words: &str, steps: impl Into<Vec<Step>>) -> String {
        self.sandbox.model.on(self.cli, words, steps);
        self.sandbox.send(&format!("@{} {words}", self.handle))
    }

    /// Every receipt that this agent has for a message.
    pub fn receipts(&self, id: &str) -> Vec<Value> {
        let me = agent_room_protocol::ParticipantId::of(
            &"shop".parse().unwrap(),
            &agent_room_protocol::Handle::of(self.handle),
        );
        let receipts = self.sandbox.log("shop").into_iter().map(|event| event["delivery"].clone());
        receipts.filter(|receipt| receipt["messageId"] == id && receipt["participantId"] == *me).collect()
    }

    /// Waits until the newest receipt is `expected`, such as `answered` or `held draft`.
    #[track_caller]
    pub fn wait_for(&self, id: &str, expected: &str) -> Value {
        wait_for(&format!("the receipt {expected:?}"), || {
            let receipt = self.receipts(id).pop()?;
            let state = receipt["state"].as_str()?;
            let words = format!("{state} {}", receipt["reason"].as_str().unwrap_or_default());
            let is_final = !["queued", "held", "sending", "delivered"].contains(&state);
            assert!(words.trim() == expected || !is_final, "expected {expected:?}, but it ended as {receipt}");
            (words.trim() == expected).then_some(receipt)
        })
    }

    /// Waits until a message is answered, and gives the replies.
    #[track_caller]
    pub fn replies(&self, id: &str) -> Vec<String> {
        let ids = self.wait_for(id, "answered")["replyIds"].as_array().cloned().unwrap_or_default();
        let messages = self.sandbox.log("shop").into_iter().map(|event| event["message"].clone());
        messages
            .filter(|message| ids.contains(&message["id"]))
            .map(|message| message["content"].as_str().unwrap().into())
            .collect()
    }

    /// Shows that a mention works now.
    #[track_caller]
    pub fn assert_answers(&self) {
        let mark = agent_room_protocol::ids::random_hex(4);
        assert_eq!(self.replies(&self.ask(&format!("ping {mark}"), [Step::send(&mark)])), [mark]);
    }

    #[track_caller]
    pub fn wait_for_state(&self, state: &str) -> Value {
        wait_for(&format!("@{} to be {state}", self.handle), || {
            Some(self.sandbox.member(self.handle)).filter(|who| who["agent"]["state"] == state)
        })
    }

    /// Waits for an open permission request of the agent's whose summary has `words`.
    #[track_caller]
    pub fn wait_for_request(&self, words: &str) -> Value {
        wait_for(&format!("a request with {words:?}"), || {
            self.permission_requests().into_iter().find(|request| request["summary"].as_str().unwrap().contains(words))
        })
    }

    /// Those that are open, oldest first.
    pub fn permission_requests(&self) -> Vec<Value> {
        let status: Value = serde_json::from_str(&self.sandbox.run(&["status", "--json"]).stdout).unwrap_or_default();
        let id = &self.sandbox.member(self.handle)["id"];
        let mut requests = status["requests"].as_array().cloned().unwrap_or_default();
        requests.retain(|request| request["participantId"] == *id && request["kind"] == "permission");
        requests
    }

    /// All that the agent has posted.
    pub fn said(&self) -> Vec<String> {
        let messages = self.sandbox.log("shop").into_iter().map(|event| event["message"].clone());
        messages
            .filter(|message| message["senderName"] == self.handle)
            .map(|message| message["content"].as_str().unwrap().into())
            .collect()
    }

    pub fn saw(&self, text: &str) -> usize {
        self.sandbox.model.saw(self.cli, text).len()
    }
}
