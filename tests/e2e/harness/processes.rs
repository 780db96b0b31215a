//! Finding, reading and signalling processes, in the same way on Linux and macOS.

use std::{ffi::OsString, path::Path};

use rustix::process::{Pid, Signal, kill_process};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::wait_until;

fn look_at(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> System {
    let mut system = System::new().unwrap();
    system.refresh_processes_specifics(which, true, details);
    system
}

/// The pid and command line of each process that has that `home`. macOS hides the environment of its own programs, so a
/// process that shows none counts if it works under `root`.
pub fn of_sandbox(home: &Path, root: &Path) -> Vec<(u32, String)> {
    let mark = OsString::from(format!("HOME={}", home.display()));
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    let system = look_at(ProcessesToUpdate::All, details.with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always));
    let mut found = Vec::new();
    for process in system.processes().values() {
        let is_ours = match process.environ() {
            [] => process.cwd().is_some_and(|folder| folder.starts_with(root)),
            variables => variables.contains(&mark),
        };
        if is_ours {
            let line = process.cmd().iter().map(|word| format!("{} ", word.display())).collect();
            found.push((process.pid().as_u32(), line));
        }
    }
    found.sort();
    found
}

/// Reads one fact of a process, unless it has gone.
pub fn read<T>(pid: u32, fact: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = sysinfo::Pid::from_u32(pid);
    look_at(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::everything().without_tasks()).process(pid).map(fact)
}

pub fn kill(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// Returns once no thread of the process runs any more, which is some time after the signal.
pub fn freeze(pid: u32) {
    kill(pid, Signal::STOP);
    let pid = sysinfo::Pid::from_u32(pid);
    wait_until("a process to stop", || {
        let system = look_at(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_tasks());
        let process = system.process(pid).unwrap();
        let threads = process.tasks().into_iter().flatten().filter_map(|thread| system.process(*thread));
        threads.chain([process]).all(|thread| thread.status() == ProcessStatus::Stop)
    });
}
