//! What the human types in the web UI, other than messages: `/commands`, and keys for an agent's terminal.

use std::sync::Arc;

use agent_room_protocol::{Role, link::Keystrokes};
use axum::{Json, extract::State};
use serde::Deserialize;

use super::markdown::{self, Token};
use crate::server::{
    app::App,
    auth::browser::Browser,
    blocking::blocking,
    error::ApiError,
    http::extract::{InRoom, JsonBody, JsonResult, Params, PermittedRoom, TextBody},
    typed_commands::TypedLine,
};

/// Answers with what the command has to say, or with null if the line is a message after all.
pub async fn run_command(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    browser: Browser,
    JsonBody(line): JsonBody<TypedLine>,
) -> JsonResult<Option<String>> {
    app.typed_commands.run(room, browser.name, line).await.map(Json)
}

#[derive(Deserialize)]
pub struct KeysForAgent {
    agent: String,
    #[serde(flatten)]
    keys: Keystrokes,
}

pub async fn press_keys(
    InRoom(room): InRoom,
    browser: Browser,
    JsonBody(KeysForAgent { agent, keys }): JsonBody<KeysForAgent>,
) -> JsonResult<()> {
    if !browser.can_type {
        return Err(ApiError::Forbidden("only a browser on the room's own machine can type into a terminal".into()));
    }
    room.writer.act(move |room| room.press_keys(&agent, keys)).await.map(Json)
}

#[derive(Deserialize)]
pub struct Authorship {
    author: Role,
}

pub async fn render_markdown(
    _: PermittedRoom,
    Params(Authorship { author }): Params<Authorship>,
    TextBody(text): TextBody,
) -> JsonResult<Vec<Token>> {
    blocking(move || Ok(Json(markdown::tokens(&text, author)))).await
}

#[derive(Deserialize)]
pub struct Language {
    /// What follows a code fence, or a file's extension.
    language: String,
}

pub async fn highlight_code(
    _: PermittedRoom,
    Params(Language { language }): Params<Language>,
    TextBody(code): TextBody,
) -> JsonResult<Vec<Token>> {
    blocking(move || Ok(Json(markdown::code_tokens(&language, &code)))).await
}
