//! Generates `web/types/server.d.ts` from the Rust types that the page receives and sends. Only tests compile this.
//!
//! ts-rs marks a field as optional only if it has both `default` and `skip_serializing_if` in its serde attribute.

use std::{collections::BTreeMap, env, fs, path::Path};

use agent_room_protocol::{
    activity::TaskLog,
    api::{ActionSummary, Part, PermissionAnswer, Posted, SteeredTask},
    changes::{Diff, Undo, UndoRequest},
    files::UploadedFile,
    flows::Flow,
    link::Keystrokes,
    tasks::{NewTask, OpenedTask, TaskAnswer, TaskLanding, TaskNote, TaskRerun},
};
use agent_room_work::Task;
use regex::Regex;
use ts_rs::{Config, TS, TypeVisitor};

use super::{
    archives::ArchivePage, history::EntryPage, live::Update, notifications::News, search::SearchResults,
    session::Session, starting::TaskDefaults,
};
use crate::{launch::agent_choices::AgentChoice, server::hub::HubUpdate};

const FILE: &str = "web/types/server.d.ts";
const REGENERATE: &str = "UPDATE_WEB_TYPES=1 cargo test --bin agent-room web::types";

/// A type that one of these contains is declared too, so only the bodies of routes are listed.
fn declare_route_bodies(declarations: &mut Declarations) {
    declarations.visit::<ActionSummary>();
    declarations.visit::<AgentChoice>();
    declarations.visit::<ArchivePage>();
    declarations.visit::<Diff>();
    declarations.visit::<EntryPage>();
    declarations.visit::<Flow>();
    declarations.visit::<HubUpdate>();
    declarations.visit::<Keystrokes>();
    declarations.visit::<NewTask>();
    declarations.visit::<News>();
    declarations.visit::<OpenedTask>();
    declarations.visit::<Part>();
    declarations.visit::<PermissionAnswer>();
    declarations.visit::<Posted>();
    declarations.visit::<SearchResults>();
    declarations.visit::<Session>();
    declarations.visit::<SteeredTask>();
    declarations.visit::<Task>();
    declarations.visit::<TaskAnswer>();
    declarations.visit::<TaskDefaults>();
    declarations.visit::<TaskLanding>();
    declarations.visit::<TaskLog>();
    declarations.visit::<TaskNote>();
    declarations.visit::<TaskRerun>();
    declarations.visit::<Undo>();
    declarations.visit::<UndoRequest>();
    declarations.visit::<Update>();
    declarations.visit::<UploadedFile>();
}

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_built_in = T::output_path().is_none();
        if is_built_in {
            return;
        }
        let name = T::ident(&self.config);
        let declaration = T::decl(&self.config);
        if let Some(known) = self.by_name.get(&name) {
            assert_eq!(*known, declaration, "two types are called {name}; give one a #[ts(rename)]");
            return;
        }
        self.by_name.insert(name, declaration);
        T::visit_dependencies(self);
    }
}

fn generate() -> String {
    // The page reads JSON, in which a 64-bit integer is an ordinary number.
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    declare_route_bodies(&mut declarations);

    // Doc comments are left out, so that rewording one does not make the file stale.
    let doc_comment = Regex::new(r"(?s)\n/\*\*.*?\*/\n").unwrap();
    let mut file = format!("// Generated from the Rust types. Do not edit it; run\n//   {REGENERATE}\n\n");
    file += "// prettier-ignore\ndeclare namespace Server {\n";
    for declaration in declarations.by_name.values() {
        file += &format!("  {}\n", doc_comment.replace_all(declaration, ""));
    }
    file + "}\n"
}

#[test]
fn the_generated_file_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(FILE);
    let generated = generate();
    if env::var_os("UPDATE_WEB_TYPES").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == generated, "{FILE} is stale; run `{REGENERATE}`");
}
