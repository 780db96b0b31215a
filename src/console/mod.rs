//! The `you>` prompt: a client of the room like any other.

mod editor;
pub mod found;
mod markdown;
mod slash;
mod style;
mod view;
mod wrap;

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
    time::Instant,
};

use agent_room_archives::{
    DataDir,
    search::{Pattern, Query},
};
use agent_room_protocol::{
    Body, Event, Name, Participant, Role, Time,
    api::{Archived, Envelope, NewMessage, Registration, RoomStatus, Target},
    client::{Client, Update},
    text,
};
use anyhow::Result;
use editor::{Editor, Input};
pub use markdown::signed;
use serde::{Deserialize, Serialize};
use slash::Line;
use style::{DIM, YELLOW};
pub use style::{Style, table};
pub use view::{View, asks};

use crate::{
    actions::{self, Answer},
    cli::Hosting,
    hiring, home,
    locate::{Address, Opened},
    output, registry, settings,
    signals::Endings,
    team::trust::Consent,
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
    pub fn new(hosting: &Hosting, Opened { entry, is_new }: &Opened, after: Option<u64>, notes: Vec<String>) -> Self {
        let bell = !hosting.no_bell && settings::variable("AGENT_ROOM_NO_BELL").is_none();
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
    /// The keys of what was typed here, and the ids of the opening messages: both are on the screen already.
    on_screen: HashSet<String>,
    /// Whether the last input was a Ctrl-C on an empty line.
    warned: bool,
}

enum Ending {
    Close,
    Leave,
    Closed(Archived),
}

pub async fn run(job: Job) -> Result<()> {
    let mut endings = Endings::catch()?;
    let client = job.address.reviving_client()?;
    let sender = Registration::new(job.name.clone(), Role::Human);
    let me = client.register(&sender).await?;
    let status = client.status().await?;
    let mut follower = client.follow(job.after.unwrap_or(status.seq)).as_prompt();
    let editor = Editor::open(home::folder("history")?.join(registry::key(&job.data_dir, client.room())))?;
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
    };
    console.greet(&status, &job.notes).await?;

    let lost_terminal = || if job.owns_room { Ending::Close } else { Ending::Leave };
    let ending = loop {
        if std::mem::take(&mut console.view.bell) && job.bell {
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
                Input::Gone => break lost_terminal(),
                input => if console.take(input).await {
                    break Ending::Close;
                },
            },
            () = sleep_until(console.view.next_due()) => {
                console.view.due(Style::of_stdout(), Instant::now()).into_iter().for_each(|line| console.editor.print(line));
            }
            () = endings.next() => break lost_terminal(),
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

    async fn greet(&mut self, status: &RoomStatus, notes: &[String]) -> Result<()> {
        for message in actions::last_messages(&self.client, OPENING_MESSAGES).await? {
            self.editor.print(self.view.message(&message, Style::of_stdout()));
            self.on_screen.insert(message.id);
        }
        self.say(&format!("you are @{} in {}; /help has the commands", self.me.identifier, status.room), DIM);
        notes.iter().for_each(|note| self.say(note, DIM));
        status.warnings.iter().for_each(|warning| self.say(warning, YELLOW));
        for member in &status.participants {
            if let Some(reason) = member.held.filter(|reason| reason.needs_release()) {
                let count = text::count(member.waiting, "mention");
                self.say(
                    &format!(
                        "@{} has {count} held: {}",
                        member.participant.identifier,
                        reason.explain(&member.participant.identifier)
                    ),
                    YELLOW,
                );
            }
            let asks = member.request.as_ref().and_then(|request| self.view.request(request, Instant::now()));
            asks.inspect(|asks| self.say(asks, YELLOW));
        }
        self.editor.set_handles(self.view.handles());
        self.editor.ask(String::new());
        Ok(())
    }

    fn show(&mut self, event: &Event) {
        let is_known = match &event.body {
            Body::Message(message) => {
                message.client_key.iter().chain([&message.id]).any(|key| self.on_screen.remove(key))
            }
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
        let mut draft = String::new();
        match input {
            Input::Cancel if !was_warned => {
                self.say("press Ctrl-C again to close the room, or /interrupt to stop an agent", DIM)
            }
            Input::Cancel | Input::Exit | Input::Gone => return true,
            Input::Line(line, began) => {
                let outcome = match slash::parse(&line) {
                    Ok(Line::Exit) => return true,
                    Ok(parsed) => self.carry_out(parsed, &line, began).await.map_err(|error| format!("{error:#}")),
                    Err(hint) => Err(hint),
                };
                if let Err(why) = outcome {
                    self.say(&why, YELLOW);
                    // An answer is typed afresh, so that a second Enter cannot approve something unread.
                    let is_refused_command = slash::parse(&line).is_ok_and(|parsed| parsed != Line::Message);
                    draft = if is_refused_command { draft } else { line };
                }
            }
        }
        self.editor.ask(draft);
        false
    }

    async fn carry_out(&mut self, line: Line<'_>, typed: &str, began: Instant) -> Result<()> {
        let (client, style, name) = (&self.client, Style::of_stdout(), self.sender.name.clone());
        // A request that came while the answer was being typed is not the one that it is meant for.
        let was_shown = |id: &str| self.view.asked.get(id).is_some_and(|shown| *shown <= began);
        match line {
            Line::Blank | Line::Exit => {}
            Line::Message => self.post(typed).await?,
            Line::Who => {
                for row in actions::roster(&client.status().await?, Time::now()) {
                    self.editor.print(view::row(&row, style));
                }
            }
            Line::History => {
                let messages = actions::last_messages(client, HISTORY_MESSAGES).await?;
                self.say(&format!("the last {}:", text::count(messages.len(), "message")), DIM);
                messages.iter().for_each(|message| self.editor.print(self.view.message(message, style)));
            }
            Line::Search(words) => self.search(words).await?,
            Line::Archive => self.say(&output::archive_line(&client.archive().await?), DIM),
            Line::Help => self.editor.print(slash::help(style)),
            // The room's own events say what came of these three.
            Line::Allow(agent) => drop(
                Answer { allow: true, agent: agent.map(Into::into), reason: None, name }
                    .give(client, was_shown)
                    .await?,
            ),
            Line::Deny(words) => drop(Answer::denial(words, name).give(client, was_shown).await?),
            Line::Mode(agent, mode) => drop(actions::set_mode(client, agent, mode).await?),
            Line::Add(recruit) => {
                let consent = if recruit.trust { Consent::Given } else { Consent::Tell };
                self.say(&hiring::add(*recruit, &self.address, consent).await?, DIM);
            }
            Line::Steer(action, agent) => {
                self.say(&client.steer(action, &Target { agent: agent.map(Into::into) }).await?.summary, DIM)
            }
        }
        Ok(())
    }

    async fn search(&self, words: &str) -> Result<()> {
        let (query, dir) =
            (Query { pattern: Pattern::new(words, false)?, room: None, from: None, since: None }, self.dir.clone());
        let search = move || {
            let (mut newest, mut total) = (BTreeMap::new(), 0);
            let warnings = query.run(&dir, &mut |hit| {
                total += 1;
                newest.insert((hit.time, total), hit);
                if newest.len() > SEARCH_HITS {
                    newest.pop_first();
                }
                Ok(())
            });
            warnings.map(|warnings| (newest, total, warnings))
        };
        let (newest, total, warnings) = tokio::task::spawn_blocking(search).await??;
        warnings.iter().for_each(|warning| self.say(warning, YELLOW));
        newest.values().for_each(|hit| self.editor.print(found::hit(hit, Style::of_stdout())));
        let rest = if total > newest.len() { "; these are the newest, and `agent-room search` gives all" } else { "" };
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
