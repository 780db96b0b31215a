//! OpenCode with no pane: `opencode serve`, on a loopback port that takes only a password of this launch.
//!
//! `opencode acp` opens the same port, and gives less: it has no way to steer a turn.

use std::{ffi::OsString, time::Duration};

use agent_room_protocol::ids::random_hex;
use anyhow::Result;
use serde_json::Value;

use super::{
    api::Request,
    client::{Client, Job},
    launch::{self, Variables},
    levels::AUTO,
    server::{self, Connection},
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        json::text_at,
        setup::Setup,
        stream::{AwaitedAnswer, Stream, TurnState},
    },
    events::EventSender,
    machine::Steering,
    prompt::Prompt,
};

const LISTENING: &str = "opencode server listening on ";
/// At its first start, OpenCode installs the packages of the user's plugins.
const START_TIMEOUT: Duration = Duration::from_secs(180);
const PASSWORD_BYTES: usize = 32;

#[derive(Default)]
pub struct OpenCodeStream {
    variables: Variables,
    password: String,
    /// `--auto` belongs to OpenCode's screen, so here it is we who allow each request.
    allows_all: bool,
    events: Option<EventSender>,
    connection: Option<Connection>,
    client: Client,
}

impl OpenCodeStream {
    fn send_requests(&mut self) {
        if let Some(connection) = &self.connection {
            for request in self.client.take_requests() {
                connection.send(request);
            }
        }
    }
}

impl Stream for OpenCodeStream {
    fn set_events(&mut self, events: EventSender) {
        self.events = Some(events);
    }

    fn launch(
        &mut self,
        setup: &Setup,
        args: &[OsString],
        _: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        if turn.conversation.is_none() {
            turn.conversation = launch::SESSION.take(&mut args.to_vec()).pop();
        }
        launch::prepare_for_sandbox(setup)?;
        let choice = launch::choice_in(args, setup.permissions)?;
        self.allows_all = AUTO.is_in(args);
        self.password = random_hex(PASSWORD_BYTES);
        self.variables = launch::variables(setup, &choice, true)?;
        self.variables.push(("OPENCODE_SERVER_USERNAME", server::USER.into()));
        self.variables.push(("OPENCODE_SERVER_PASSWORD", self.password.clone()));
        self.client = Client::new(setup.permissions, choice);
        turn.awaited_answer = Some(AwaitedAnswer { request: "GET /agent", timeout: START_TIMEOUT });
        launch::server_argv(args)
    }

    fn extra_environment(&self) -> Variables {
        self.variables.clone()
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        let job = if CommandLine::of(prompt).is_some() { Job::Compact } else { Job::prompt(prompt) };
        self.client.start(job, turn);
        self.send_requests();
    }

    /// The password is sent only once OpenCode has said that the port is its own.
    fn on_line(&mut self, line: &str, _turn: &mut TurnState) {
        if let Some((_, url)) = line.split_once(LISTENING)
            && let Some(events) = self.events.take()
        {
            self.connection = Some(Connection::open(url.trim(), &self.password, events));
        }
    }

    fn on_message(&mut self, message: &Value, turn: &mut TurnState) {
        match text_at(message, "/type") {
            server::LOST => turn.give_up(text_at(message, "/why")),
            "question.asked" => self.client.request(Request::reject_question(text_at(message, "/properties/id"))),
            "permission.asked" if self.allows_all => self.client.request(Request::allow(&message["properties"])),
            _ => self.client.on_message(message, turn),
        }
        if self.client.is_ready {
            turn.awaited_answer = None;
        }
        self.send_requests();
    }

    fn steering(&self) -> Steering {
        self.client.steering()
    }

    fn steer(&mut self, correction: &Prompt<'_>, turn: &mut TurnState) {
        self.client.steer(correction, turn);
        self.send_requests();
    }

    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        self.client.interrupt(turn);
        self.send_requests();
        true
    }

    fn can_compact(&self, instructions: &str) -> Result<(), Impossible> {
        Job::compact(instructions).map(drop)
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        self.client.answer_permission(request, allow, turn);
        self.send_requests();
    }

    fn refuse_permission(&mut self, request: &Value, why: &str, _turn: &mut TurnState) {
        self.client.request(Request::reject(request, Some(why)));
        self.send_requests();
    }
}
