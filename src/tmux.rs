//! Running tmux. It only draws the panes: no message goes through it, and no setting outlives our session.

use std::{
    ffi::{OsStr, OsString},
    io::{self, IsTerminal},
    process::{Command, Stdio},
};

use agent_room_protocol::{ids, text};
use anyhow::{Context, Result, ensure};

use crate::settings;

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

/// `name` as part of a session's name. One that had to be changed gets a digest, so that no two end up the same.
pub fn slug(name: &str) -> String {
    match text::replace_runs(name, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'), '_') {
        slug if slug == name => slug,
        slug => format!("{slug}-{}", ids::digest(name, 6)),
    }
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

    /// Makes the session, or a window in it, with the first pane on the left and the others one above another on the right. That takes
    /// one call, so that each program starts at its final size. tmux runs an argv of several words with no shell.
    pub fn create(&self, owner: &str, argvs: &[[OsString; 3]]) -> Result<Vec<Pane>> {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        let [width, height] = size.map_or([200, 50], |size| [size.ws_col, size.ws_row]).map(|n| n.max(10).to_string());
        let (target, border) = (self.target(), format!(" #{{?{LABEL},#{{{LABEL}}},#{{pane_title}}}} "));
        let set = |scope, option, value| words(&["set-option", scope, "-t", &target, option, value]);
        let exists = self.owner().is_some();
        let pane = |(place, argv): (usize, &[OsString; 3])| {
            let command = match place {
                0 if exists => words(&["new-window", "-t", &target]),
                0 => words(&["new-session", "-d", "-s", &self.name, "-x", &width, "-y", &height]),
                1 => words(&["split-window", "-h", "-t", &target]),
                _ => words(&["split-window", "-v", "-t", &target]),
            };
            [[&command, &words(&["-P", "-F", "#{pane_id}", "--"]), &argv[..]].concat(), set("-p", OURS, "1")]
        };
        let mut commands: Vec<Vec<OsString>> = argvs.iter().enumerate().flat_map(pane).collect();
        commands.extend([
            words(&["select-pane", "-t", &format!("{target}.{{left}}")]),
            set("-q", OWNER, owner),
            set("-q", "mouse", "on"),
            set("-q", "destroy-unattached", "off"),
            // Someone who came from another session goes back to it.
            set("-q", "detach-on-destroy", if is_inside() { "off" } else { "on" }),
            set("-w", "remain-on-exit", "off"),
            set("-w", "synchronize-panes", "off"),
            set("-w", "pane-border-status", "top"),
            set("-w", "pane-border-format", &border),
        ]);
        // A tmux server whose last session has just ended may still take the call, and then drop it.
        let made = run(&commands)
            .or_else(|error| if error.to_string().contains("server exited") { run(&commands) } else { Err(error) });
        Ok(made?.lines().map(|id| Pane(id.into())).collect())
    }

    pub fn own_panes(&self) -> Vec<String> {
        let listed =
            run(&[words(&["list-panes", "-s", "-t", &self.target(), "-F", &format!("#{{?{OURS},#{{pane_id}},}}")])]);
        listed.unwrap_or_default().split_whitespace().map(Into::into).collect()
    }

    /// Closes our panes, and leaves the user's.
    pub fn clear(&self) {
        // It fails only for a pane that has gone by itself.
        self.own_panes().iter().for_each(|pane| drop(run(&[words(&["kill-pane", "-t", pane])])));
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

fn is_inside() -> bool {
    settings::variable("TMUX").is_some()
}

/// A pane's id, which stays right whatever the user renumbers, splits or swaps.
pub struct Pane(String);

impl Pane {
    /// The pane that this process runs in.
    pub fn current() -> Option<Self> {
        settings::variable("TMUX_PANE").map(Self)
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
