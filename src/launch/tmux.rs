//! Running tmux. It only draws the panes: no message goes through it, and no setting outlives our session.

use std::{
    ffi::{OsStr, OsString},
    io::{self, IsTerminal},
    process::{Command, Stdio},
};

use agent_room_protocol::text;
use anyhow::{Context, Result, ensure};

pub use crate::config::slug::slug;
use crate::{
    config::environment,
    launch::layout::{self, Cut},
};

/// On a session it holds the room's key, and so marks the session as ours.
const OWNER: &str = "@agent_room";
/// On a pane it holds the words for its border. An agent's own titles would replace a pane title.
const LABEL: &str = "@agent_room_label";
/// Marks a pane as ours. The user may have opened others in the session.
const OURS: &str = "@agent_room_pane";

pub fn ensure_installed() -> Result<()> {
    ensure!(
        which::which("tmux").is_ok(),
        "tmux is not installed; install it with your package manager, such as apt or brew"
    );
    Ok(())
}

/// Runs commands in one call, and returns what they print.
fn run(commands: &[Vec<OsString>]) -> Result<String> {
    let mut tmux = Command::new("tmux");
    tmux.arg("-u");
    for command in commands {
        tmux.args(command.iter().map(|word| unsplit(word))).arg(";");
    }
    let output = tmux.stdin(Stdio::null()).output().context("cannot run tmux")?;
    ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}

/// tmux takes a `;` at the end of an argument for the end of the command.
fn unsplit(word: &OsStr) -> OsString {
    word.to_str()
        .and_then(|word| word.strip_suffix(';'))
        .map_or_else(|| word.into(), |start| format!("{start}\\;").into())
}

fn words(words: &[&str]) -> Vec<OsString> {
    words.iter().map(Into::into).collect()
}

/// Text that a tmux format shows as it is.
fn literal(words: &str) -> String {
    text::one_line(words, 200).replace('#', "##")
}

pub struct Session {
    pub name: String,
}

impl Session {
    pub fn named(name: String) -> Result<Self> {
        let is_safe = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-+@ ".contains(c));
        ensure!(is_safe, "tmux would change the session name {name:?}; use letters, digits, - and _");
        Ok(Self { name })
    }

    /// Without the `=`, tmux would settle for any session whose name starts with ours.
    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    /// `None` if there is no such session, and an empty key if it is not one of ours.
    pub fn owner(&self) -> Option<String> {
        let target = self.target();
        run(&[words(&["has-session", "-t", &target]), words(&["show-options", "-qv", "-t", &target, OWNER])]).ok()
    }

    /// The session in which the room with that key has its prompt.
    pub fn of_room(key: &str) -> Option<Self> {
        let listed = run(&[words(&["list-sessions", "-F", &format!("#{{{OWNER}}} #{{session_name}}")])]).ok()?;
        listed.lines().find_map(|line| Self::named(line.strip_prefix(key)?.strip_prefix(' ')?.into()).ok())
    }

    /// Makes the session, or windows in it, with the first pane on the left. That takes one call, so that each program
    /// starts at its final size.
    pub fn create(&self, owner: &str, argvs: &[[OsString; 3]]) -> Result<Vec<Pane>> {
        let size = terminal_size();
        let ([width, height], target) = (size.map(|n| n.to_string()), self.target());
        let (cuts, exists) = (layout::grid(argvs.len(), size), self.owner().is_some());
        let pane = |(place, (cut, argv)): (usize, (&Cut, &[OsString; 3]))| match cut {
            _ if place == 0 && !exists => {
                open_pane(&["new-session", "-d", "-s", &self.name, "-x", &width, "-y", &height], argv)
            }
            Cut::Window => open_pane(&["new-window", "-n", "agents", "-t", &target], argv),
            Cut::Column(share) => open_pane(&["split-window", "-hf", "-l", &format!("{share}%"), "-t", &target], argv),
            Cut::Row(share) => open_pane(&["split-window", "-v", "-l", &format!("{share}%"), "-t", &target], argv),
        };
        let mut commands: Vec<Vec<OsString>> = cuts
            .iter()
            .zip(argvs)
            .enumerate()
            .map(pane)
            .flat_map(|opening| [vec![opening], dress(&target)].concat())
            .collect();
        let set = |option, value| words(&["set-option", "-q", "-t", &target, option, value]);
        commands.extend([
            set(OWNER, owner),
            set("mouse", "on"),
            set("destroy-unattached", "off"),
            // Someone who came from another session goes back to it.
            set("detach-on-destroy", if is_inside() { "off" } else { "on" }),
        ]);
        // A tmux server whose last session has just ended may still take the call, and then drop it.
        let made = run(&commands)
            .or_else(|error| if error.to_string().contains("server exited") { run(&commands) } else { Err(error) });
        let panes: Vec<Pane> = made?.lines().map(|id| Pane(id.into())).collect();
        panes.iter().take(1).for_each(Pane::select);
        Ok(panes)
    }

    /// Makes one more pane, where an agent's has room to spare or else in a new window. The focus stays where it is.
    pub fn add(&self, argv: &[OsString; 3]) -> Result<Pane> {
        let target = self.target();
        let focus = Pane(run(&[words(&["display-message", "-p", "-t", &target, "#{pane_id}"])])?);
        // The prompt is the oldest pane, and is shared only if it has its window to itself.
        let mut panes = self.listed();
        panes.sort_by_key(|(id, _)| id[1..].parse::<u64>().ok());
        let sizes: Vec<[usize; 2]> = panes.iter().skip(1).map(|(_, size)| *size).collect();
        let split = |way: &str, place: usize| open_pane(&["split-window", way, "-t", &panes[place].0], argv);
        let command = match layout::room_for_one(&sizes) {
            _ if panes.len() == 1 => split("-h", 0),
            Some((place, cut)) => split(if matches!(cut, Cut::Row(_)) { "-v" } else { "-h" }, place + 1),
            None => open_pane(&["new-window", "-n", "agents", "-t", &target], argv),
        };
        let pane = Pane(run(&[command])?);
        run(&dress(&pane.0))?;
        focus.select();
        Ok(pane)
    }

    /// The id and size of each of our panes.
    fn listed(&self) -> Vec<(String, [usize; 2])> {
        let format = format!("#{{?{OURS},#{{pane_id}} #{{pane_width}} #{{pane_height}},}}");
        let row = |line: &str| {
            let mut fields = line.split(' ');
            Some((fields.next()?.into(), [fields.next()?.parse().ok()?, fields.next()?.parse().ok()?]))
        };
        run(&[words(&["list-panes", "-s", "-t", &self.target(), "-F", &format])])
            .unwrap_or_default()
            .lines()
            .filter_map(row)
            .collect()
    }

    pub fn own_panes(&self) -> Vec<Pane> {
        self.listed().into_iter().map(|(id, _)| Pane(id)).collect()
    }

    /// Closes our panes, and leaves the user's.
    pub fn clear(&self) {
        self.own_panes().iter().for_each(Pane::kill);
    }

    pub fn kill(&self) {
        // It fails only if the session has gone by itself.
        let _ = run(&[words(&["kill-session", "-t", &self.target()])]);
    }

    /// Shows the session, if there is a terminal to show it in. Outside tmux this returns on a detach or at its end.
    pub fn show(&self) -> Result<bool> {
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Ok(false);
        }
        if is_inside() {
            return Ok(run(&[words(&["switch-client", "-t", &self.target()])]).is_ok());
        }
        Ok(Command::new("tmux").args(["-u", "attach-session", "-t", &self.target()]).status()?.success()
            || self.owner().is_none())
    }

    pub fn how_to_attach(&self) -> String {
        let verb = if is_inside() { "switch-client" } else { "attach" };
        let name = if self.name.contains(' ') { format!("'{}'", self.name) } else { self.name.clone() };
        format!("tmux {verb} -t {name}")
    }
}

fn terminal_size() -> [usize; 2] {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or([200, 50], |size| [size.ws_col, size.ws_row]).map(|n| usize::from(n.max(10)))
}

/// How many of that many panes `Session::create` puts in its first window.
pub fn in_first_window(panes: usize) -> usize {
    1 + layout::grid(panes, terminal_size()).iter().skip(1).take_while(|cut| **cut != Cut::Window).count()
}

/// A command that makes a pane and prints its id. tmux runs an argv of several words with no shell.
fn open_pane(command: &[&str], argv: &[OsString]) -> Vec<OsString> {
    [&words(command), &words(&["-P", "-F", "#{pane_id}", "--"]), argv].concat()
}

/// Marks a pane as ours, and sets its window up.
fn dress(target: &str) -> Vec<Vec<OsString>> {
    let set = |scope, option, value| words(&["set-option", scope, "-t", target, option, value]);
    vec![
        set("-p", OURS, "1"),
        set("-w", "remain-on-exit", "off"),
        set("-w", "synchronize-panes", "off"),
        set("-w", "pane-border-status", "top"),
        set("-w", "pane-border-format", &format!(" #{{?{LABEL},#{{{LABEL}}},#{{pane_title}}}} ")),
    ]
}

fn is_inside() -> bool {
    environment::variable("TMUX").is_some()
}

/// A pane's id, which stays right whatever the user renumbers, splits or swaps.
pub struct Pane(String);

impl Pane {
    /// The pane that this process runs in.
    pub fn current() -> Option<Self> {
        environment::variable("TMUX_PANE").map(Self)
    }

    /// This and `kill` fail only for a pane that has gone by itself.
    fn select(&self) {
        let _ = run(&[words(&["select-window", "-t", &self.0]), words(&["select-pane", "-t", &self.0])]);
    }

    pub fn kill(&self) {
        let _ = run(&[words(&["kill-pane", "-t", &self.0])]);
    }

    pub fn title(&self, title: &str) -> Result<()> {
        run(&[words(&["select-pane", "-t", &self.0, "-T", &literal(title)])]).map(drop)
    }

    pub fn label(&self, label: &str) -> Result<()> {
        run(&[words(&["set-option", "-p", "-t", &self.0, LABEL, &literal(label)])]).map(drop)
    }

    pub fn text(&self) -> Result<String> {
        run(&[words(&["capture-pane", "-p", "-J", "-t", &self.0])])
    }
}
