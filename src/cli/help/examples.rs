//! The examples in the commands' long help. A test parses each `agent-room` command in them.

pub const FIRST_STEPS: &str = r#"Examples:
  agent-room trio --demo                    # try it with no account
  agent-room trio                           # chat with your agents
  agent-room task new "add retries"         # hand work over
  agent-room flow run review "add a cache"  # one writes, one reviews
  agent-room status                         # see what needs you
  agent-room web                            # use the room in a browser"#;

pub const TRIO: &str = "Examples:
  agent-room trio --demo       # two scripted agents, which need no account
  agent-room trio --here       # no tmux: one terminal tab for each agent
  agent-room trio --resume     # continue the agents' last conversations
  agent-room trio --cc-arg=--model --cc-arg=opus";

pub const UP: &str = "Examples:
  agent-room init              # write agent-room.toml, which you can edit
  agent-room up
  agent-room up --resume       # continue the agents' last conversations";

pub const HOST: &str = "Examples:
  agent-room host                      # the prompt, in this terminal
  agent-room host --port 0 < /dev/null # only the server, on a free port";

pub const SEND: &str = r#"Examples:
  agent-room send "@cc the build is red"
  agent-room send --file error.png "@cc what does this mean?"
  git diff | agent-room send --wait --stdin "@codex review this""#;

pub const TASK: &str = r#"Examples:
  agent-room task new --branch --check "cargo test" "add retries"
  agent-room task wait 1       # print the result when there is one
  agent-room task diff 1
  agent-room task land 1       # commit the change to your branch"#;

pub const TASK_NEW: &str = r#"Examples:
  agent-room task new "add retries to the uploader"
  agent-room task new --branch --check "cargo test" --land "add retries"
  agent-room task new -a cc -a codex --wait "speed up the parser"
  agent-room task new --stdin < spec.md"#;

pub const TASK_ANSWER: &str = r#"Examples:
  agent-room task answer 1 "use Postgres"
  agent-room task answer 1 allow
  agent-room task answer 1 deny "do not touch the lock file""#;

pub const TASK_RERUN: &str = r#"Examples:
  agent-room task note 1 "stop after three tries"
  agent-room task rerun 1 --agent codex
  agent-room task rerun --failed"#;

pub const TASK_LAND: &str = "Examples:
  agent-room task land 1 2 3   # one after the other
  agent-room task land 1 --pr  # open a pull request instead";

pub const TASK_UNDO: &str = "Examples:
  agent-room task undo 1           # show what would change
  agent-room task undo 1 --apply
  agent-room task redo 1 --apply   # put the changes back";

pub const FLOW: &str = r#"Examples:
  agent-room flow list
  agent-room flow run review "add a cache"
  agent-room flow show review"#;

pub const FLOW_RUN: &str = r#"Examples:
  agent-room flow run review --as reviewer=codex "add a cache"
  agent-room flow run review --check "npm test" --land --wait "add a cache""#;

pub const REVIEW: &str = "Examples:
  agent-room review                # everything that is not committed
  agent-room review --staged       # as a line of .git/hooks/pre-commit
  agent-room review --base main --agent codex";

pub const STATUS: &str = "Examples:
  agent-room status --all          # every project
  agent-room status --json | jq .needs";

pub const WEB: &str = "Examples:
  agent-room web
  agent-room web --no-open         # only print the link";

pub const TAIL: &str = r#"Examples:
  agent-room tail --since 2h
  agent-room tail -f --json | jq -c 'select(.type == "delivery")'"#;

pub const ALLOW: &str = "Examples:
  agent-room allow                 # the request that is open now
  agent-room allow r7 --always     # request r7, and the same from now on";

pub const DENY: &str = r#"Examples:
  agent-room deny
  agent-room deny @cc "use the staging database""#;

pub const ADD: &str = r#"Examples:
  agent-room add codex reviewer --role "You review every change."
  agent-room add claude --headless -- --model opus"#;

pub const RUN: &str = "Examples:
  agent-room run claude --name reviewer
  agent-room run codex --here";

pub const SEARCH: &str = r#"Examples:
  agent-room search "upload queue" --from cc --since 3d
  agent-room search --any-order postgres migration
  agent-room search --regex 'time-?outs?' --json"#;

pub const COMPLETIONS: &str = "Examples:
  agent-room completions fish > ~/.config/fish/completions/agent-room.fish";
