//! Large rooms: opening them, posting to them and searching them.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use agent_room_protocol::{Body, Event, Message, MessageId, Redacted, Time, ids};

use crate::{harness::Sandbox, median, posting::Poster, time, usage::peak_megabytes};

const WORDS: [&str; 12] =
    ["the", "retry", "loop", "should", "back", "off", "when", "upload", "fails", "because", "queue", "重试"];

/// Messages as `send` writes them, of about 170 bytes of text. One in 10,000 has the word that is searched for.
fn write_transcript(path: &Path, count: u64) {
    let (mut file, created_at) = (BufWriter::new(File::create(path).unwrap()), Time::now());
    for seq in 1..=count {
        let mut words: Vec<&str> =
            (0..30).map(|place| WORDS[((seq * 7 + place * place + seq / 12 * place) % 12) as usize]).collect();
        words.extend((seq % 10_000 == 0).then_some("Deadlock"));
        let message = Message {
            id: MessageId::generate(created_at),
            room: "shop".into(),
            sender_id: "p_9f6a82aeafc9".into(),
            sender_name: "pat".into(),
            content: Redacted::new(&words.join(" ")),
            client_key: Some(ids::random_hex(8)),
            created_at,
            ..Message::default()
        };
        let event = Event {
            id: ids::generate("evt", created_at),
            room: "shop".into(),
            seq,
            created_at,
            body: Body::Message(message),
        };
        writeln!(file, "{}", serde_json::to_string(&event).unwrap()).unwrap();
    }
    file.into_inner().unwrap().sync_all().unwrap();
}

pub fn room_of(count: u64) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let path = sandbox.data().join("shop.jsonl");
    fs::create_dir(sandbox.data()).unwrap();
    write_transcript(&path, count);
    (sandbox, path)
}

pub fn run() {
    for count in [0, 100_000, 1_000_000] {
        let (sandbox, path) = room_of(count);
        let (mut opens, mut posts, mut peak) = (Vec::new(), Vec::new(), 0.0);
        for _ in 0..5 {
            let start = Instant::now();
            let mut host =
                sandbox.command("agent-room").args(["host", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
            let line = BufReader::new(host.stdout.take().unwrap()).lines().next().unwrap().unwrap();
            opens.push(start.elapsed());
            let mut poster = Poster::new(&sandbox.api(line.rsplit(' ').next().unwrap()));
            posts.extend((0..400).map(|_| poster.post()));
            peak = peak_megabytes(host.id()).max(peak);
            host.kill().and_then(|()| host.wait()).unwrap();
        }
        let size = path.metadata().unwrap().len() as f64 / 1e6;
        println!(
            "{count} messages ({size:.0} MB): opens in {:.0} ms, peak {peak:.1} MB, a post takes {:.3} ms",
            median(&opens),
            median(&posts)
        );
        if count < 1_000_000 {
            continue;
        }
        for (flags, text) in [
            (&[][..], "deadlock"),
            (&[], "没有这个词"),
            (&["--regex"], r"dead\w+"),
            (&[], "upload fails because queue"),
        ] {
            // Its output must be read, or ripgrep stops at the first match.
            let read = |command: &mut Command| {
                let start = Instant::now();
                let hits = command.output().unwrap().stdout.split(|byte| *byte == b'\n').count() - 1;
                (start.elapsed(), hits)
            };
            let both = |_| {
                (
                    read(sandbox.command("agent-room").arg("search").args(flags).arg(text)),
                    read(Command::new("rg").args(["-i", text]).arg(&path)),
                )
            };
            let (ours, rg): (Vec<_>, Vec<_>) = (0..9).map(both).unzip();
            let middle = |runs: &[(Duration, usize)]| median(&runs.iter().map(|(span, _)| *span).collect::<Vec<_>>());
            println!(
                "search {text:?}, {} hits: {:.0} ms; rg -i {:.0} ms ({:.2}x)",
                rg[0].1,
                middle(&ours),
                middle(&rg),
                middle(&ours) / middle(&rg)
            );
        }
        println!("archive: {:.1} s", time(sandbox.command("agent-room").arg("archive")).as_secs_f64());
    }
}
