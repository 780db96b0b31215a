//! What every driver must do on its real CLI, in a pane and headless. docs/agents.md has the same in a table.
//!
//! Starting a CLI is most of a test's time, so each test starts one and takes it through several checks.

mod chat;
mod permissions;

use crate::harness::{Agent, Sandbox, Step};

/// One way of running one CLI.
#[derive(Clone, Copy)]
struct Driver {
    cli: &'static str,
    is_headless: bool,
}

impl Driver {
    /// Whether a correction joins the running turn. Otherwise the turn is interrupted and continued.
    fn can_steer(self) -> bool {
        !matches!((self.cli, self.is_headless), ("gemini" | "copilot" | "model", true))
    }

    fn can_compact(self) -> bool {
        self.cli != "gemini"
    }

    fn sandbox(self) -> Sandbox {
        if self.cli == "model" { Sandbox::new() } else { Sandbox::new().with_cli(self.cli) }
    }

    /// Opens a room with one agent. `keys` end its table in the team file.
    fn open<'a>(self, sandbox: &'a Sandbox, keys: &str) -> Agent<'a> {
        let team = sandbox.up(&format!("[agents.a]\ncli = '{}'\nheadless = {}\n{keys}", self.cli, self.is_headless));
        let mut agent = sandbox.agent("a", self.cli);
        if !self.is_headless {
            agent.pane = team.pane(1);
        }
        agent.wait_for_state("idle");
        agent
    }
}

fn who() -> Step {
    Step::Room("who", serde_json::json!({}))
}

/// How many permission requests the human has been shown.
fn requests(sandbox: &Sandbox) -> usize {
    let requests = sandbox.log("shop").into_iter().map(|event| event["request"].clone());
    requests.filter(|request| request["kind"] == "permission" && request["state"] == "open").count()
}

/// Makes the tests `CLI::WAY::NAME`.
macro_rules! conforms {
    ($($cli:ident: $($way:ident),+;)+) => {$(
        mod $cli {$(
            mod $way {
                conforms!(tests of $cli $way:
                    chat::answers_and_keeps_its_conversation,
                    chat::fails_stops_and_is_steered,
                    permissions::read_only_cannot_write,
                    permissions::ask_brings_each_request_to_the_room,
                    permissions::edit_does_a_task_in_its_own_folder,
                    permissions::all_asks_nothing_and_the_sandbox_holds);
            }
        )+}
    )+};
    (tests of $cli:ident $way:ident: $($file:ident::$name:ident),+) => {$(
        #[test]
        #[ignore = "needs the real CLIs: run scripts/test"]
        fn $name() {
            let driver = crate::conformance::Driver { cli: stringify!($cli), is_headless: stringify!($way) == "headless" };
            crate::conformance::$file::$name(driver);
        }
    )+};
}

conforms! {
    claude: pane, headless;
    codex: pane, headless;
    gemini: headless;
    opencode: pane, headless;
    pi: pane, headless;
    copilot: pane, headless;
    qwen: pane, headless;
}

/// A bare model has no CLI, no conversation of its own and no permissions. `bare_model/` tests what it has instead.
#[test]
fn a_bare_model_fails_stops_and_is_steered() {
    chat::fails_stops_and_is_steered(Driver { cli: "model", is_headless: true });
}
