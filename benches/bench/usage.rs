//! The memory and the CPU time of a process. Linux has finer figures for both than other systems.

use std::{fs, time::Duration};

use crate::harness::processes;

pub const HAS_PROC: bool = cfg!(target_os = "linux");

pub fn peak_megabytes(pid: u32) -> f64 {
    megabytes(pid, "status", "VmHWM:")
}

/// Memory that several processes share is divided among them.
pub fn proportional_megabytes(pid: u32) -> f64 {
    megabytes(pid, "smaps_rollup", "Pss:")
}

/// The figure after `key` in one of the process's files in /proc, or else its RSS.
fn megabytes(pid: u32, file: &str, key: &str) -> f64 {
    if !HAS_PROC {
        return processes::read(pid, |process| process.memory()).unwrap() as f64 / 1024.0 / 1024.0;
    }
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn cpu_time(pid: u32) -> Duration {
    if !HAS_PROC {
        return Duration::from_millis(processes::read(pid, |process| process.accumulated_cpu_time()).unwrap());
    }
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    threads.filter_map(|thread| nanoseconds_of(&thread)).map(Duration::from_nanos).sum()
}

fn nanoseconds_of(thread: &fs::DirEntry) -> Option<u64> {
    fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse().ok()
}
