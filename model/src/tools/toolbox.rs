//! All of a model's tools: their declarations, and carrying out a call.

use std::path::{Path, PathBuf};

use agent_room_mcp::{SERVER_NAME, ToolName, Tools};
use agent_room_protocol::activity::StepKind;
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    file_tools::{FileTool, path_in},
    folder::Folder,
};
use crate::{job::Event, reporter::Reporter};

pub struct Toolbox {
    room: Tools,
    room_tools: Vec<ToolName>,
    pub folder: Folder,
    reporter: Reporter,
    /// The paths as the model gave them.
    read_files: Vec<PathBuf>,
    has_read_room: bool,
}

impl Toolbox {
    pub async fn new(room: Tools, folder: Folder, reporter: Reporter) -> Self {
        let room_tools = room.available().await;
        Self { room, room_tools, folder, reporter, read_files: Vec::new(), has_read_room: false }
    }

    pub fn declarations(&self) -> Vec<Value> {
        let mut declarations = Vec::new();
        for tool in FileTool::ALL {
            declarations.push(declare(tool.name(), tool.description(), tool.parameters()));
        }
        for tool in &self.room_tools {
            let schema = tool.schema();
            let description = schema.description.as_deref().unwrap_or_default();
            declarations.push(declare(tool.as_str(), description, json!(*schema.input_schema)));
        }
        declarations
    }

    /// Whether the text is a call that the model has written out, because it cannot make one.
    pub fn is_call_in_words(&self, text: &str) -> bool {
        let starts_like_call = text.trim_start().starts_with(['{', '[', '<', '`']);
        let compact: String = text.split_whitespace().collect::<String>().replace(&format!("{SERVER_NAME}."), "");
        let mut names = FileTool::ALL.into_iter().map(FileTool::name).chain(self.room_tools.iter().map(|t| t.as_str()));
        starts_like_call && names.any(|name| compact.contains(&format!("\"name\":\"{name}\"")))
    }

    /// A failure is a result too, so that the model gets to read it.
    pub async fn call(&mut self, name: &str, arguments: Option<Value>, max_bytes: usize) -> String {
        self.try_call(name, arguments, max_bytes).await.unwrap_or_else(|error| format!("Error: {error:#}"))
    }

    async fn try_call(&mut self, name: &str, arguments: Option<Value>, max_bytes: usize) -> Result<String> {
        let arguments = arguments.context("the arguments must be a JSON object")?;
        // Prompts write `agent_room.who`, and the API allows no dot in a name.
        let name = name.strip_prefix(SERVER_NAME).map_or(name, |rest| rest.trim_start_matches(['.', '_']));
        if let Some(tool) = FileTool::ALL.into_iter().find(|tool| tool.name() == name) {
            let (kind, text) = tool.step(&arguments);
            self.reporter.send(&Event::Tool(name.into()));
            self.reporter.step(kind, &text);
            let result = tool.call(&mut self.folder, &arguments, max_bytes)?;
            self.read_files.push(path_in(&arguments).into());
            return Ok(result);
        }
        let tool = ToolName::parse(name).filter(|tool| self.room_tools.contains(tool));
        let tool = tool.with_context(|| format!("you have no tool named {name}"))?;
        let whole_name = format!("{SERVER_NAME}.{name}");
        self.reporter.step(StepKind::Tool, &whole_name);
        self.reporter.send(&Event::Tool(whole_name));
        self.has_read_room |= tool == ToolName::CatchUp;
        self.room.call(tool, arguments).await
    }

    pub fn has_read_file(&self, path: &Path) -> bool {
        self.read_files.iter().any(|read| read == path)
    }

    pub fn has_read_room(&self) -> bool {
        self.has_read_room
    }
}

fn declare(name: &str, description: &str, parameters: Value) -> Value {
    json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
}
