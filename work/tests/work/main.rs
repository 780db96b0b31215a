//! Tests of tasks and flows, on a simulated room with a made-up clock.

mod board;
mod briefs;
mod caveats;
mod example_flows;
mod flow_checks;
mod flows;
mod landing;
mod levels;
mod limits;
mod properties;
mod scheduling;
mod simulator;
mod task_actions;
mod tasks;
mod templates;
mod usage_limits;
mod verdict_prose;
mod verdict_tool;
mod waiting;
