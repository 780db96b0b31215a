//! Headless Chromium, through the scenarios in `tests/node/page`.

use super::{Process, Sandbox, node_tools};

const BROWSERS: [&str; 4] =
    ["chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"];

impl Sandbox {
    /// Gives what the scenario wrote to stderr.
    pub fn play(&self, scenario: &str) -> String {
        let chromium = BROWSERS.iter().find_map(|name| which::which(name).ok());
        let mut node = self.command("node");
        node.arg(node_tools().join("page/run.js")).arg(scenario);
        node.env("CHROMIUM", chromium.expect("Chromium is missing; run scripts/test"))
            .env("CHROMIUM_PATH", std::env::var_os("PATH").unwrap());
        // Each of a scenario's waits has a deadline of its own.
        let mut process = Process::start(&mut node);
        assert!(process.child.wait().unwrap().success(), "{}", process.stderr());
        process.stderr()
    }
}
