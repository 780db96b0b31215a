//! Posting: its latency, its rate, and the `send` process.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use crate::{
    harness::{Api, Sandbox},
    median, percentile, time, with_hcom,
};

const TEXT: &str = "benchmark: the retry loop never backs off, so a slow server only gets slower under load";
const SPAN: Duration = Duration::from_secs(3);

/// One kept-alive connection, with no more of a client than it takes: the client shares the server's cores.
pub struct Poster {
    connection: BufReader<TcpStream>,
    request: String,
}

fn connect(api: &Api, line: &str) -> (TcpStream, String) {
    let connection = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    connection.set_nodelay(true).unwrap();
    (connection, format!("{line} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n", api.token))
}

impl Poster {
    pub fn new(api: &Api) -> Self {
        let (connection, head) = connect(api, "POST /rooms/shop/messages");
        let body = format!(r#"{{"senderId":"p_sam","content":"{TEXT}"}}"#);
        let request = format!("{head}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        Self { connection: BufReader::new(connection), request }
    }

    pub fn post(&mut self) -> Duration {
        let start = Instant::now();
        self.connection.get_mut().write_all(self.request.as_bytes()).unwrap();
        let head: Vec<String> =
            (&mut self.connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains("200"), "{head:?}");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        self.connection.read_exact(&mut vec![0; length]).unwrap();
        start.elapsed()
    }
}

/// The moment at which each message comes out of `source`.
fn arrivals(source: impl Read + Send + 'static) -> Receiver<Instant> {
    let (tell, moments) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(source)
            .lines()
            .map_while(Result::ok)
            .filter(|line| line.contains("benchmark:"))
            .try_for_each(|_| tell.send(Instant::now()))
    });
    moments
}

/// `gap` varies the pause before each post, so that a reader that polls is met at every phase.
fn latencies(count: u32, gap: Duration, seen: &Receiver<Instant>, mut post: impl FnMut()) -> String {
    let sample = |round| {
        thread::sleep(gap * (round * 37 % 100) / 100);
        let start = Instant::now();
        post();
        seen.recv().unwrap() - start
    };
    let samples: Vec<Duration> = (0..count).map(sample).collect();
    format!("p50 {:.2} ms, p99 {:.2} ms", median(&samples), percentile(&samples, 99))
}

/// Messages a second that reach the subscriber.
fn rate<P: FnMut()>(senders: usize, seen: &Receiver<Instant>, sender: impl Fn() -> P + Sync) -> f64 {
    let start = Instant::now();
    let send = || {
        let mut post = sender();
        std::iter::from_fn(|| (start.elapsed() < SPAN).then(&mut post)).count()
    };
    let sent: usize = thread::scope(|scope| {
        (0..senders)
            .map(|_| scope.spawn(send))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|sender| sender.join().unwrap())
            .sum()
    });
    sent as f64 / (seen.iter().nth(sent - 1).unwrap() - start).as_secs_f64()
}

pub fn run() {
    let sandbox = with_hcom(Sandbox::new());
    let (_host, api) = sandbox.host(&[]);
    let (mut stream, head) = connect(&api, "GET /rooms/shop/stream");
    write!(stream, "{head}\r\n").unwrap();
    stream.read_exact(&mut [0]).unwrap();
    let ours = arrivals(stream);

    time(sandbox.command("hcom").arg("start"));
    let mut follower = sandbox
        .command("hcom")
        .args(["events", "--follow", "--type", "message"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let theirs = arrivals(follower.stdout.take().unwrap());
    let hcom_send = || time(sandbox.command("hcom").args(["send", "--from", "human", "--", TEXT]));
    thread::sleep(Duration::from_secs(1));

    let (file, (tell, bare)) =
        (File::options().create(true).append(true).open(sandbox.data().join("bare")).unwrap(), mpsc::channel());
    let append = || {
        (&file).write_all(&[b'x'; 420]).and_then(|()| file.sync_data()).unwrap();
        tell.send(Instant::now()).unwrap();
    };
    let (mut poster, gap) = (Poster::new(&api), Duration::from_millis(4));
    println!("post to subscriber: {}", latencies(2000, gap, &ours, || _ = poster.post()));
    println!("  a bare append and sync: {}", latencies(2000, gap, &bare, append));
    println!("  hcom: {}", latencies(100, Duration::from_millis(250), &theirs, || _ = hcom_send()));

    let posting = || {
        let mut poster = Poster::new(&api);
        move || _ = poster.post()
    };
    println!(
        "messages a second: 32 senders {:.0}, one sender {:.0}",
        rate(32, &ours, posting),
        rate(1, &ours, posting)
    );
    println!("  a bare append-and-sync loop: {:.0}", rate(1, &bare, || append));
    let rates = [1, 2, 4, 32].map(|senders| format!("{senders}: {:.0}", rate(senders, &theirs, || || _ = hcom_send())));
    println!("  hcom, by senders: {}", rates.join(", "));
    follower.kill().and_then(|()| follower.wait()).unwrap();

    // A fresh pair, because hcom's `send` slows as its history grows.
    let sandbox = with_hcom(Sandbox::new());
    let _host = sandbox.host(&[]);
    time(sandbox.command("hcom").arg("start"));
    let both = |_| {
        (
            time(sandbox.command("agent-room").args(["send", TEXT])),
            time(sandbox.command("hcom").args(["send", "--from", "human", "--", TEXT])),
        )
    };
    let (room, hcom): (Vec<_>, Vec<_>) = (0..200).map(both).unzip();
    println!(
        "send, whole process: {:.1} ms; hcom {:.1} ms ({:.2}x)",
        median(&room),
        median(&hcom),
        median(&room) / median(&hcom)
    );
}
