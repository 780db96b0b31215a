//! Passing keys and the rooms' news to the model, carrying out its actions, and drawing it.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    time::{Duration, Instant},
};

use agent_room_protocol::{Name, RoomKey, Time};
use anyhow::Result;
use rustix::process::{Signal, getpid, kill_process};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    task::{JoinSet, spawn_blocking},
    time::sleep,
};

use super::{
    model::{Action, Command, Event, Key, Model, Order, Query},
    rooms,
    terminal::{self, FullScreen, Keyboard, Painter},
    view,
};
use crate::{
    app::output,
    discovery::{
        following::{self, Reading, Source, StoredTasks},
        registry_changes,
    },
    signals::ShutdownSignals,
};

/// The list gives ages in minutes. Nothing else changes by itself.
const AGE_INTERVAL: Duration = Duration::from_secs(60);

enum Message {
    Key(Key, Instant),
    TerminalGone,
    Room(Box<Reading>),
    Loaded(Event),
    Outcome(Order, Result<String>),
    /// The terminal is free again, after a question about the team file. With a yes, the order is tried again.
    Asked(Order, Result<()>),
    /// The same, after showing a pane.
    BackFromPane(Order, Result<()>),
}

/// The keyboard stops before the modes are restored.
struct Terminal {
    painter: Painter,
    _keyboard: Keyboard,
    _full_screen: FullScreen,
}

struct Dashboard {
    name: Name,
    model: Model,
    /// There is none while tmux or a question has the terminal.
    terminal: Option<Terminal>,
    sources: BTreeMap<RoomKey, Source>,
    stored_tasks: BTreeMap<RoomKey, StoredTasks>,
    registry_changes: watch::Receiver<()>,
    sender: mpsc::UnboundedSender<Message>,
    /// Each holds the one load of its kind that is under way. Replacing it cancels that.
    details_load: JoinSet<()>,
    diff_load: JoinSet<()>,
}

pub async fn run(name: Name) -> Result<()> {
    terminal::ensure_present()?;
    terminal::restore_on_panic();
    let mut signals = ShutdownSignals::catch()?;
    let mut quit_signal = signal(SignalKind::quit())?;
    let (sender, mut messages) = mpsc::unbounded_channel();
    let mut dashboard = Dashboard {
        name,
        model: Model::default(),
        terminal: None,
        sources: BTreeMap::new(),
        stored_tasks: BTreeMap::new(),
        registry_changes: registry_changes::subscribe()?,
        sender,
        details_load: JoinSet::new(),
        diff_load: JoinSet::new(),
    };
    dashboard.follow(Source::current().into_iter().chain(Source::all()?));
    tokio::select! {
        outcome = dashboard.run(&mut messages) => outcome,
        () = signals.next() => Ok(()),
        _ = quit_signal.recv() => Ok(()),
    }
}

impl Dashboard {
    async fn run(&mut self, messages: &mut mpsc::UnboundedReceiver<Message>) -> Result<()> {
        let mut resizes = signal(SignalKind::window_change())?;
        self.take_terminal()?;
        loop {
            if messages.is_empty() {
                self.draw()?;
            }
            tokio::select! {
                Some(message) = messages.recv() => {
                    if self.on_message(message)?.is_break() {
                        break;
                    }
                }
                // A folder that cannot be read just now is read again at the next change.
                Ok(()) = self.registry_changes.changed() => self.follow(Source::all().unwrap_or_default()),
                _ = resizes.recv() => self.repaint(),
                () = sleep(AGE_INTERVAL) => {}
            }
        }
        self.terminal = None;
        self.finish_orders(messages).await
    }

    /// An order that has been given is not dropped because the human quits right after it.
    async fn finish_orders(&self, messages: &mut mpsc::UnboundedReceiver<Message>) -> Result<()> {
        let mut left = self.model.pending.len();
        while left > 0
            && let Some(message) = messages.recv().await
        {
            match message {
                Message::Outcome(_, outcome) => output::say(&outcome?)?,
                Message::Asked(..) | Message::BackFromPane(..) => {}
                _ => continue,
            }
            left -= 1;
        }
        Ok(())
    }

    fn follow(&mut self, sources: impl IntoIterator<Item = Source>) {
        for source in sources {
            if !self.sources.contains_key(&source.key) {
                let sender = self.sender.clone();
                let report = move |reading| drop(sender.send(Message::Room(Box::new(reading))));
                tokio::spawn(following::follow(source.clone(), self.registry_changes.clone(), report));
                self.sources.insert(source.key.clone(), source);
            }
        }
    }

    fn take_terminal(&mut self) -> Result<()> {
        let full_screen = FullScreen::enter()?;
        let keys = self.sender.clone();
        let end = self.sender.clone();
        let keyboard = Keyboard::start(
            move |key, pressed_at| drop(keys.send(Message::Key(key, pressed_at))),
            move || drop(end.send(Message::TerminalGone)),
        )?;
        self.terminal = Some(Terminal { painter: Painter::new(), _keyboard: keyboard, _full_screen: full_screen });
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(terminal) = &mut self.terminal else { return Ok(()) };
        let mut frame = Painter::blank_frame();
        let drawn = view::draw(&self.model, Time::now(), &mut frame);
        terminal.painter.paint(frame, drawn.cursor)?;
        self.model.on_drawn(drawn, Instant::now());
        Ok(())
    }

    fn repaint(&mut self) {
        if let Some(terminal) = &mut self.terminal {
            terminal.painter = Painter::new();
        }
    }

    fn on_message(&mut self, message: Message) -> Result<ControlFlow<()>> {
        let mut now = Instant::now();
        let event = match message {
            Message::TerminalGone => return Ok(ControlFlow::Break(())),
            // It was typed ahead, for the program that has the terminal now.
            Message::Key(..) if self.terminal.is_none() => return Ok(ControlFlow::Continue(())),
            Message::Key(key, pressed_at) => {
                now = pressed_at;
                Event::Key(key)
            }
            Message::Room(reading) => {
                self.stored_tasks.insert(reading.snapshot.key.clone(), reading.stored_tasks);
                Event::Room(Box::new(reading.snapshot))
            }
            Message::Loaded(event) => event,
            Message::Outcome(order, Err(error)) if rooms::is_about_trust(&error) && self.terminal.is_some() => {
                let source = self.sources[&order.room].clone();
                self.lend_terminal(move || Message::Asked(order, rooms::confirm_team_file(&source)));
                return Ok(ControlFlow::Continue(()));
            }
            Message::Outcome(order, outcome) => Event::Done(order, in_words(outcome)),
            Message::Asked(order, Ok(())) => {
                self.take_terminal()?;
                self.send(order);
                return Ok(ControlFlow::Continue(()));
            }
            Message::Asked(order, outcome) | Message::BackFromPane(order, outcome) => {
                self.take_terminal()?;
                Event::Done(order, in_words(outcome.map(|()| String::new())))
            }
        };
        for action in self.model.update(event, now) {
            match action {
                Action::LoadDetails(query) => self.load_details(query),
                Action::LoadDiff(query) => self.load_diff(query),
                Action::Send(order) => self.send(order),
                Action::Repaint => self.repaint(),
                Action::Suspend => self.suspend()?,
                Action::Quit => return Ok(ControlFlow::Break(())),
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn load_details(&mut self, query: Query) {
        let source = self.sources[&query.room].clone();
        let stored = self.stored_tasks.get(&query.room).and_then(|tasks| tasks.get(&query.task)).cloned();
        let sender = self.sender.clone();
        self.details_load = JoinSet::new();
        self.details_load.spawn(async move {
            let details = in_words(rooms::load_details(&source, query.task, stored).await);
            drop(sender.send(Message::Loaded(Event::Details(query, details))));
        });
    }

    fn load_diff(&mut self, query: Query) {
        let source = self.sources[&query.room].clone();
        let sender = self.sender.clone();
        self.diff_load = JoinSet::new();
        self.diff_load.spawn(async move {
            let diff = in_words(rooms::load_diff(&source, query.task).await);
            drop(sender.send(Message::Loaded(Event::Diff(query, diff))));
        });
    }

    fn send(&mut self, order: Order) {
        let source = self.sources[&order.room].clone();
        if let Command::ShowPane(agent) = order.command.clone() {
            return self.lend_terminal(move || Message::BackFromPane(order, rooms::show_pane(&source, &agent)));
        }
        let name = self.name.clone();
        let sender = self.sender.clone();
        tokio::spawn(async move {
            let outcome = rooms::carry_out(&source, &order, name).await;
            drop(sender.send(Message::Outcome(order, outcome)));
        });
    }

    /// The rooms are still followed meanwhile.
    fn lend_terminal(&mut self, borrower: impl FnOnce() -> Message + Send + 'static) {
        self.terminal = None;
        let sender = self.sender.clone();
        spawn_blocking(move || drop(sender.send(borrower())));
    }

    /// Raw mode turns Ctrl-Z into a key. The signal returns once the shell has continued this process.
    fn suspend(&mut self) -> Result<()> {
        self.terminal = None;
        kill_process(getpid(), Signal::TSTP)?;
        self.take_terminal()
    }
}

fn in_words<T>(outcome: Result<T>) -> Result<T, String> {
    outcome.map_err(|error| format!("{error:#}"))
}
