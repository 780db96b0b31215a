//! The `you>` prompt: a client of the room like any other.

mod editor;
mod view;

use std::{collections::HashSet, path::PathBuf, time::Instant};

use crate::app::render::{
    Style, search_hit,
    style::{DIM, YELLOW},
    wrap::INDENT,
};
use agent_room_archives::{
    DataDir,
    search::{NewestHits, Pattern, Query},
};
use agent_room_protocol::{
    Body, Event, Name, Participant, RequestId, Role, Time,
    api::{Archived, Envelope, NewMessage, Registration, RoomStatus},
    client::{Client, Update},
    needs::{Need, NeedKind},
    text,
};
use anyhow::Result;
use editor::{Editor, Input};
use serde::{Deserialize, Serialize};
pub use view::View;

use crate::{
    app::{
        actions::{self, Actor, CommandOutput},
        output,
        slash::{self, Line},
        status, web_link,
    },
    cli::ServerArgs,
    config::{environment, paths, trust::Consent},
    discovery::{
        locate::{Address, Opened},
        registry,
    },
    launch::enrol,
    signals::ShutdownSignals,
};

const OPENING_MESSAGES: usize = 5;
const HISTORY_MESSAGES: usize = 50;
const SEARCH_HITS: usize = 30;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub address: Address,
    pub name: Name,
    data_dir: PathBuf,
    /// The event after which to show everything, where that is earlier than now.
    after: Option<u64>,
    /// What to say first.
    notes: Vec<String>,
    bell: bool,
    /// Whether the room was opened for this prompt, and so closes when the prompt loses its terminal.
    owns_room: bool,
}

impl Job {
    pub fn new(
        hosting: &ServerArgs,
        Opened { entry, is_new }: &Opened,
        after: Option<u64>,
        notes: Vec<String>,
    ) -> Self {
        let bell = !hosting.no_bell && environment::variable("AGENT_ROOM_NO_BELL").is_none();
        Self {
            address: Address::of(entry),
            name: hosting.speaker.name(),
            data_dir: entry.server.data_dir.clone(),
            after,
            notes,
            bell,
            owns_room: *is_new,
        }
    }
}

struct Console {
    address: Address,
    client: Client,
    dir: DataDir,
    me: Participant,
    sender: Registration,
    editor: Editor,
    view: View,
    /// The keys of what was typed here, which is on the screen already.
    on_screen: HashSet<String>,
    /// Whether the last input was a Ctrl-C on an empty line.
    warned: bool,
    /// Whether it was an exit, which has to be repeated to be carried out.
    was_asked: bool,
    owns_room: bool,
}

enum Ending {
    Close,
    Leave,
    Closed(Archived),
}

pub async fn run(job: Job) -> Result<()> {
    let mut endings = ShutdownSignals::catch()?;
    let client = job.address.reviving_client()?;
    let sender = Registration::new(job.name.clone(), Role::Human);
    let me = client.register(&sender).await?;
    let status = client.status().await?;
    let seq = job.after.unwrap_or(status.seq);
    let mut follower = client.follow(seq).as_prompt();
    let editor = Editor::open(paths::folder("history")?.join(registry::key(&job.data_dir, client.room())))?;
    let mut console = Console {
        address: job.address,
        client,
        dir: DataDir(job.data_dir),
        me,
        sender,
        editor,
        view: View::new(&status),
        on_screen: HashSet::new(),
        warned: false,
        was_asked: false,
        owns_room: job.owns_room,
    };
    console.recap(OPENING_MESSAGES, seq).await?;
    console.greet(&status, &job.notes);

    let lost_terminal = async |client: &Client| {
        if job.owns_room && tasks_under_way(client).await == 0 { Ending::Close } else { Ending::Leave }
    };
    let ending = loop {
        if console.view.take_bell() && job.bell {
            console.editor.ring();
        }
        tokio::select! {
            update = follower.next() => match update? {
                Update::Event(event, _) => console.show(&event),
                Update::Lost => console.say("lost the room's server; reconnecting", YELLOW),
                Update::Back => console.say("the room's server is back", DIM),
                Update::Closed(archived) => break Ending::Closed(archived),
            },
            input = console.editor.inputs.recv() => match input.unwrap_or(Input::Gone) {
                Input::Gone => break lost_terminal(&console.client).await,
                input => if console.take(input).await {
                    break Ending::Close;
                },
            },
            () = sleep_until(console.view.next_due()) => {
                console.view.due(Style::of_stdout(), Instant::now()).into_iter().for_each(|line| console.editor.print(line));
            }
            () = endings.next() => break lost_terminal(&console.client).await,
        }
    };
    let Console { client, me, editor, .. } = console;
    drop(editor);
    let archived = match ending {
        Ending::Closed(archived) => archived,
        Ending::Leave => return Ok(client.leave(&me.id).await?),
        Ending::Close => {
            // Leaving is a courtesy to the log. Closing is what must not fail.
            let _ = client.leave(&me.id).await;
            client.close().await?
        }
    };
    // The terminal may be what has gone.
    let _ = output::archived(&archived);
    Ok(())
}

/// Those that closing the room would stop.
async fn tasks_under_way(client: &Client) -> usize {
    let Ok(RoomStatus { tasks, requests, .. }) = client.status().await else { return 0 };
    let is_asking = |number| requests.iter().any(|request| request.run.is_some_and(|run| run.task == number));
    tasks.iter().filter(|task| task.state.is_moving() || is_asking(task.number)).count()
}

pub async fn sleep_until(moment: Option<Instant>) {
    match moment {
        Some(moment) => tokio::time::sleep_until(moment.into()).await,
        None => std::future::pending().await,
    }
}

impl Console {
    fn say(&self, words: &str, codes: &str) {
        self.editor.print(view::notice(words, codes, Style::of_stdout()));
    }

    async fn recap(&self, messages: usize, last: u64) -> Result<()> {
        let events = actions::recent_events(&self.client, messages, last).await?;
        self.view.recap(&events, Style::of_stdout()).into_iter().for_each(|line| self.editor.print(line));
        Ok(())
    }

    fn greet(&mut self, status: &RoomStatus, notes: &[String]) {
        self.say(&format!("you are @{} in {}; /help has the commands", self.me.identifier, status.room), DIM);
        notes.iter().for_each(|note| self.say(note, DIM));
        status.warnings.iter().for_each(|warning| self.say(warning, YELLOW));
        for need in &status.needs {
            if let Some(text) = self.describe_need(need, status) {
                self.say(&text, YELLOW);
            }
        }
        self.editor.set_handles(self.view.handles());
        self.editor.ask(String::new());
    }

    /// A need that was there before the prompt opened.
    fn describe_need(&mut self, need: &Need, status: &RoomStatus) -> Option<String> {
        match &need.kind {
            NeedKind::Permission { request, .. } | NeedKind::Dialog { request, .. } => {
                // The view remembers that the request has been shown, which `/allow` requires.
                let request = status.requests.iter().find(|open| open.id == *request)?;
                self.view.request(request, Instant::now())
            }
            NeedKind::Held { count, reason } => {
                let count = text::count(*count, "mention");
                Some(format!("@{} has {count} held: {}", need.agent, reason.explain(&need.agent)))
            }
            NeedKind::Question { .. } | NeedKind::Verdict | NeedKind::Stalled { .. } => {
                Some(format!("task {} needs you: {}\n/{}", need.task?, need.description, status::task_command(need)?))
            }
        }
    }

    fn show(&mut self, event: &Event) {
        let is_known = match &event.body {
            Body::Message(message) => message.client_key.as_ref().is_some_and(|key| self.on_screen.remove(key)),
            Body::Joined(who) | Body::Left(who) => who.id == self.me.id,
            _ => false,
        };
        if !is_known && let Some(text) = self.view.show(event, Style::of_stdout(), Instant::now()) {
            self.editor.print(text);
        }
        if matches!(event.body, Body::Joined(_) | Body::Left(_)) {
            self.editor.set_handles(self.view.handles());
        }
    }

    /// Acts on one input and asks for the next. Returns whether the human wants the room closed instead.
    async fn take(&mut self, input: Input) -> bool {
        let was_warned = std::mem::replace(&mut self.warned, matches!(input, Input::Cancel));
        let (was_asked, mut draft) = (std::mem::take(&mut self.was_asked), String::new());
        let is_exit = match &input {
            Input::Cancel => was_warned,
            Input::Exit | Input::Gone => true,
            Input::Line(line, _) => slash::parse(line) == Ok(Line::Exit),
        };
        match input {
            _ if is_exit && was_asked => return true,
            _ if is_exit => {
                let Some(doubt) = self.doubt_about_closing(matches!(input, Input::Exit)).await else { return true };
                self.was_asked = true;
                self.say(&format!("{doubt} To let it go on, detach or close this terminal."), YELLOW);
            }
            Input::Cancel | Input::Exit | Input::Gone => {
                self.say("press Ctrl-C again to close the room, or /interrupt to stop an agent", DIM)
            }
            Input::Line(line, began) => {
                let outcome = match slash::parse(&line) {
                    Ok(parsed) => self.carry_out(parsed, &line, began).await.map_err(|error| format!("{error:#}")),
                    Err(hint) => Err(hint),
                };
                if let Err(why) = outcome {
                    self.say(&why, YELLOW);
                    // An answer is typed afresh, so that a second Enter cannot approve something unread.
                    let is_refused_command = slash::parse(&line).is_ok_and(|parsed| !parsed.is_request());
                    draft = if is_refused_command { draft } else { line };
                }
            }
        }
        self.editor.ask(draft);
        false
    }

    /// Why an exit has to be repeated, if it does.
    async fn doubt_about_closing(&self, is_ctrl_d: bool) -> Option<String> {
        match tasks_under_way(&self.client).await {
            0 => (is_ctrl_d && !self.owns_room)
                .then(|| "this room was open before you joined. Ctrl-D again closes it for everyone.".into()),
            count => Some(format!(
                "work is under way on {}. To stop that and close the room, /exit again.",
                text::count(count, "task")
            )),
        }
    }

    async fn carry_out(&mut self, line: Line<'_>, typed: &str, began: Instant) -> Result<()> {
        let (client, style, name) = (&self.client, Style::of_stdout(), self.sender.name.clone());
        // A request that came while the answer was being typed is not the one that it is meant for.
        let was_shown = |id: &RequestId| self.view.was_shown_by(id, began);
        match line {
            Line::Blank | Line::Exit => {}
            Line::Message => self.post(typed).await?,
            Line::Who => {
                let status = client.status().await?;
                status::participant_lines(&status, Time::now())
                    .iter()
                    .for_each(|row| self.editor.print(view::row(row, style)));
                status::need_lines(&status).iter().for_each(|line| self.say(line, DIM));
            }
            Line::History => {
                self.say(&format!("the last {HISTORY_MESSAGES} messages, or all that there are:"), DIM);
                self.recap(HISTORY_MESSAGES, client.status().await?.seq).await?;
            }
            Line::Search(words) => self.search(words).await?,
            Line::Help => self.editor.print(view::help(style)),
            Line::Add(recruit) => {
                let consent = if recruit.trust { Consent::Given } else { Consent::RequireFlag };
                self.say(&enrol::add(*recruit, &self.address, consent).await?, DIM);
            }
            Line::Web(invite) if invite.revoke => self.say(&web_link::revoke().await?, DIM),
            Line::Web(invite) => self.editor.print(web_link::invite(&self.address, name, &invite, style).await?),
            line => {
                let actor = Actor { address: &self.address, client, name, consent: Consent::RequireFlag };
                let CommandOutput { text, warnings, .. } = actor.execute(line, was_shown).await?;
                warnings.iter().for_each(|warning| self.say(warning, YELLOW));
                match text.lines().collect::<Vec<_>>()[..] {
                    [only] => self.say(only, DIM),
                    ref lines => {
                        lines.iter().for_each(|line| self.editor.print(format!("{INDENT}{}", text::plain(line))))
                    }
                }
            }
        }
        Ok(())
    }

    async fn search(&self, words: &str) -> Result<()> {
        let (query, dir) =
            (Query { pattern: Pattern::new(words, false)?, room: None, from: None, since: None }, self.dir.clone());
        let NewestHits { hits, total, warnings } =
            tokio::task::spawn_blocking(move || query.newest(&dir, SEARCH_HITS)).await??;
        warnings.iter().for_each(|warning| self.say(warning, YELLOW));
        hits.iter().for_each(|hit| self.editor.print(search_hit::hit(hit, Style::of_stdout())));
        let rest = if total > hits.len() { "; these are the newest, and `agent-room search` gives all" } else { "" };
        self.say(&format!("found in {}{rest}", text::count(total, "message")), DIM);
        Ok(())
    }

    async fn post(&mut self, typed: &str) -> Result<()> {
        let envelope = Envelope::from_sender(self.client.room(), &self.sender);
        let key = envelope.client_key.as_deref().map(String::from);
        let posted = self.client.post(&NewMessage { envelope, content: typed.trim_end().into() }).await;
        let posted = posted.map_err(|error| anyhow::anyhow!("not sent, and your draft is kept: {error}"))?;
        self.on_screen.extend(key);
        posted.warnings.iter().for_each(|warning| self.say(warning, YELLOW));
        Ok(())
    }
}
