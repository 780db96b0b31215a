//! The soak: many mentions to the real CLIs amid random trouble. docs/delivery.md has its method and result.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "e2e/harness/mod.rs"]
mod harness;

use std::{collections::BTreeMap, time::Instant};

use harness::{Agent, Gate, Sandbox, Step, dice::Dice, kill, wait_for, wait_until};
use rustix::process::Signal;

const DRAFT: &str = "half-typed-draft";

struct Mention {
    agent: usize,
    mark: String,
    id: String,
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
    let trio = sandbox.trio(&["--cc-arg=--permission-mode=manual"]);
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

impl Soak<'_> {
    fn mention(&mut self, agent: usize, steps: impl FnOnce(&str) -> Vec<Step>) -> String {
        let mark = format!("job-{:04}.", self.mentions.len());
        let id = self.agents[agent].ask(&mark, steps(&mark));
        self.mentions.push(Mention { agent, mark, id: id.clone() });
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
            _ => self.plain(agent),
        }
        for Mention { agent, id, mark } in &self.mentions[first..] {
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
        for Mention { agent, mark, id } in &self.mentions {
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
