//! What the prompt does with a room's events and with the lines that the human types.

use std::{collections::HashSet, mem, path::PathBuf, time::Instant};

use agent_room_archives::{
    DataDir,
    search::{NewestHits, Pattern, Query},
};
use agent_room_protocol::{
    Body, Event, Participant, RequestId, Role, Time,
    api::{Envelope, NewMessage, Registration, RoomStatus},
    client::Client,
    needs::{Need, NeedKind},
    text,
};
use anyhow::{Result, anyhow, ensure};

use super::{
    addressees::Addressees,
    alerts::Alerts,
    editor::Editor,
    job::PromptJob,
    view::{self, View},
};
use crate::{
    app::{
        actor::Actor,
        files::Files,
        history,
        render::{
            Style, search_hit,
            style::{DIM, YELLOW},
            wrap::INDENT,
        },
        slash::{Line, NextWords, RoomCommand, TerminalCommand},
        status, terminal_notification, trust, web_link,
    },
    config::{paths, trust::Consent},
    launch::tmux::Pane,
};

const OPENING_MESSAGES: usize = 5;
const HISTORY_MESSAGES: usize = 50;
const SEARCH_HITS: usize = 30;

pub struct Prompt {
    pub job: PromptJob,
    pub client: Client,
    pub me: Participant,
    pub editor: Editor,
    pub view: View,
    pub alerts: Alerts,
    addressees: Addressees,
    /// These go with the next message.
    files: Files,
    /// The keys of the messages that were typed here, and so are on the screen already.
    typed_here: HashSet<String>,
}

impl Prompt {
    /// Joins the room and shows how things stand. Also returns the `seq` after which the room's events are news.
    pub async fn open(job: PromptJob, next_words: NextWords) -> Result<(Self, u64)> {
        let client = job.address.reviving_client()?;
        let me = client.register(&Registration::new(job.name.clone(), Role::Human)).await?;
        let status = client.status().await?;
        let seq = job.show_after.unwrap_or(status.seq);
        if let Some(pane) = Pane::current() {
            // If this fails, the recent messages are only wrapped for another width.
            let _ = pane.apply_size_to_stdout();
        }
        let editor = Editor::open(paths::folder("history")?.join(&*job.address.key()), next_words)?;
        let mut prompt = Self {
            job,
            client,
            me,
            editor,
            view: View::new(&status),
            alerts: Alerts::default(),
            addressees: Addressees::default(),
            files: Files::default(),
            typed_here: HashSet::new(),
        };
        prompt.show_recent(OPENING_MESSAGES, seq).await?;
        prompt.greet(&status);
        Ok((prompt, seq))
    }

    pub fn say(&self, text: &str) {
        self.editor.print(view::notice(text, DIM, Style::of_stdout()));
    }

    pub fn warn(&self, text: &str) {
        self.editor.print(view::notice(text, YELLOW, Style::of_stdout()));
    }

    fn warn_all(&self, warnings: &[String]) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    pub fn print_all(&self, lines: impl IntoIterator<Item = String>) {
        for line in lines {
            self.editor.print(line);
        }
    }

    pub fn ring_if_due(&mut self) {
        let alerts = self.view.take_alerts();
        if alerts.is_empty() || !self.job.has_bell {
            return;
        }
        self.editor.ring();
        for words in alerts {
            self.alerts.add(words);
        }
    }

    pub fn notify(&self, words: String) {
        let room = self.client.room().clone();
        tokio::task::spawn_blocking(move || terminal_notification::show(&room, &words));
    }

    async fn show_recent(&self, message_count: usize, last_seq: u64) -> Result<()> {
        let events = history::recent_events(&self.client, message_count, last_seq).await?;
        self.print_all(self.view.recap(&events, Style::of_stdout()));
        Ok(())
    }

    fn greet(&mut self, status: &RoomStatus) {
        self.say(&format!("you are @{} in {}; /help has the commands", self.me.identifier, status.room));
        for note in &self.job.notes {
            self.say(note);
        }
        // These are not wrapped, because a shell would run a command that was copied up to its first line break.
        self.print_all(self.job.commands_to_copy.iter().map(|command| format!("{INDENT}{command}")));
        self.warn_all(&status.warnings);
        // The view remembers that a request has been shown, which `/allow` requires.
        for request in &status.requests {
            if let Some(text) = self.view.request(request, Style::of_stdout(), Instant::now()) {
                self.editor.print(text);
            }
        }
        for description in status.needs.iter().filter_map(Self::describe_need) {
            self.warn(&description);
        }
        self.editor.set_handles(self.view.handles());
        self.editor.ask(String::new());
    }

    /// For a need that was there before the prompt opened.
    fn describe_need(need: &Need) -> Option<String> {
        match &need.kind {
            NeedKind::Permission { .. } | NeedKind::Dialog { .. } => None,
            NeedKind::Held { count, reason } => {
                let count = text::count(*count, "mention");
                Some(format!("@{} has {count} held: {}", need.agent, reason.explain(&need.agent)))
            }
            NeedKind::Absent { .. } => Some(need.description.clone()),
            NeedKind::Question { .. } | NeedKind::Verdict | NeedKind::Stalled { .. } | NeedKind::Landing { .. } => {
                Some(format!("task {} needs you: {}\n/{}", need.task?, need.description, status::task_command(need)?))
            }
        }
    }

    pub fn show(&mut self, event: &Event) {
        let is_on_screen = match &event.body {
            Body::Message(message) => message.client_key.as_ref().is_some_and(|key| self.typed_here.contains(key)),
            Body::Joined(participant) | Body::Left(participant) => participant.id == self.me.id,
            _ => false,
        };
        if !is_on_screen && let Some(text) = self.view.show(event, Style::of_stdout(), Instant::now()) {
            self.editor.print(text);
        }
        if matches!(event.body, Body::Joined(_) | Body::Left(_)) {
            self.editor.set_handles(self.view.handles());
        }
    }

    /// `line` is what `typed` means, and `began_at` is when the human began to type it.
    pub async fn execute(&mut self, line: Line, typed: &str, began_at: Instant) -> Result<()> {
        match line {
            Line::Blank => Ok(()),
            Line::Message => self.post(typed).await,
            Line::Room { command, trust } => self.run_room_command(command, consent(trust), began_at).await,
            Line::Terminal(command) => self.run_terminal_command(command).await,
        }
    }

    async fn post(&mut self, typed: &str) -> Result<()> {
        let envelope =
            Envelope::from_sender(self.client.room(), &Registration::new(self.job.name.clone(), Role::Human));
        let key = envelope.client_key.as_deref().map(String::from);
        let content = self.addressees.address(typed.trim_end(), &self.view.handles());
        let posted = self.files.post(&self.client, NewMessage { envelope, content }).await;
        let posted = posted.map_err(|error| anyhow!("not sent, and your draft is kept: {error}"))?;
        self.typed_here.extend(key);
        self.files = Files::default();
        self.update_label();
        self.warn_all(&posted.warnings);
        Ok(())
    }

    async fn run_room_command(&self, command: RoomCommand, consent: Consent, began_at: Instant) -> Result<()> {
        let view = &self.view;
        let actor = Actor {
            room: &self.client,
            name: self.job.name.clone(),
            is_in_project: self.job.address.is_of_this_project()?,
            local_room: self.job.address.local_key(),
            // A request that came while the answer was being typed is not the one that the answer is meant for.
            has_seen: Some(&|id: &RequestId| view.was_shown_by(id, began_at)),
        };
        let output =
            trust::with_consent(consent, command.flow(), async || actor.execute(command.clone()).await).await?;
        self.warn_all(&output.warnings);
        match output.text.lines().collect::<Vec<_>>()[..] {
            [only_line] => self.say(only_line),
            ref lines => self.print_all(lines.iter().map(|line| format!("{INDENT}{}", text::plain(line)))),
        }
        Ok(())
    }

    async fn run_terminal_command(&mut self, command: TerminalCommand) -> Result<()> {
        let style = Style::of_stdout();
        match command {
            // The event loop takes this one.
            TerminalCommand::Exit => {}
            TerminalCommand::Who => {
                let status = self.client.status().await?;
                self.print_all(status::participant_table(&status, Time::now(), style));
                for line in [status::trouble_lines(&status), status::need_lines(&status)].concat() {
                    self.say(&line);
                }
            }
            TerminalCommand::To(names) => {
                self.addressees = Addressees::named(&names, &self.client.status().await?)?;
                self.say(&self.addressees.describe());
                self.update_label();
            }
            TerminalCommand::Attach { paths, message } => self.attach(&paths, message).await?,
            TerminalCommand::History => {
                self.say(&format!("the last {HISTORY_MESSAGES} messages, or all that there are:"));
                self.show_recent(HISTORY_MESSAGES, self.client.status().await?.seq).await?;
            }
            TerminalCommand::Search(words) => self.search(&words).await?,
            TerminalCommand::Help => self.editor.print(view::help(style)),
            TerminalCommand::Add { agent, trust } => self.say(&agent.run(&self.job.address, consent(trust)).await?),
            TerminalCommand::Web(request) => {
                self.editor.print(web_link::invite(&self.job.address, self.job.name.clone(), &request, style).await?);
            }
            TerminalCommand::SignOutBrowsers => self.say(&web_link::sign_out_browsers().await?),
        }
        Ok(())
    }

    async fn attach(&mut self, paths: &[PathBuf], message: Option<String>) -> Result<()> {
        if paths.is_empty() {
            let names = mem::take(&mut self.files).names();
            ensure!(!names.is_empty(), "use it as: /attach PATH");
            self.say(&format!("no longer attached: {}", names.join(", ")));
        } else if let Some(message) = message {
            let before = self.files.clone();
            self.files.add(paths)?;
            if let Err(error) = self.post(&message).await {
                // The line comes back as the draft, and would attach its files a second time.
                self.files = before;
                return Err(error);
            }
        } else {
            self.files.add(paths)?;
            self.say(&format!("attached to your next message: {}", self.files.names().join(", ")));
        }
        self.update_label();
        Ok(())
    }

    fn update_label(&mut self) {
        let files = match self.files.names().len() {
            0 => String::new(),
            count => format!(" [{}]", text::count(count, "file")),
        };
        self.editor.label = format!("you{}{files}> ", self.addressees.label());
    }

    async fn search(&self, words: &str) -> Result<()> {
        let query = Query { pattern: Pattern::any_order(words)?, room: None, from: None, since: None };
        let dir = DataDir(self.job.data_dir.clone());
        let NewestHits { hits, total, warnings } =
            tokio::task::spawn_blocking(move || query.newest(&dir, SEARCH_HITS)).await??;
        self.warn_all(&warnings);
        self.print_all(hits.iter().map(|hit| search_hit::hit(hit, Style::of_stdout())));
        let rest = if total > hits.len() { "; these are the newest, and `agent-room search` gives all" } else { "" };
        self.say(&format!("found in {}{rest}", text::count(total, "message")));
        Ok(())
    }
}

/// The line editor has the keyboard, so the prompt cannot ask a question of its own.
fn consent(has_trust_flag: bool) -> Consent {
    if has_trust_flag { Consent::Given } else { Consent::RequireFlag }
}
