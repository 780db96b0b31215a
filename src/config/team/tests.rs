use agent_room_relay::Cli;

use super::{describe::describe, *};
use crate::config::toml_file::Source;

const CLEAN: &str = r#"room = "shop"
max_handoffs = 3

[agents.cc]
cli = "claude"
role = """
You write
the code."""
args = ["--model", "Opus"]
may_call = ["小明"]

[agents."小明"]
cli = "codex"
mode = "people"
context = 0
headless = true
"#;

/// The project's folder is `/`, so that results do not depend on where the file lies.
fn read(bytes: impl AsRef<[u8]>) -> Result<Team, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    std::fs::write(&path, bytes).unwrap();
    std::fs::write(folder.path().join("role.md"), "\u{feff}You write\r\nthe code.\r\n").unwrap();
    let team = Source::read(&path).and_then(|source| TeamFile { source, project: "/".into() }.team());
    team.map_err(|error| format!("{error:#}").replace(&format!("{}/", folder.path().display()), ""))
}

#[test]
fn what_the_human_is_shown() {
    insta::assert_snapshot!(describe(&read(CLEAN).unwrap()));
}

#[test]
fn a_file_as_people_save_or_type_it_reads_like_a_clean_one() {
    let swap = |old: &str, new: &str| {
        assert!(CLEAN.contains(old), "{old}");
        CLEAN.replace(old, new)
    };
    for variant in [
        format!("\u{feff}{}", swap("\n", "\r\n")),
        CLEAN.trim_end().into(),
        swap("[agents.cc]\ncli = \"claude\"", "[Agents.cc]\nCLI = \"Claude\""),
        swap("may_call = [\"小明\"]", "May-Call = \"＠小明\""),
        swap("max_handoffs", "maxHandoffs"),
        swap("\"people\"", "'PEOPLE'"),
        swap("role = \"\"\"\nYou write\nthe code.\"\"\"", "role_file = \"role.md\""),
    ] {
        assert_eq!(read(&variant), read(CLEAN), "{variant}");
    }
}

#[test]
fn each_mistake_has_its_file_its_line_and_a_way_out() {
    let agent = |lines: &str| format!("[agents.cc]\ncli = \"claude\"\n{lines}");
    let of_kind = |cli: &str, lines: &str| format!("[agents.x]\ncli = \"{cli}\"\n{lines}");
    let mistakes = [
        "max_handofs = 2".into(),
        "max_handoffs = -1".into(),
        "[agent.cc]".into(),
        "[[agents]]\ncli = \"claude\"".into(),
        "[agents.cc]\nrole = \"x\"".into(),
        "[agents.小明]".into(),
        "[agents.all]".into(),
        "room = “shop”".into(),
        of_kind("cluade", ""),
        agent("max_handoffs = 2"),
        agent("rol = \"x\""),
        agent("CLI = \"codex\""),
        agent("may_call = [\n\"cc\",\n\"cd\"]"),
        agent("args = \"--model opus\""),
        agent("headless = \"yes\""),
        agent("mode = \"mention\""),
        agent("cwd = \"/no/such\""),
        agent("role_file = \"gone.md\""),
        agent("command = [\"x\"]"),
        agent("remote = true\nargs = []"),
        agent("[agents.CC]"),
        agent("may_call = [\"sh\"]\n[agents.sh]\ncli = \"shell\""),
        of_kind("gemini", "headless = false"),
        of_kind("acp", ""),
        of_kind("command", "command = [\"llm\"]"),
        of_kind("custom", "command = [\"x\"]"),
        of_kind("custom", "command = [\"x\"]\nready = '.*'"),
        of_kind("custom", "command = [\"x\"]\nready = \"\\$ \""),
    ];
    let said = mistakes.map(|file: String| read(file).unwrap_err());
    insta::assert_snapshot!(said.join("\n"));
    let wide: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide).unwrap_err(), "agent-room.toml is not UTF-8 text; save it as UTF-8");
}

#[test]
fn what_init_writes_is_a_team_with_its_comments_in_or_out() {
    let written = template::for_clis(&Cli::PRODUCTS);
    assert_eq!(read(&written).unwrap().agents.len(), 3);
    let all = read(written.replace("# ro", "ro").replace("# [", "[").replace("# cli", "cli")).unwrap();
    assert_eq!((all.agents.len(), all.agents[1].settings.role.is_some()), (4, true));
}
