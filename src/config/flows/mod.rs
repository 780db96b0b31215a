//! Finding flows: the project's, the user's own, and those that are built in. docs/flows.md describes their files.

mod file;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use agent_room_protocol::{
    flows::{Flow, Gate, Step},
    text,
};
use anyhow::{Context, Result, ensure};

use crate::config::{
    paths,
    toml_file::Source,
    trust::{self, Consent},
};

const BUILT_IN: [(&str, &str); 5] = [
    ("review", include_str!("built-in/review.toml")),
    ("feature", include_str!("built-in/feature.toml")),
    ("consult", include_str!("built-in/consult.toml")),
    ("delegate", include_str!("built-in/delegate.toml")),
    ("debate", include_str!("built-in/debate.toml")),
];

pub struct FlowFile {
    pub name: String,
    origin: Origin,
}

enum Origin {
    BuiltIn(&'static str),
    Path(PathBuf),
}

/// By name. The project's hide the user's own, and those hide the built-in ones.
pub fn all(project: &Path) -> Result<Vec<FlowFile>> {
    let mut found: BTreeMap<String, Origin> = BUILT_IN.map(|(name, text)| (name.into(), Origin::BuiltIn(text))).into();
    for folder in [paths::dir()?.join("flows"), project.join(".agent-room/flows")] {
        let mut names = BTreeSet::new();
        for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let Some(name) = file.strip_suffix(".toml").filter(|name| !name.starts_with('.')) else { continue };
            ensure!(names.insert(name.to_owned()), "{} has two files for flow {name}; keep one", folder.display());
            found.insert(name.into(), Origin::Path(path));
        }
    }
    Ok(found.into_iter().map(|(name, origin)| FlowFile { name, origin }).collect())
}

pub fn find(project: &Path, typed: &str) -> Result<FlowFile> {
    let (all, name) = (all(project)?, typed.to_lowercase());
    let names = all.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
    let found = all.into_iter().find(|file| file.name == name.trim_end_matches(".toml"));
    found.with_context(|| format!("there is no flow {:?}; choose from {names}", text::one_line(typed, 100)))
}

impl FlowFile {
    /// There is none for one that is built in.
    pub fn path(&self) -> Option<&Path> {
        if let Origin::Path(path) = &self.origin { Some(path) } else { None }
    }

    pub fn source(&self) -> Result<Source> {
        match &self.origin {
            Origin::BuiltIn(text) => Ok(Source { path: format!("{}.toml", self.name).into(), text: (*text).into() }),
            Origin::Path(path) => Source::read(path),
        }
    }

    pub fn read(&self) -> Result<Flow> {
        file::read(&self.name, &self.source()?)
    }

    pub fn trusted(&self, consent: Consent) -> Result<Flow> {
        let flow = self.read()?;
        self.path().map(|path| trust::confirm(path, &describe(&flow), consent)).transpose()?;
        Ok(flow)
    }
}

/// All that the agents would be told.
fn describe(flow: &Flow) -> String {
    let step = |step: &Step| {
        let facts = [
            Some(format!("by {}", step.role)),
            step.beside.then(|| "beside the step before".into()),
            step.read_only.then(|| "read-only".into()),
            step.gate.map(|gate| match gate {
                Gate::Verdict => "needs a verdict".into(),
                Gate::MinScore(least) => format!("needs a score of {least}"),
            }),
            step.back
                .as_ref()
                .map(|back| format!("back to {} for up to {}", back.to, text::count(back.max_rounds, "round"))),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        format!("step {} ({})\n    | {}", step.name, facts.join(", "), trust::indented(&step.prompt))
    };
    let steps = flow.steps.iter().map(step);
    std::iter::once(format!("roles: {}", flow.roles.join(", "))).chain(steps).collect::<Vec<_>>().join("\n")
}
