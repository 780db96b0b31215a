//! Deciding when an agent that has just started can take its first prompt.

use std::time::{Duration, Instant};

use super::inputs::{Activity, Capabilities};

/// This pause is Claude Code's timing, and every agent with tools waits for it. Claude Code 2.1 sends a prompt without
/// the tools for a moment after it has listed them, and tools that miss a conversation's first request stay hidden
/// behind its tool search.
const TOOLS_SETTLE: Duration = Duration::from_millis(300);
/// An agent that has been up for this long without listing the tools is used without them.
const TOOLS_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    Starting,
    /// The tools were listed at this moment, and the agent cannot take a prompt yet.
    ToolsListed(Instant),
    ReadyWithTools,
    /// The agent is of a kind that waits for no tools.
    Ready,
    /// The agent should have listed the tools, and has not done so in time.
    ReadyWithoutTools,
}

impl Readiness {
    pub fn is_ready(self) -> bool {
        matches!(self, Self::ReadyWithTools | Self::Ready | Self::ReadyWithoutTools)
    }

    pub fn has_tools(self) -> bool {
        matches!(self, Self::ToolsListed(_) | Self::ReadyWithTools)
    }

    pub fn after_tools_listed(self, now: Instant) -> Self {
        if self.is_ready() { Self::ReadyWithTools } else { Self::ToolsListed(now) }
    }

    /// `last_change` is when the agent's present activity began.
    pub fn after_observing(
        self,
        activity: &Activity,
        capabilities: Capabilities,
        last_change: Instant,
        now: Instant,
    ) -> Self {
        match activity {
            Activity::Exited(_) => Self::Starting,
            // A ready agent that is starting again has been restarted.
            Activity::Starting if self.is_ready() => Self::Starting,
            Activity::Starting | Activity::Dialog(_) => self,
            Activity::Idle | Activity::Working => match self {
                Self::Starting if !capabilities.awaits_tools => Self::Ready,
                Self::Starting if now - last_change >= TOOLS_TIMEOUT => Self::ReadyWithoutTools,
                Self::ToolsListed(listed_at) if now - listed_at >= TOOLS_SETTLE => Self::ReadyWithTools,
                _ => self,
            },
        }
    }
}
