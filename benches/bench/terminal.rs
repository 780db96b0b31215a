//! What the relay adds between a program and the person who watches it in tmux.

use std::{
    io::{Read, Write},
    thread,
    time::{Duration, Instant},
};

use portable_pty::{CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::{harness::Sandbox, median};

const FLOODS: usize = 15;
const KEYS: usize = 1000;

/// Floods its terminal at each Enter, and then echoes keys.
const PROGRAM: &str =
    "echo READY; while read -r word && [ $word = flood ]; do cat flood; done; stty raw -echo; echo ECHOING; exec cat";

/// A tmux client on a terminal of ours.
struct Client {
    _pty: Box<dyn MasterPty + Send>,
    screen: Box<dyn Read + Send>,
    keys: Box<dyn Write + Send>,
}

impl Client {
    fn attach(sandbox: &Sandbox, session: &str) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: 50, cols: 200, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(sandbox.bin.join("tmux"));
        command.env_clear();
        sandbox.env.iter().for_each(|(name, value)| command.env(name, value));
        command.args(["-u", "attach", "-t", session]);
        pty.slave.spawn_command(command).unwrap();
        let mut client = Self {
            screen: pty.master.try_clone_reader().unwrap(),
            keys: pty.master.take_writer().unwrap(),
            _pty: pty.master,
        };
        client.time("", "READY");
        client
    }

    /// From pressing `keys` to seeing `sign`.
    fn time(&mut self, keys: &str, sign: &str) -> Duration {
        let (start, mut seen, mut buffer) = (Instant::now(), Vec::new(), vec![0; 1 << 16]);
        self.keys.write_all(keys.as_bytes()).unwrap();
        while !String::from_utf8_lossy(&seen).contains(sign) {
            seen.drain(..seen.len().saturating_sub(sign.len()));
            let count = self.screen.read(&mut buffer).unwrap();
            seen.extend(&buffer[..count]);
        }
        start.elapsed()
    }
}

/// A character that nothing else draws. tmux may draw a longer sign in pieces, but not one character.
fn sign(number: usize) -> String {
    char::from_u32(0x4e00 + number as u32).unwrap().into()
}

pub fn run() {
    let sandbox = Sandbox::new();
    sandbox.install("claude", PROGRAM);
    sandbox.run(&["run", "claude", "--no-attach"]).ok();
    sandbox.tmux(&["new-session", "-d", "-s", "bare", "-x", "200", "-y", "50", "claude"]);
    sandbox.tmux(&["set-option", "-w", "-t", "bare", "pane-border-status", "top"]);
    let mut clients = ["agent_room_cc", "bare"].map(|session| Client::attach(&sandbox, session));
    let log: String = (0..100_000)
        .map(|n| {
            format!("\x1b[32m   Compiling\x1b[0m crate-{n} v1.2.3 (the path of a crate in some workspace, 重试 {n})\n")
        })
        .collect();

    let flood = |round| {
        let sign = sign(KEYS + round);
        std::fs::write(sandbox.project.join("flood"), format!("{log}{sign}\n")).unwrap();
        clients.each_mut().map(|client| client.time("flood\r", &sign)).into()
    };
    let (relayed, bare): (Vec<_>, Vec<_>) = (0..FLOODS).map(flood).unzip();
    let (relayed, bare) = (median(&relayed), median(&bare));
    println!(
        "a flood of {:.1} MB: {relayed:.0} ms; with no relay {bare:.0} ms ({:.2}x)",
        log.len() as f64 / 1e6,
        relayed / bare
    );

    clients.iter_mut().for_each(|client| _ = client.time("echo\r", "ECHOING"));
    let echo = |round: usize| {
        let key = sign(round);
        let press = |client: &mut Client| {
            thread::sleep(Duration::from_millis(15));
            client.time(&key, &key)
        };
        clients.each_mut().map(press).into()
    };
    let (relayed, bare): (Vec<_>, Vec<_>) = (0..KEYS).map(echo).unzip();
    let (relayed, bare) = (median(&relayed), median(&bare));
    println!("key echo: {relayed:.3} ms; with no relay {bare:.3} ms ({:.2}x)", relayed / bare);
}
