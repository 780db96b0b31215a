//! Killing everything that a headless agent has started, including processes that have left its process group or
//! outlived their parent.

mod family;
mod group_label;

use std::{
    ffi::OsString,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tracing::{info, warn};

use self::family::{Evidence, Process, select_family};
pub use self::group_label::GroupLabel;

/// This variable holds an agent's mark. Everything that the agent runs inherits it.
pub const MARK_VARIABLE: &str = "AGENT_ROOM_WORKER";

/// A process may fork between being listed and being killed, so the search is repeated up to this many times.
const ROUNDS: usize = 5;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Kills `root` and its process group, every process that has `mark`, and the descendants of all those.
pub fn kill_agent_processes(mark: &str, mut root: Option<Pid>) {
    for _ in 0..ROUNDS {
        // The processes are listed before any is killed, while children can still be found through their parents.
        let family = select_family(list_processes(mark), root);
        if let Some(root) = root.take() {
            // Killing fails only for a group that has exited by itself.
            let _ = kill_process_group(root, Signal::KILL);
        }
        if family.is_empty() {
            return;
        }
        info!(count = family.len(), "killing an agent's processes");
        kill_all(&family);
    }
}

/// Waits for the processes that have `mark` to exit, and kills those that are left after `timeout`.
pub fn wait_for_agent_processes(mark: &str, timeout: Duration) {
    let start = Instant::now();
    loop {
        let family = select_family(list_processes(mark), None);
        // A label never exits by itself.
        if family.iter().all(|process| process.evidence == Evidence::Label) {
            return kill_all(&family);
        }
        if start.elapsed() > timeout {
            return kill_agent_processes(mark, None);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn kill_all(processes: &[Process]) {
    for process in processes {
        // Killing fails only for a process that has exited by itself.
        let _ = kill_process(process.pid, Signal::KILL);
    }
}

fn list_processes(mark: &str) -> Vec<Process> {
    let marked = OsString::from(format!("{MARK_VARIABLE}={mark}"));
    let label = group_label::shell_args(mark).map(OsString::from);
    let details =
        ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always).with_cmd(UpdateKind::Always);
    let mut system = match System::new() {
        Ok(system) => system,
        Err(error) => {
            warn!(%error, "cannot list processes, so only the agent's process group can be killed");
            return Vec::new();
        }
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);

    let mut processes = Vec::new();
    for process in system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie) {
        let Some(pid) = to_pid(process.pid()) else { continue };
        let evidence = match process.environ() {
            _ if process.cmd().ends_with(&label) => Evidence::Label,
            [] => Evidence::HiddenEnvironment,
            variables if variables.contains(&marked) => Evidence::Mark,
            _ => Evidence::NoMark,
        };
        let parent = process.parent().and_then(to_pid);
        let session = process.session_id().and_then(to_pid);
        processes.push(Process { pid, parent, group: group_of(pid), session, evidence });
    }
    processes
}

/// A thread of the kernel has group 0, and so has a process whose group began outside its container. rustix 1.1 does
/// not expect that.
fn group_of(pid: Pid) -> Option<Pid> {
    let group = nix::unistd::getpgid(Some(nix::unistd::Pid::from_raw(pid.as_raw_pid()))).ok()?;
    Pid::from_raw(group.as_raw())
}

fn to_pid(pid: sysinfo::Pid) -> Option<Pid> {
    Pid::from_raw(pid.as_u32().try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use std::{
        mem,
        os::unix::process::{CommandExt, ExitStatusExt},
        process::{Child, Command, Stdio},
    };

    use agent_room_protocol::ids;

    use super::*;

    const LONG_WAIT: Duration = Duration::from_secs(90);

    /// Starts a shell that runs until its stdin is closed. macOS would hide its environment.
    #[cfg(not(target_os = "macos"))]
    fn start_shell(mark: &str, argument: &str) -> Child {
        use std::io::Read;

        let mut command = Command::new("sh");
        command.args(["-c", "echo; read line; exit 0", argument]).env(MARK_VARIABLE, mark);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        child
    }

    /// Starts a group whose leader runs until its stdin is closed. With no environment it looks as a shell does on macOS.
    fn start_hidden_group() -> Child {
        let mut command = Command::new("/bin/cat");
        command.env_clear().process_group(0).stdin(Stdio::piped()).spawn().unwrap()
    }

    /// Leaves a label behind, as a relay or a server does that is killed.
    fn abandon_label(mark: &str, leader: &Child) {
        mem::forget(GroupLabel::start(mark, Pid::from_child(leader)).unwrap());
        let start = Instant::now();
        while !has_label(mark) {
            assert!(start.elapsed() < LONG_WAIT, "the label has not started");
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn has_label(mark: &str) -> bool {
        list_processes(mark).iter().any(|process| process.evidence == Evidence::Label)
    }

    #[test]
    fn a_group_whose_environment_is_hidden_is_found_by_its_label() {
        let mark = ids::random_hex(8);
        let mut ours = start_hidden_group();
        let mut stranger = start_hidden_group();
        abandon_label(&mark, &ours);
        wait_for_agent_processes(&mark, Duration::ZERO);
        assert_eq!(ours.wait().unwrap().signal(), Some(Signal::KILL.as_raw()));
        assert!(stranger.wait().unwrap().success());
    }

    #[test]
    fn a_label_that_is_left_alone_is_not_waited_for() {
        let mark = ids::random_hex(8);
        let mut leader = start_hidden_group();
        abandon_label(&mark, &leader);
        assert!(leader.wait().unwrap().success());
        let start = Instant::now();
        wait_for_agent_processes(&mark, LONG_WAIT);
        while has_label(&mark) {
            assert!(start.elapsed() < LONG_WAIT, "the label is still there");
            thread::sleep(POLL_INTERVAL);
        }
        assert!(start.elapsed() < LONG_WAIT);
    }

    #[test]
    #[cfg(not(target_os = "macos"))]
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
