//! Killing everything that a headless agent has started, including processes that have left its process group or
//! outlived their parent.

use std::{
    ffi::OsString,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tracing::{info, warn};

/// This variable holds an agent's mark. Everything that the agent runs inherits it.
pub const MARK_VARIABLE: &str = "AGENT_ROOM_WORKER";

/// A process may fork between being listed and being killed, so the search is repeated up to this many times.
const ROUNDS: usize = 5;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct Process {
    pid: Pid,
    parent: Option<Pid>,
    is_marked: bool,
}

/// Kills `root` and its process group, every process that has `mark`, and the descendants of all those.
pub fn kill_agent_processes(mark: &str, mut root: Option<Pid>) {
    for _ in 0..ROUNDS {
        // The processes are listed before any is killed, while children can still be found through their parents.
        let pids = select_family(list_processes(mark), root);
        // Killing fails only for a process that has exited by itself.
        if let Some(root) = root.take() {
            let _ = kill_process_group(root, Signal::KILL);
        }
        if pids.is_empty() {
            return;
        }
        info!(count = pids.len(), "killing an agent's processes");
        for pid in pids {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Waits for the processes that have `mark` to exit, and kills those that are left after `timeout`.
pub fn wait_for_agent_processes(mark: &str, timeout: Duration) {
    let start = Instant::now();
    while list_processes(mark).iter().any(|process| process.is_marked) {
        if start.elapsed() > timeout {
            return kill_agent_processes(mark, None);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn list_processes(mark: &str) -> Vec<Process> {
    let marked = OsString::from(format!("{MARK_VARIABLE}={mark}"));
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    let mut system = match System::new() {
        Ok(system) => system,
        Err(error) => {
            warn!(%error, "cannot list processes, so only the agent's process group can be killed");
            return Vec::new();
        }
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);

    let mut processes = Vec::new();
    for process in system.processes().values() {
        let Some(pid) = to_pid(process.pid()) else { continue };
        let parent = process.parent().and_then(to_pid);
        processes.push(Process { pid, parent, is_marked: process.environ().contains(&marked) });
    }
    processes
}

fn to_pid(pid: sysinfo::Pid) -> Option<Pid> {
    Pid::from_raw(pid.as_u32().try_into().ok()?)
}

/// Selects `root`, the marked processes, and the descendants of all those.
fn select_family(mut others: Vec<Process>, root: Option<Pid>) -> Vec<Pid> {
    let mut family = Vec::new();
    while let Some(index) = others.iter().position(|process| process.belongs_to(&family, root)) {
        family.push(others.swap_remove(index).pid);
    }
    family
}

impl Process {
    fn belongs_to(&self, family: &[Pid], root: Option<Pid>) -> bool {
        self.is_marked || Some(self.pid) == root || self.parent.is_some_and(|parent| family.contains(&parent))
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::Read,
        os::unix::process::ExitStatusExt,
        process::{Child, Command, Stdio},
    };

    use agent_room_protocol::ids;

    use super::*;

    fn process(pid: i32, parent: i32, is_marked: bool) -> Process {
        Process { pid: Pid::from_raw(pid).unwrap(), parent: Pid::from_raw(parent), is_marked }
    }

    #[test]
    fn orphans_are_found_by_their_mark_and_children_by_their_parent() {
        let init = process(1, 0, false);
        let agent = process(5, 2, false);
        let child = process(8, 5, false);
        let grandchild = process(9, 8, false);
        let orphan = process(7, 1, true);
        let stranger = process(6, 1, false);
        let family = select_family(vec![init, grandchild, child, agent, orphan, stranger], Pid::from_raw(5));
        let mut pids: Vec<i32> = family.into_iter().map(Pid::as_raw_pid).collect();
        pids.sort_unstable();
        assert_eq!(pids, [5, 7, 8, 9]);
    }

    /// Starts a shell that runs until its stdin is closed.
    fn start_shell(mark: &str, argument: &str) -> Child {
        let mut command = Command::new("sh");
        command.args(["-c", "echo; read line; exit 0", argument]).env(MARK_VARIABLE, mark);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        child
    }

    #[test]
    fn only_the_exact_mark_in_the_environment_gets_a_process_killed() {
        let mark = ids::random_hex(8);
        let mut marked = start_shell(&mark, "sh");
        let mut longer_mark = start_shell(&format!("{mark}0"), "sh");
        let mut mark_in_argument = start_shell("other", &format!("{MARK_VARIABLE}={mark}"));
        wait_for_agent_processes(&mark, Duration::ZERO);
        // `wait` closes stdin, so a shell that was not killed exits by itself.
        assert_eq!(marked.wait().unwrap().signal(), Some(Signal::KILL.as_raw()));
        assert!(longer_mark.wait().unwrap().success());
        assert!(mark_in_argument.wait().unwrap().success());
    }
}
