//! A model that rejects tools, ignores them, or is given none.

use std::fs;

use super::{
    ask, ask_with, notices, served_project,
    server::{Server, error, not_found, say},
};
use crate::harness::assert_has;

/// It rejects a change to straw. `with_tools` is its answer to a request that offers tools.
fn reviewer(with_tools: Option<String>) -> Server {
    Server::start(move |request| match &with_tools {
        _ if !request.is_chat() => not_found(),
        Some(response) if request.has_tools() => response.clone(),
        _ if request.text().contains("+straw") => say("<think>APPROVE</think>REJECT\nStraw burns."),
        _ => say("APPROVE"),
    })
}

#[test]
fn it_reviews_the_diff_in_its_prompt() {
    for (with_tools, notice) in [
        (None, ""),
        (Some(error(400, "", "small does not support tools")), "HTTP 400: small does not support tools"),
        (Some(error(500, "", "tools param requires --jinja flag")), "HTTP 500: tools param requires"),
        (Some(say(r#"<tool_call>{"name": "verdict", "arguments": {}}"#)), "it writes its calls as text"),
    ] {
        let server = reviewer(with_tools);
        let sandbox = served_project(&server, "");
        fs::write(sandbox.project.join("roof.txt"), "straw\n").unwrap();
        assert_has(&sandbox.run(&["review"]).fails(3, "rejected").stdout, "Straw burns.");
        fs::write(sandbox.project.join("roof.txt"), "tiles\n").unwrap();
        sandbox.run(&["review"]).ok();
        if !notice.is_empty() {
            assert_has(&notices(&sandbox), &format!("@m answers without tools, so it reads no files: {notice}"));
        }
    }
}

#[test]
fn with_tools_off_it_chats_and_gets_attached_text_in_its_prompt() {
    let server = Server::replying([say("Fine")]);
    let sandbox = served_project(&server, "tools = false");
    assert_eq!(ask(&sandbox, "hello").summary, "answered: Fine");

    sandbox.write("plan.txt", "use copper nails");
    fs::write(sandbox.home.join("dot.png"), crate::harness::PNG).unwrap();
    let [plan, dot] = ["plan.txt", "dot.png"].map(|name| sandbox.home.join(name).display().to_string());
    let turn = ask_with(&sandbox, &["--file", &plan, "--file", &dot], "good?");
    assert_eq!(turn.summary, "answered partly_seen (it cannot read dot.png): Fine");
    let chats = server.chats();
    assert_has(&chats[1].text(), "use copper nails");
    assert!(chats.iter().all(|chat| !chat.has_tools() && !chat.text().contains("agent_room")));
}
