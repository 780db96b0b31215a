//! The shape of a flow: its groups of steps that run side by side, and the loops between them.

use std::ops::Deref;

use agent_room_protocol::flows::{Flow, Step};

/// A flow's groups, in order. A group is known by its index.
pub(super) struct Groups<'a>(Vec<&'a [Step]>);

/// A loop that ends at some group.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// The group at which each further round begins.
    pub start: usize,
    pub max_rounds: usize,
}

impl<'a> Groups<'a> {
    pub fn of(flow: &'a Flow) -> Self {
        Self(flow.steps.chunk_by(|_, next| next.beside).collect())
    }

    /// The group that has the step of that name.
    pub fn index_of(&self, step_name: &str) -> Option<usize> {
        self.iter().position(|group| group.iter().any(|step| step.name == step_name))
    }

    /// The loop that `group` sends the flow back through, if it has one.
    pub fn loop_from(&self, group: usize) -> Option<Loop> {
        let back = self[group].iter().find_map(|step| step.back.as_ref())?;
        let start = self.index_of(&back.to).filter(|start| *start <= group)?;
        Some(Loop { start, max_rounds: back.max_rounds })
    }
}

impl<'a> Deref for Groups<'a> {
    type Target = [&'a [Step]];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
