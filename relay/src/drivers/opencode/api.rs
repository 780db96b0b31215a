//! The requests that we make to OpenCode's API, and their replies.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    drivers::json::text_at,
    prompt::{Prompt, Reader},
};

/// What a request is for. Its reply carries this back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    ListAgents,
    OpenSession,
    CreateSession,
    StartTurn,
    Steer,
    /// The events say what has come of the request.
    Other,
}

#[derive(Debug, Serialize)]
pub struct Request {
    pub purpose: Purpose,
    pub method: &'static str,
    pub path: String,
    pub body: Option<Value>,
}

#[derive(Deserialize)]
pub struct Reply {
    pub purpose: Purpose,
    /// It is zero if the request did not get as far as a response.
    pub status: u16,
    #[serde(default)]
    pub body: Value,
}

/// The agent and the model that a prompt is for. OpenCode has a default for each.
#[derive(Clone, Default, Serialize)]
pub struct Choice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    #[serde(rename = "providerID")]
    pub provider: String,
    #[serde(rename = "modelID", alias = "id")]
    pub id: String,
}

impl Choice {
    /// What a session has last used.
    pub fn of_session(session: &Value) -> Self {
        Self {
            agent: session["agent"].as_str().map(String::from),
            model: Model::deserialize(&session["model"]).ok(),
            variant: session["model"]["variant"].as_str().filter(|variant| *variant != "default").map(String::from),
        }
    }

    pub fn or(self, other: Self) -> Self {
        let with_model = if self.model.is_some() { self.clone() } else { other.clone() };
        Self { agent: self.agent.or(other.agent), ..with_model }
    }
}

impl Request {
    pub fn list_agents() -> Self {
        Self { purpose: Purpose::ListAgents, method: "GET", path: "/agent".into(), body: None }
    }

    pub fn open_session(session: &str) -> Self {
        Self { purpose: Purpose::OpenSession, method: "GET", path: format!("/session/{session}"), body: None }
    }

    pub fn create_session() -> Self {
        Self::post(Purpose::CreateSession, "/session".into(), json!({}))
    }

    pub fn prompt(purpose: Purpose, session: &str, choice: &Choice, parts: Vec<Value>) -> Self {
        let mut body = json!(choice);
        body["parts"] = parts.into();
        Self::post(purpose, format!("/session/{session}/prompt_async"), body)
    }

    pub fn compact(session: &str, model: &Model) -> Self {
        Self::post(Purpose::StartTurn, format!("/session/{session}/summarize"), json!(model))
    }

    pub fn abort(session: &str) -> Self {
        Self::post(Purpose::Other, format!("/session/{session}/abort"), json!({}))
    }

    pub fn allow(request: &Value) -> Self {
        Self::reply_to_permission(request, json!({"reply": "once"}))
    }

    /// With a message for the model the turn goes on, and without one it ends.
    pub fn reject(request: &Value, message: Option<&str>) -> Self {
        let mut body = json!({"reply": "reject"});
        if let Some(message) = message {
            body["message"] = message.into();
        }
        Self::reply_to_permission(request, body)
    }

    pub fn reject_question(question: &str) -> Self {
        Self::post(Purpose::Other, format!("/question/{question}/reject"), json!({}))
    }

    fn reply_to_permission(request: &Value, body: Value) -> Self {
        Self::post(Purpose::Other, format!("/permission/{}/reply", text_at(request, "/id")), body)
    }

    fn post(purpose: Purpose, path: String, body: Value) -> Self {
        Self { purpose, method: "POST", path, body: Some(body) }
    }
}

impl Reply {
    pub fn error(&self) -> Option<String> {
        (!(200..300).contains(&self.status)).then(|| error_message(&self.body))
    }

    pub fn is_not_found(&self) -> bool {
        self.status == 404
    }
}

/// The words of one of OpenCode's errors, less any stack trace.
pub fn error_message(error: &Value) -> String {
    let message = error["data"]["message"].as_str().or(error["message"].as_str()).or(error.as_str());
    let message = message.map_or_else(|| error.to_string(), String::from);
    message.split("\n    at ").next().unwrap_or_default().into()
}

pub fn text_part(prompt: &Prompt<'_>) -> Value {
    json!({"type": "text", "text": prompt.render(Reader::EXACT)})
}

pub fn parts_with_images(prompt: &Prompt<'_>) -> Vec<Value> {
    let mut parts = vec![text_part(prompt)];
    for image in prompt.images() {
        let Some(data) = image.base64() else { continue };
        let url = format!("data:{};base64,{data}", image.media_type);
        let name = image.path.file_name().unwrap_or_default().to_string_lossy();
        parts.push(json!({"type": "file", "mime": image.media_type, "filename": name, "url": url}));
    }
    parts
}
