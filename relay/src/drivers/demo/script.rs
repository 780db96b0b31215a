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
