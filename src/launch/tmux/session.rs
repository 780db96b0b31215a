//! A tmux session, and making our panes in it.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
};

use anyhow::{Result, ensure};

use super::{
    command::{self, Batch},
    layout::{self, Placement, Size, Split},
    pane::{self, OURS_OPTION, Pane},
};
use crate::config::environment;

/// A session's option that holds the key of its room, and so marks the session as ours.
const OWNER_OPTION: &str = "@agent_room";
/// An entry among the server's hooks, at an index that the user's own are unlikely to have.
const RESTORING_HOOK: &str = "session-closed[43110]";
/// The name of each window that we add to a session.
const WINDOW_NAME: &str = "agents";
/// The size of a session that is made with no terminal to measure.
const DEFAULT_SIZE: Size = Size { width: 200, height: 50 };
/// A terminal that reports fewer rows or columns is taken to have this many.
const MIN_CELLS: usize = 10;

pub struct Session {
    pub name: String,
}

struct SizedPane {
    pane: Pane,
    size: Size,
}

impl Session {
    /// Only checks the name. The session need not exist.
    pub fn named(name: String) -> Result<Self> {
        let is_safe = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-+@ ".contains(c));
        ensure!(is_safe, "tmux would change the session name {name:?}; use letters, digits, - and _");
        Ok(Self { name })
    }

    /// The session in which the room with that key has its prompt.
    pub fn of_room(key: &str) -> Option<Self> {
        let format = format!("#{{{OWNER_OPTION}}} #{{session_name}}");
        let sessions = command::run(&["list-sessions", "-F", &format]).ok()?;
        let prefix = format!("{key} ");
        let mut names = sessions.lines().filter_map(|line| line.strip_prefix(&prefix));
        names.find_map(|name| Self::named(name.into()).ok())
    }

    /// Makes `pane` the active one of its session, and returns that session.
    pub fn focused_on(pane: &Pane) -> Result<Self> {
        pane.focus();
        Ok(Self { name: command::run(&["display-message", "-p", "-t", &pane.id, "#{session_name}"])? })
    }

    /// The key of the session's room. It is empty if the session is not ours, and `None` if there is no such session.
    pub fn owner(&self) -> Option<String> {
        let target = self.target();
        let mut batch = Batch::default();
        batch.add(&["has-session", "-t", &target]);
        batch.add(&["show-options", "-qv", "-t", &target, OWNER_OPTION]);
        batch.run().ok()
    }

    fn exists(&self) -> bool {
        self.owner().is_some()
    }

    /// Without the `=`, tmux would settle for any session whose name starts with ours.
    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    /// Makes a pane for each of `argvs`, the first on the left, in a new session or in new windows of an existing one.
    /// All are made in one call to tmux, so that each pane has its final size when its program starts.
    pub fn create(&self, owner: &str, argvs: &[[OsString; 3]]) -> Result<Vec<Pane>> {
        let size = terminal_size();
        let mut batch = Batch::default();
        for (index, (placement, argv)) in layout::grid(argvs.len(), size).into_iter().zip(argvs).enumerate() {
            if index == 0 && !self.exists() {
                self.add_new_session(&mut batch, size, argv);
            } else {
                self.add_placed_pane(&mut batch, placement, argv);
            }
            pane::add_set_up(&mut batch, &self.target());
        }
        self.add_options(&mut batch, owner);
        add_keeping_server_alive(&mut batch);
        let panes: Vec<Pane> = batch.run_with_retry()?.lines().map(|id| Pane { id: id.into() }).collect();
        if let Some(first) = panes.first() {
            first.focus();
        }
        Ok(panes)
    }

    fn add_new_session(&self, batch: &mut Batch, size: Size, argv: &[OsString]) {
        let width = size.width.to_string();
        let height = size.height.to_string();
        batch.add_new_pane(&["new-session", "-d", "-s", &self.name, "-x", &width, "-y", &height], argv);
    }

    fn add_placed_pane(&self, batch: &mut Batch, placement: Placement, argv: &[OsString]) {
        let target = self.target();
        match placement {
            Placement::Window => batch.add_new_pane(&["new-window", "-n", WINDOW_NAME, "-t", &target], argv),
            Placement::Column { percent } => {
                batch.add_new_pane(&["split-window", "-hf", "-l", &format!("{percent}%"), "-t", &target], argv)
            }
            Placement::Row { percent } => {
                batch.add_new_pane(&["split-window", "-v", "-l", &format!("{percent}%"), "-t", &target], argv)
            }
        };
    }

    fn add_options(&self, batch: &mut Batch, owner: &str) {
        // Someone who came from another session goes back to it when ours ends.
        let detach_on_destroy = if can_switch_client() { "off" } else { "on" };
        for (option, value) in [
            (OWNER_OPTION, owner),
            ("mouse", "on"),
            ("destroy-unattached", "off"),
            ("detach-on-destroy", detach_on_destroy),
        ] {
            batch.add(&["set-option", "-q", "-t", &self.target(), option, value]);
        }
    }

    /// Makes one more pane, by halving one that has room to spare or else in a new window. The focus stays where it is.
    pub fn add(&self, argv: &[OsString; 3]) -> Result<Pane> {
        let focused = Pane { id: command::run(&["display-message", "-p", "-t", &self.target(), "#{pane_id}"])? };
        let mut opening = Batch::default();
        match self.pane_to_split() {
            Some((pane, Split::SideBySide)) => {
                opening.add_new_pane(&["split-window", "-h", "-t", &pane.id], argv);
            }
            Some((pane, Split::Stacked)) => {
                opening.add_new_pane(&["split-window", "-v", "-t", &pane.id], argv);
            }
            None => self.add_placed_pane(&mut opening, Placement::Window, argv),
        }
        let pane = Pane { id: opening.run()? };
        let mut set_up = Batch::default();
        pane::add_set_up(&mut set_up, &pane.id);
        set_up.run()?;
        focused.focus();
        Ok(pane)
    }

    /// The prompt, which is our oldest pane, is split only if it is our only pane.
    fn pane_to_split(&self) -> Option<(Pane, Split)> {
        let mut panes = self.sized_panes();
        panes.sort_by_key(|sized| sized.pane.number());
        let mut panes = panes.into_iter();
        let prompt = panes.next()?;
        let mut agents: Vec<SizedPane> = panes.collect();
        if agents.is_empty() {
            return Some((prompt.pane, Split::SideBySide));
        }
        let sizes: Vec<Size> = agents.iter().map(|agent| agent.size).collect();
        let (index, split) = layout::pane_to_split(&sizes)?;
        Some((agents.remove(index).pane, split))
    }

    /// Our panes with their sizes. A session that does not exist has none.
    fn sized_panes(&self) -> Vec<SizedPane> {
        // The format gives an empty line for a pane that is not ours.
        let format = format!("#{{?{OURS_OPTION},#{{pane_id}} #{{pane_width}} #{{pane_height}},}}");
        let lines = command::run(&["list-panes", "-s", "-t", &self.target(), "-F", &format]).unwrap_or_default();
        lines.lines().filter_map(parse_sized_pane).collect()
    }

    pub fn own_panes(&self) -> Vec<Pane> {
        self.sized_panes().into_iter().map(|sized| sized.pane).collect()
    }

    /// Closes our panes, and leaves the user's.
    pub fn clear(&self) {
        for pane in self.own_panes() {
            pane.kill();
        }
    }

    pub fn kill(&self) {
        // This fails only if the session has gone by itself.
        let _ = command::run(&["kill-session", "-t", &self.target()]);
    }

    /// Shows the session in this terminal, and returns whether that worked. Unless a tmux client is switched to it,
    /// the call lasts until the user detaches or the session ends.
    pub fn show(&self) -> Result<bool> {
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Ok(false);
        }
        if can_switch_client() {
            return Ok(command::run(&["switch-client", "-t", &self.target()]).is_ok());
        }
        let mut tmux = command::tmux();
        if is_inside_tmux() {
            // tmux attaches inside one of its own panes only if this variable, which names its socket, is unset.
            tmux.env_remove("TMUX").args(["-S", &command::run(&["display-message", "-p", "#{socket_path}"])?]);
        }
        let status = tmux.args(["attach-session", "-t", &self.target()]).status()?;
        // A failure does not matter once the session has ended, because nothing is left to attach to.
        Ok(status.success() || !self.exists())
    }

    /// The command with which the user can show the session.
    pub fn how_to_attach(&self) -> String {
        let verb = if is_inside_tmux() { "switch-client" } else { "attach" };
        let name = if self.name.contains(' ') { format!("'{}'", self.name) } else { self.name.clone() };
        format!("tmux {verb} -t {name}")
    }
}

/// With `exit-unattached on`, tmux would end as soon as the call that makes our session returns. That option is the
/// whole server's, so it is turned off only until the last of our sessions has closed.
fn add_keeping_server_alive(batch: &mut Batch) {
    let has_our_session = format!("#{{S:#{{?{OWNER_OPTION},1,}}}}");
    let restore = format!("set-option -s exit-unattached on ; set-hook -gu {RESTORING_HOOK}");
    let hook = format!("if-shell -F '{has_our_session}' '' '{restore}'");
    let turn_off = format!("set-option -s exit-unattached off ; set-hook -g {RESTORING_HOOK} \"{hook}\"");
    batch.add(&["if-shell", "-F", "#{exit-unattached}", &turn_off]);
}

/// How many of `pane_count` panes `Session::create` puts in its first window.
pub fn in_first_window(pane_count: usize) -> usize {
    let placements = layout::grid(pane_count, terminal_size());
    let beside_the_first = placements.iter().skip(1).take_while(|placement| **placement != Placement::Window);
    1 + beside_the_first.count()
}

/// Reads `ID WIDTH HEIGHT`.
fn parse_sized_pane(line: &str) -> Option<SizedPane> {
    let mut fields = line.split(' ');
    let id = fields.next()?.into();
    let width = fields.next()?.parse().ok()?;
    let height = fields.next()?.parse().ok()?;
    Some(SizedPane { pane: Pane { id }, size: Size { width, height } })
}

/// Inside tmux a session is shown in the whole terminal, and not in the pane from which it was opened.
fn terminal_size() -> Size {
    if let Some(size) = size_of_tmux_client() {
        return size;
    }
    match rustix::termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
            Size { width: usize::from(size.ws_col).max(MIN_CELLS), height: usize::from(size.ws_row).max(MIN_CELLS) }
        }
        _ => DEFAULT_SIZE,
    }
}

fn size_of_tmux_client() -> Option<Size> {
    if !can_switch_client() {
        return None;
    }
    let size = command::run(&["display-message", "-p", "#{client_width} #{client_height}"]).ok()?;
    let (width, height) = size.split_once(' ')?;
    Some(Size {
        width: width.parse::<usize>().ok()?.max(MIN_CELLS),
        height: height.parse::<usize>().ok()?.max(MIN_CELLS),
    })
}

/// With `destroy-unattached`, tmux would destroy the user's session as the client leaves it.
fn can_switch_client() -> bool {
    is_inside_tmux() && !command::run(&["show-options", "-Av", "destroy-unattached"]).is_ok_and(|value| value != "off")
}

fn is_inside_tmux() -> bool {
    environment::variable("TMUX").is_some()
}
