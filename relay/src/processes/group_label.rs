//! macOS hides the environment of its own programs, such as `/bin/sh`, and so their mark. It does show arguments. So
//! each process group that we start there gets one idle process that has the mark as an argument, and by which the group
//! is found after the relay or the server that knew it has been killed.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use rustix::process::Pid;
use tracing::debug;

/// The process ends when this is dropped.
pub struct GroupLabel(Child);

impl GroupLabel {
    /// Labels the group of `leader`, on a system that needs it.
    pub fn if_needed(mark: &str, leader: Pid) -> Option<Self> {
        if !cfg!(target_os = "macos") {
            return None;
        }
        let label = Self::start(mark, leader);
        if let Err(error) = &label {
            debug!(%error, "could not label a process group, which may have ended already");
        }
        label.ok()
    }

    pub(super) fn start(mark: &str, leader: Pid) -> io::Result<Self> {
        // The shell holds both ends of the pipe, so it reads for ever, whatever happens to this process.
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new("/bin/sh");
        command.args(shell_args(mark)).env_clear().current_dir("/").process_group(leader.as_raw_pid());
        command.stdin(reader).stdout(writer).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for GroupLabel {
    fn drop(&mut self) {
        // These fail only if the label has been killed with its group.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) fn shell_args(mark: &str) -> [String; 3] {
    ["-c", "read line", &format!("agent-room-label-{mark}")].map(String::from)
}
