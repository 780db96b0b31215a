//! The room's tools for agents, as an MCP server on stdio. It does not know which program is calling.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod tools;
mod words;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use agent_room_protocol::{ParticipantId, api::Registration, client::Client};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, model::*, service::RequestContext};

/// The name under which agents know the server.
pub const SERVER_NAME: &str = "agent_room";

/// Whom the tools speak as.
#[derive(Clone)]
pub enum Identity {
    /// An agent that a relay runs. The relay signs its messages.
    Relayed,
    /// Any other MCP client, which joins the room by itself.
    Guest(Box<Registration>),
}

#[derive(Clone)]
struct Tools {
    client: Client,
    identity: Identity,
    announced: Arc<AtomicBool>,
}

/// Serves until stdin closes.
pub async fn serve(client: Client, identity: Identity) -> anyhow::Result<()> {
    let tools = Tools { client, identity, announced: Arc::default() };
    // An error here is a client that left before it said anything.
    if let Ok(running) = tools.clone().serve(rmcp::transport::stdio()).await {
        running.waiting().await?;
    }
    if let (Identity::Guest(guest), true) = (&tools.identity, tools.announced.load(Ordering::Relaxed)) {
        let id = ParticipantId::of(tools.client.room(), &guest.handle());
        // The room may have closed first, and then there is nobody to tell.
        let _ = tools.client.leave(&id).await;
    }
    Ok(())
}

impl Tools {
    /// Tells the room that the tools have attached. This hangs on their use, since the newest protocol has no
    /// `initialize`. A guest says so every time, because its room may have been opened afresh.
    async fn announce(&self) -> anyhow::Result<()> {
        match &self.identity {
            Identity::Relayed if self.announced.load(Ordering::Relaxed) => {}
            Identity::Relayed => drop(self.client.server().tell("attached", &()).await?),
            Identity::Guest(guest) => drop(self.client.register(guest).await?),
        }
        self.announced.store(true, Ordering::Relaxed);
        Ok(())
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(words::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The tools are listed even while the room is away. Calling one says what is wrong.
        let offered = self.for_tasks("offer", serde_json::json!({})).await.unwrap_or_default();
        let _ = self.announce().await;
        let is_listed = |tool: &Tool| !tools::FOR_TASKS.contains(&&*tool.name) || offered.contains(&*tool.name);
        Ok(ListToolsResult::with_all_items(tools::declared().into_iter().filter(is_listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default().into();
        let outcome = match (self.announce().await, &*request.name) {
            (Err(error), _) => Err(error),
            (_, "send_message") => self.send_message(arguments).await,
            (_, "catch_up") => self.catch_up(arguments).await,
            (_, "who") => self.who().await,
            (_, tool) if tools::FOR_TASKS.contains(&tool) => self.for_tasks(tool, arguments).await,
            (_, other) => return Err(ErrorData::invalid_params(format!("there is no tool named {other}"), None)),
        };
        Ok(CallToolResponse::Complete(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        }))
    }
}
