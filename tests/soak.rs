//! The soak: many mentions to the real CLIs amid random trouble. docs/performance.md has its method and result.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "e2e/harness/mod.rs"]
mod harness;

use std::{collections::BTreeMap, time::Instant};

use harness::{Agent, Gate, Sandbox, Step, dice::Dice, kill, wait_for, wait_until};
use rustix::process::Signal;
use serde_json::json;

const DRAFT: &str = "half-typed-draft";

struct Mention {
    agent: usize,
    mark: String,
    id: String,
    /// The one ending that is right for it, and words that its last reply must have, if the trouble leaves no choice.
    expected: Option<(&'static str, String)>,
}

struct Soak<'a> {
    sandbox: &'a Sandbox,
    session: String,
    agents: [Agent<'a>; 2],
    dice: Dice,
    mentions: Vec<Mention>,
    allowed: Vec<String>,
    trouble: BTreeMap<&'static str, usize>,
}

fn main() {
    let mut args = std::env::args().skip(1);
    let (total, seed) = (args.next().map_or(500, |count| count.parse().unwrap()), args.next().unwrap_or("1".into()));
    let (sandbox, start) = (Sandbox::new().with_real_clis(), Instant::now());
    install_hooks(&sandbox);
    let trio = sandbox.trio(&["--cc-arg=--permission-mode=manual", "--codex-arg=--dangerously-bypass-hook-trust"]);
    let agents = [trio.agent("claude"), trio.agent("codex")];
    let (mentions, allowed, trouble) = Default::default();
    let mut soak = Soak {
        sandbox: &sandbox,
        session: trio.session.clone(),
        agents,
        dice: Dice::new(seed),
        mentions,
        allowed,
        trouble,
    };
    while soak.mentions.len() < total {
        soak.round(total);
    }
    println!("{} mentions in {} s\ntrouble: {:?}", soak.mentions.len(), start.elapsed().as_secs(), soak.trouble);
    soak.judge();
}

/// The user's own hooks. Each acts once, when there is a file of its name and its CLI's in HOME.
fn install_hooks(sandbox: &Sandbox) {
    for (cli, file) in [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")] {
        let hook = |name: &str| {
            let command = format!(r#"rm "$HOME/{name}-{cli}" 2>/dev/null || exit 0; echo {name} says no >&2; exit 2"#);
            json!([{"hooks": [{"type": "command", "command": command}]}])
        };
        sandbox.write(file, &json!({"hooks": {"UserPromptSubmit": hook("guard"), "Stop": hook("lint")}}).to_string());
    }
}

impl Soak<'_> {
    /// Trouble in which the CLI's signals could be taken for the turn's end, or for its answer.
    fn trouble_in_turn(&mut self, agent: usize, kind: &str) {
        let (sandbox, cli) = (self.sandbox, self.agents[agent].cli);
        let number = self.mentions.len();
        let mut words = format!("real answer {number}.");
        let answer = Step::say(&words);
        let who = Step::Room("who", json!({}));
        let mut ending = "answered ";
        match kind {
            "early word" => {
                self.mention(agent, |_| vec![Step::send("On it"), answer]);
            }
            "hint" => {
                let gate = Gate::default();
                let hint = format!("hint {number}.");
                self.mention(agent, |_| vec![Step::Wait(gate.clone()), who]);
                sandbox.model.wait_to_see(cli, &self.mentions[number].mark);
                sandbox.model.on(cli, &hint, [answer]);
                let pane = &self.agents[agent].pane;
                pane.enter(&hint);
                wait_until("the hint to leave the input box", || pane.format("#{cursor_x}") == "2");
                gate.open();
            }
            "steer" | "late steer" => {
                let gate = Gate::default();
                let last_step = if kind == "steer" { who } else { Step::say("too soon") };
                self.mention(agent, |_| vec![Step::Wait(gate.clone()), last_step]);
                sandbox.model.wait_to_see(cli, &self.mentions[number].mark);
                let mark = format!("job-{:04}.", number + 1);
                sandbox.model.on(cli, &mark, [answer]);
                let correction = format!("@{} {mark}", self.agents[agent].handle);
                let id = sandbox.run(&["send", "--steer", "--json", &correction]).json()["id"].as_str().unwrap().into();
                self.mentions.push(Mention { agent, mark, id, expected: Some((ending, words.clone())) });
                self.dice.dither();
                gate.open();
            }
            "blocking hook" => {
                sandbox.write(&format!("guard-{cli}"), "");
                self.mention(agent, |_| Vec::new());
                (ending, words) = ("failed blocked", String::new());
            }
            "stop hook" => {
                sandbox.write(&format!("lint-{cli}"), "");
                self.mention(agent, |_| vec![answer]);
            }
            "cut" => {
                self.mention(agent, |_| vec![Step::Stop(words.clone(), "max_tokens")]);
                ending = "failed cut_short";
            }
            "subagent" => {
                let gate = Gate::default();
                let job = format!("errand {number}.");
                let (start, launched) = if cli == "claude" {
                    sandbox.model.on(cli, "</task-id>", [answer]);
                    sandbox.model.on(cli, &job, [Step::Wait(gate.clone())]);
                    let input = json!({"description": "errand", "prompt": job, "subagent_type": "general-purpose"});
                    (Step::Tool("Agent", input), "Async agent launched")
                } else {
                    sandbox.model.on(cli, &job, [Step::Wait(gate.clone()), answer]);
                    let input = json!({"message": job, "task_name": format!("errand_{number}"), "fork_turns": "none"});
                    (Step::Tool("collaboration.spawn_agent", input), r#"{"task_name""#)
                };
                let started = format!("started {number}.");
                sandbox.model.on(cli, launched, [Step::say(&started)]);
                self.mention(agent, |_| vec![start]);
                wait_until("the first words", || self.agents[agent].said().contains(&started));
                self.dice.dither();
                gate.open();
            }
            _ => {
                sandbox.model.on_compaction(cli, &format!("digest {number}."), answer);
                self.mention(agent, |_| vec![Step::FillContext(Box::new(who))]);
            }
        }
        self.mentions[number].expected = Some((ending, words));
    }

    fn mention(&mut self, agent: usize, steps: impl FnOnce(&str) -> Vec<Step>) -> String {
        let mark = format!("job-{:04}.", self.mentions.len());
        let id = self.agents[agent].ask(&mark, steps(&mark));
        self.mentions.push(Mention { agent, mark, id: id.clone(), expected: None });
        id
    }

    fn plain(&mut self, agent: usize) {
        let reply = [Step::say, Step::send][self.dice.roll(2) as usize];
        self.mention(agent, |mark| vec![reply(&format!("done {}", mark.replace("job", "no")))]);
    }

    /// One kind of trouble for one agent, often with traffic to the other as well.
    fn round(&mut self, total: usize) {
        let (first, agent) = (self.mentions.len(), self.dice.roll(2) as usize);
        let (sandbox, handle) = (self.sandbox, self.agents[agent].handle);
        let has_room = total - first >= 3;
        if has_room && self.dice.roll(2) == 0 {
            self.plain(1 - agent);
        }
        let kinds = [
            "none",
            "draft",
            "menu",
            "permission",
            "several permissions",
            "resize",
            "interrupt",
            "escape",
            "API error",
            "server kill",
            "early word",
            "hint",
            "steer",
            "late steer",
            "blocking hook",
            "stop hook",
            "cut",
            "subagent",
            "compaction",
        ];
        let kind = kinds[if has_room { self.dice.roll(kinds.len() as u64) as usize } else { 0 }];
        *self.trouble.entry(kind).or_default() += 1;
        match kind {
            "draft" => {
                let is_early = self.dice.roll(2) == 0;
                if is_early {
                    self.agents[agent].pane.paste(DRAFT);
                }
                self.plain(agent);
                self.dice.dither();
                let pane = &self.agents[agent].pane;
                if !is_early {
                    pane.paste(DRAFT);
                }
                wait_until("the draft", || pane.screen().contains(DRAFT));
                self.dice.dither();
                pane.press(&["C-u"]);
                wait_until("the draft to go", || {
                    !pane.screen().lines().any(|line| line.starts_with(['❯', '›']) && line.contains(DRAFT))
                });
            }
            "menu" => {
                // An interrupted input may be back in the input box, and only the next mention clears it.
                let id = self.mention(agent, |_| Vec::new());
                self.agents[agent].wait_for(&id, "answered");
                self.agents[agent].pane.enter("/model");
                self.agents[agent].wait_for_state("needs_you");
                let id = self.mention(agent, |_| Vec::new());
                self.agents[agent].wait_for(&id, "held dialog");
                self.agents[agent].pane.press(&["Escape"]);
            }
            "permission" => {
                let file = format!("file-{first}");
                let id = self.mention(agent, |_| vec![Step::Shell(format!("touch {file}"))]);
                self.agents[agent].wait_for(&id, "delivered");
                self.plain(agent);
                let request = wait_for("the request", || {
                    Some(sandbox.member(handle)["request"].clone()).filter(|request| request["kind"] == "permission")
                });
                self.dice.dither();
                match ["allow", "deny", "in the pane"][self.dice.roll(3) as usize] {
                    "in the pane" => self.agents[agent].pane.press(&["Escape"]),
                    verdict => {
                        sandbox.run(&[verdict, "--request", request["id"].as_str().unwrap()]).ok();
                        self.allowed.extend((verdict == "allow").then_some(file));
                    }
                }
            }
            "several permissions" => {
                let files = ["a", "b", "c"].map(|letter| format!("file-{first}{letter}"));
                let calls = files.iter().map(|file| Step::Shell(format!("touch {file}"))).collect();
                self.mention(agent, |_| vec![Step::Together(calls)]);
                for _ in &files {
                    let request = wait_for("a request", || self.agents[agent].permission_requests().pop());
                    self.dice.dither();
                    sandbox.run(&["allow", request["label"].as_str().unwrap()]).ok();
                }
                self.allowed.extend(files);
            }
            "resize" => {
                let [width, height] = [90 + self.dice.roll(120), 30 + self.dice.roll(30)].map(|size| size.to_string());
                self.plain(agent);
                sandbox.tmux(&["resize-window", "-t", &format!("={}:", self.session), "-x", &width, "-y", &height]);
                self.plain(agent);
            }
            "interrupt" => {
                self.mention(agent, |_| vec![Step::Wait(Gate::default())]);
                self.dice.dither();
                sandbox.run(&["interrupt", handle]).ok();
            }
            "escape" => {
                self.mention(agent, |_| vec![Step::Wait(Gate::default())]);
                sandbox.model.wait_to_see(self.agents[agent].cli, &self.mentions.last().unwrap().mark);
                self.dice.dither();
                self.agents[agent].pane.press(&["Escape"]);
            }
            "API error" => {
                let status = [400, 429][self.dice.roll(2) as usize];
                self.mention(agent, |_| vec![Step::Fail(status)]);
            }
            "server kill" => {
                self.plain(agent);
                self.dice.dither();
                kill(sandbox.pid(&["agent-room serve"]), Signal::KILL);
                self.plain(agent);
            }
            "none" => self.plain(agent),
            _ => self.trouble_in_turn(agent, kind),
        }
        for Mention { agent, id, mark, .. } in &self.mentions[first..] {
            let is_open =
                |state: &serde_json::Value| ["queued", "held", "sending", "delivered"].iter().any(|open| state == open);
            wait_until(&format!("{mark} to end after {kind}"), || {
                self.agents[*agent].receipts(id).last().is_some_and(|receipt| !is_open(&receipt["state"]))
            });
        }
        wait_until("both to rest", || {
            self.agents.iter().all(|agent| {
                ["idle", "failed"].iter().any(|state| sandbox.member(agent.handle)["agent"]["state"] == *state)
            })
        });
    }

    fn judge(&self) {
        let log = self.sandbox.log("shop");
        let mut endings: BTreeMap<String, usize> = BTreeMap::new();
        let mut faults = Vec::new();
        for Mention { agent, mark, id, expected } in &self.mentions {
            let last = &log.iter().rfind(|event| event["delivery"]["messageId"] == **id).unwrap()["delivery"];
            let ending = format!("{} {}", last["state"].as_str().unwrap(), last["reason"].as_str().unwrap_or_default());
            *endings.entry(ending.trim().into()).or_default() += 1;
            // A request repeats a prompt that the model has not answered, so prompts are counted by their tags.
            let turns = self.sandbox.model.saw(self.agents[*agent].cli, mark);
            let prompts = turns.iter().flat_map(|turn| turn.text.split("[agent-room] You are"));
            let asks = |prompt: &&str| {
                prompt.split_once("For you to answer").is_some_and(|(_, request)| request.contains(mark))
            };
            let tags: std::collections::HashSet<&str> =
                prompts.filter(asks).filter_map(|prompt| prompt.lines().next()).collect();
            let is_expected = [
                "answered ",
                "cancelled ",
                "failed interrupted",
                "failed denied",
                "failed api_error",
                "failed usage_limit",
            ]
            .contains(&&*ending);
            let is_expected = expected.as_ref().map_or(is_expected, |(right_ending, _)| ending == *right_ending);
            let last_reply_id = last["replyIds"].as_array().and_then(|ids| ids.last());
            let last_reply = last_reply_id.and_then(|id| log.iter().find(|event| event["message"]["id"] == *id));
            let last_words = last_reply.and_then(|event| event["message"]["content"].as_str()).unwrap_or_default();
            if expected.as_ref().is_some_and(|(_, words)| !last_words.contains(words)) {
                faults.push(format!("{mark} has {last_words:?} for its answer"));
            }
            if last["state"] == "answered" && last_reply.is_none() {
                faults.push(format!("{mark} was answered with no reply"));
            }
            match tags.len() {
                2.. => faults.push(format!("{mark} was delivered twice")),
                0 if ending == "answered " => faults.push(format!("{mark} was answered unseen")),
                _ if !is_expected => faults.push(format!("{mark} ended as {ending}")),
                _ => {}
            }
            let reply = format!("done {}", mark.replace("job", "no"));
            if log.iter().filter(|event| event["message"]["content"] == *reply).count() > 1 {
                faults.push(format!("{mark} was answered twice"));
            }
        }
        let files = std::fs::read_dir(&self.sandbox.project)
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap());
        let mut made: Vec<String> = files.filter(|name| name != ".git").collect();
        made.sort();
        let mut allowed = self.allowed.clone();
        allowed.sort();
        faults.extend((made != allowed).then(|| format!("{made:?} were made, and {allowed:?} allowed")));
        faults.extend(
            self.agents
                .iter()
                .filter(|agent| agent.saw(DRAFT) > 0)
                .map(|agent| format!("{} was sent a draft", agent.cli)),
        );
        println!(
            "endings: {endings:?}\ncommands allowed: {}, run: {}\nfaults: {faults:?}",
            self.allowed.len(),
            made.len()
        );
        assert!(faults.is_empty());
    }
}
