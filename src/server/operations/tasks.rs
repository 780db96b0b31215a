//! Opening a task and acting on one.

use std::sync::Arc;

use agent_room_protocol::{
    Name, Redacted, TaskNumber,
    tasks::{Comment, NewTask, TaskSummary, TaskUpdate},
};
use agent_room_work::TaskAction;

use crate::{
    config::{environment, flows, trust::Consent},
    server::{blocking::blocking, error::ApiError, open_room::OpenRoom},
};

impl OpenRoom {
    pub async fn open_task(self: &Arc<Self>, new: NewTask) -> Result<TaskSummary, ApiError> {
        let project = self.project.clone();
        let flow = match new.flow.clone() {
            Some(name) => Some(
                blocking(move || {
                    flows::find(&project, &name)
                        .and_then(|file| file.trusted(Consent::RequireTerminal))
                        .map_err(ApiError::invalid)
                })
                .await?,
            ),
            None => None,
        };
        let by = author(new.name.clone());
        self.writer.act(move |room| room.open_task(&new, by, flow, &new.team)).await
    }

    pub async fn update_task(
        self: &Arc<Self>,
        number: TaskNumber,
        update: TaskUpdate,
    ) -> Result<TaskSummary, ApiError> {
        let updated = self.writer.act(move |room| {
            let action = match update {
                TaskUpdate::Note(note) => TaskAction::Note(comment(&note.text, note.name)),
                TaskUpdate::Answer(answer) => TaskAction::Answer(comment(&answer.text, answer.name)),
                TaskUpdate::Rerun(rerun) => {
                    TaskAction::Rerun(rerun.agent.map(|name| room.task_agent_named(&name)).transpose()?)
                }
                TaskUpdate::Cancel {} => TaskAction::Cancel,
                TaskUpdate::Close {} => TaskAction::Close,
            };
            room.act_on_task(number, action)
        });
        updated.await
    }
}

fn author(name: Option<Name>) -> String {
    name.unwrap_or_else(environment::user_name).to_string()
}

fn comment(text: &str, name: Option<Name>) -> Comment {
    Comment { text: Redacted::new(text.trim()), by: author(name) }
}
