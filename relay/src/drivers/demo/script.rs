//! What the demo agent says. No model is involved, and each answer says so.

use agent_room_protocol::text;

pub struct Plan {
    pub request: String,
    pub reply: String,
    pub slow: bool,
}

/// Reads one of the room's prompts. Anything else was typed in the pane, and gets no plan.
pub fn plan(prompt: &str) -> Option<Plan> {
    let tag = prompt.strip_prefix("[agent-room]")?.lines().last()?.split_inclusive("] ").next()?;
    if let Some((_, brief)) = prompt.split_once(&format!("{tag}Your work:\n")) {
        return Some(work(brief));
    }
    let (context, request) = prompt.split_once(&format!("{tag}For you to answer:\n"))?;
    let last_message = |part: &str| {
        let (speaker, body) =
            part.split(&format!("\n{tag}")).filter_map(|section| section.split_once("):\n")).last()?;
        Some((
            speaker.trim_start_matches(tag).rsplit_once(" (")?.0.to_owned(),
            text::one_line(body, 60).replace('`', "'"),
        ))
    };
    let (asker, request) = last_message(request)?;
    let mut reply = format!("**Demo reply**, scripted: {asker} asked `{request}`.");
    reply += &match last_message(context) {
        Some((speaker, words)) => format!(" My context ends with {speaker}'s `{}`.", words.replace("**", "")),
        None => " A real agent would work on that now.".into(),
    };
    Some(Plan { slow: request.contains("slow"), request, reply })
}

/// At a gate it objects once, so that a flow shows its loop.
fn work(brief: &str) -> Plan {
    let request = brief.lines().next().unwrap_or_default().to_owned();
    let is_first = !request.contains(", round ") || request.contains(", round 1:");
    let (opening, rest) = match (brief.contains("APPROVE or REJECT"), brief.contains("SCORE: N/100"), is_first) {
        (true, _, true) => ("REJECT\n", "A real agent would say what is wrong."),
        (true, _, false) => ("APPROVE\n", "A real agent would have checked the changes."),
        (_, true, true) => ("SCORE: 70/100\n", "A real agent would say what is missing."),
        (_, true, false) => ("SCORE: 95/100\n", "A real agent would have read it again."),
        (.., true) => ("", "A real agent would do that now."),
        (.., false) => ("", "A real agent would take up the feedback now."),
    };
    Plan { reply: format!("{opening}**Demo reply**, scripted. {rest}"), slow: brief.contains("slow"), request }
}
