//! The server as a process: its port, its lock, its streams and its end.

use std::{
    io::{Read, Write},
    net::TcpListener,
    thread,
};

use reqwest::Method;
use rustix::process::Signal;

use crate::harness::{Api, Sandbox, assert_has, processes, wait_until};

/// A listener that answers everything with 200, and passes on what it was sent.
fn stranger(listener: TcpListener) -> std::sync::mpsc::Receiver<String> {
    let (tell, heard) = std::sync::mpsc::channel();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let mut request = [0; 4096];
            let length = connection.read(&mut request).unwrap_or(0);
            let _ = tell.send(String::from_utf8_lossy(&request[..length]).to_lowercase());
            let _ = connection
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 11\r\nconnection: close\r\n\r\n{\"ok\":true}");
        }
    });
    heard
}

#[test]
fn room_traffic_avoids_proxies_and_a_stranger_gets_no_token() {
    let mut sandbox = Sandbox::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, heard) = (listener.local_addr().unwrap().port().to_string(), stranger(listener));
    let url = format!("http://127.0.0.1:{port}");
    ["HTTP_PROXY", "http_proxy", "ALL_PROXY"].iter().for_each(|name| sandbox.set(name, &url));
    sandbox.run(&["host", "--port", &port]).fails(1, "already in use");

    let _trio = sandbox.trio(&["--demo"]);
    assert_has(&sandbox.run(&["send", "--wait", "@cc hello"]).ok(), "Demo reply");
    assert!(heard.try_recv().is_err());
    let agent = sandbox.processes().into_iter().find(|(_, line)| line.contains("demo-agent")).unwrap().0;
    let proxy = format!("ALL_PROXY={url}").into();
    assert_eq!(processes::read(agent, |agent| agent.environ().contains(&proxy)), Some(true));

    sandbox.run(&["send", "--server", &url, "--room", "shop", "hi"]).fails(1, "not agent-room's");
    assert!(!heard.recv().unwrap().contains("authorization"));
}

#[test]
fn two_projects_each_have_their_own_room() {
    let mut sandbox = Sandbox::new();
    let _shop = sandbox.trio(&["--demo"]);
    let first = sandbox.project.clone();
    sandbox.project = first.with_file_name("blog");
    std::fs::create_dir_all(sandbox.project.join(".git")).unwrap();
    sandbox.run(&["send", "astray"]).fails(1, "no room is open in this project");
    sandbox.run(&["trio", "--demo", "--room", "shop"]).fails(1, "--room");
    sandbox.trio(&["--demo"]);
    sandbox.send("for the blog");
    sandbox.run(&["send", "--room", "shop", "named"]).ok();

    sandbox.project = first.join("src/deep");
    std::fs::create_dir_all(&sandbox.project).unwrap();
    sandbox.send("for the shop");
    let contents = |sandbox: &Sandbox, room| {
        sandbox
            .log(room)
            .iter()
            .filter_map(|event| event["message"]["content"].as_str().map(String::from))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (contents(&sandbox, "shop"), contents(&sandbox, "blog")),
        (vec!["named".into(), "for the shop".into()], vec!["for the blog".into()])
    );

    // A room remembers its project, also against another folder of the same name.
    sandbox.run(&["stop"]).ok();
    sandbox.project = first.with_file_name("fork").join("shop");
    std::fs::create_dir_all(&sandbox.project).unwrap();
    assert_has(&sandbox.run(&["trio", "--demo"]).ok(), "room shop-");
    assert_eq!(contents(&sandbox, "shop").len(), 2);
}

#[test]
fn a_server_is_reached_by_address_with_its_own_room_as_the_default() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&["--room", "main"]);
    sandbox.run(&["send", "-s", &api.url.replace("127.0.0.1", "localhost"), "-n", "Ann", "by", "address"]).ok();
    sandbox.run(&["send", "-s", &api.url, "-r", "side", "on first use"]).ok();
    let mut elsewhere = Sandbox::new();
    elsewhere.run(&["send", "-s", &api.url, "no token"]).fails(1, "AGENT_ROOM_TOKEN");
    elsewhere.set("AGENT_ROOM_TOKEN", &api.token);
    elsewhere.run(&["send", "-s", &api.url, "through a tunnel"]).ok();
    assert_eq!(api.contents("main"), ["by address", "through a tunnel"]);
    assert_eq!(api.contents("side"), ["on first use"]);
}

#[test]
fn the_second_server_for_a_room_is_told_who_has_it() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    sandbox.run(&["host"]).fails(1, &format!("{} (pid {})", api.url, host.child.id()));
    let (_other, other) = sandbox.host(&["--room", "other"]);
    let (status, body) = Api::answer(other.request(Method::GET, "/rooms/shop"));
    assert_eq!(status, 409);
    assert_has(body["error"].as_str().unwrap(), &api.url);
}

#[test]
fn a_stream_resumes_with_no_gap_also_across_a_restart() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    let mut stream = api.stream(None);
    (2..=8).for_each(|seq| assert_eq!(api.say("hello")["seq"], seq));
    (2..=5).for_each(|seq| assert_eq!(stream.event()["seq"], seq));
    host.signal(Signal::KILL);
    host.finish();
    let (_host, api) = sandbox.host(&[]);
    let mut stream = api.stream(Some(5));
    api.say("live");
    (6..=9).for_each(|seq| assert_eq!(stream.event()["seq"], seq));
}

#[test]
fn a_stalled_reader_delays_nobody_and_misses_nothing() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    let mut stalled = api.stream(None);
    let text = "x".repeat(8000);
    let memory = || processes::read(host.child.id(), |server| server.memory()).unwrap();
    let memory_before = memory();
    thread::scope(|scope| (0..10).for_each(|_| drop(scope.spawn(|| (0..500).for_each(|_| drop(api.say(&text)))))));
    let kilobytes = memory().saturating_sub(memory_before) / 1024;
    assert!(kilobytes < 20_000, "{kilobytes} KB more for 40 MB of messages");
    (2..5002).for_each(|seq| assert_eq!(stalled.event()["seq"], seq));
}

#[test]
fn each_signal_archives_and_ends_the_streams() {
    let sandbox = Sandbox::new();
    let (empty, _) = sandbox.host(&[]);
    empty.signal(Signal::TERM);
    assert!(!empty.finish().ok().contains("archived"));
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let (host, api) = sandbox.host(&[]);
        let (mut stream, tail) = (api.stream(None), sandbox.spawn(&["tail", "-f"]));
        let mark = format!("{signal:?}");
        api.say(&mark);
        wait_until("tail to print it", || tail.stdout().contains(&mark));
        host.signal(signal);
        let said = host.finish().ok();
        let archive = said.split_once("archived: ").unwrap().1.trim();
        assert_has(&std::fs::read_to_string(archive).unwrap(), &mark);
        assert_eq!([stream.event()["type"].clone(), stream.event()["archive"].clone()], ["message", archive]);
        tail.finish().ok();
    }
    sandbox.wait_for_no_process();
}

#[test]
fn bad_settings_stop_the_start() {
    let mut sandbox = Sandbox::new();
    sandbox.run(&["host", "--host", "0.0.0.0"]).fails(1, "--unsafe-no-auth");
    sandbox.run(&["trio", "--demo", "--host", "0.0.0.0"]).fails(1, "--unsafe-no-auth");
    sandbox.write("file", "");
    sandbox.run(&["host", "--data-dir=~/file"]).fails(1, "is a file");
    sandbox.run(&["host", "--room", ".."]).fails(2, "only dots");
    for name in ["MAX_LOADED_ROOMS", "MAX_MESSAGES_PER_ROOM", "MAX_EVENTS_PER_ROOM", "REQUEST_TIMEOUT_MS"] {
        let name = format!("AGENT_ROOM_{name}");
        for value in ["0", "-1", "1.5", "many"] {
            sandbox.set(&name, value);
            sandbox.run(&["host"]).fails(1, &format!("{name} must be a positive integer"));
        }
        sandbox.env.remove(&name);
    }
    sandbox.wait_for_no_process();
}
