//! What is wrong with a server that still runs. `status` and `doctor` print it.

use std::{fs, path::Path};

use agent_room_protocol::link::HOW_TO_RESTART;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::discovery::spawn;

/// With less space than this, the disk counts as full.
const MIN_FREE_BYTES: u64 = 1024 * 1024;
/// The limit on open files is raised to this, which is the most that macOS allows.
const WANTED_OPEN_FILES: u64 = 10_240;
/// The files and sockets that a server needs for itself and its clients, and those that it needs for each run.
const BASE_OPEN_FILES: u64 = 48;
const OPEN_FILES_PER_RUN: u64 = 8;
const RAISE_LIMIT: &str = "raise `ulimit -n`, and open the room again";

/// Raises the soft limit on open files, as far as the hard one allows.
pub fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(WANTED_OPEN_FILES);
    if current.is_some_and(|current| current < wanted) {
        // If that fails, fewer runs go at once, and a warning says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

fn open_file_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// How many runs at once the limit on open files allows.
pub fn run_capacity() -> usize {
    let runs = open_file_limit().saturating_sub(BASE_OPEN_FILES) / OPEN_FILES_PER_RUN;
    usize::try_from(runs).unwrap_or(usize::MAX).max(1)
}

/// What keeps the room from working. `write_error` is why the transcript's last write failed.
pub fn problems(data_dir: &Path, write_error: Option<&str>) -> Vec<String> {
    let mut problems = Vec::new();
    if free_bytes(data_dir).is_some_and(|free| free < MIN_FREE_BYTES) {
        problems.push(format!(
            "the disk of {} is full, so the room cannot save anything; free some space, or try `agent-room clean`",
            data_dir.display()
        ));
    } else if let Some(error) = write_error {
        problems.push(format!("the last write to the transcript failed: {error}"));
    }
    let limit = open_file_limit();
    if fs::read_dir("/dev/fd").is_ok_and(|open| open.count() as u64 + OPEN_FILES_PER_RUN > limit) {
        problems.push(format!("the server has nearly used up its {limit} open files; {RAISE_LIMIT}"));
    }
    problems
}

/// What the human should know, although the room works.
pub fn warnings(max_parallel_runs: usize) -> Vec<String> {
    let mut warnings = Vec::new();
    if run_capacity() < max_parallel_runs {
        warnings.push(format!(
            "only {} of {max_parallel_runs} runs go at once, because the server may open only {} files; {RAISE_LIMIT}",
            run_capacity(),
            open_file_limit()
        ));
    }
    if spawn::is_exe_replaced() {
        warnings.push(format!("agent-room has been replaced or removed since this room opened; {}", HOW_TO_RESTART));
    }
    warnings
}

fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
