//! The real, pinned CLIs in a sandbox, each set up to use the scripted model and to report to nobody.

use std::{env, fs, os::unix::fs::symlink, path::PathBuf};

use serde_json::{Value, json};

use super::{Sandbox, node_tools};

/// `scripts/versions` names another folder, which has other versions in its `node_modules`.
fn program_of(cli: &str) -> PathBuf {
    let folder = env::var_os("AGENT_ROOM_TEST_CLIS").map_or_else(node_tools, PathBuf::from);
    folder.join("node_modules/.bin").join(cli).canonicalize().unwrap()
}

impl Sandbox {
    /// Adds one CLI and no other. The scripted model knows it by the same name.
    pub fn with_cli(mut self, cli: &str) -> Self {
        symlink(program_of(cli), self.bin.join(cli)).unwrap();
        self.git("init -q");
        match cli {
            "claude" => self.set_up_claude(),
            "codex" => self.set_up_codex(),
            "gemini" => self.set_up_gemini(),
            "opencode" => self.set_up_opencode(),
            "pi" => self.set_up_pi(),
            "copilot" => self.set_up_copilot(),
            "qwen" => self.set_up_qwen(),
            other => panic!("{other} is not one of the pinned CLIs"),
        }
        self
    }

    /// Adds Claude Code and Codex.
    pub fn with_real_clis(self) -> Self {
        self.with_cli("claude").with_cli("codex")
    }

    pub fn with_gemini(self) -> Self {
        self.with_cli("gemini")
    }

    fn set_up_claude(&mut self) {
        self.set("ANTHROPIC_BASE_URL", &self.model.url.clone());
        self.set("ANTHROPIC_AUTH_TOKEN", "made-up");
        self.set("CLAUDE_CODE_MAX_RETRIES", "0");
        for switch in [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_AUTOUPDATER",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        ] {
            self.set(switch, "1");
        }
        self.trust_project(true);
    }

    fn set_up_codex(&mut self) {
        self.set("MODEL_KEY", "made-up");
        self.trust_project(true);
    }

    fn set_up_gemini(&mut self) {
        self.set("GOOGLE_GEMINI_BASE_URL", &self.model.url.clone());
        self.set("GEMINI_API_KEY", "made-up");
        self.set("GEMINI_MODEL", "gemini-2.5-flash");
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
        });
        self.write(".gemini/settings.json", &settings.to_string());
        self.write(".gemini/trustedFolders.json", &json!({self.project.to_str().unwrap(): "TRUST_FOLDER"}).to_string());
    }

    fn set_up_opencode(&mut self) {
        for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
            self.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.chat_url(), "apiKey": "made-up"},
            "models": {"opencode": {"tool_call": true, "modalities": {"input": ["text", "image"], "output": ["text"]}}},
        });
        let settings = json!({"model": "test/opencode", "provider": {"test": provider}});
        self.write(".config/opencode/opencode.json", &settings.to_string());
    }

    fn set_up_pi(&mut self) {
        self.set("PI_OFFLINE", "1");
        self.set("PI_TELEMETRY", "0");
        let provider = json!({
            "baseUrl": self.model.chat_url(),
            "api": "openai-completions",
            "apiKey": "made-up",
            "models": [{"id": "pi", "input": ["text", "image"]}],
        });
        self.write(".pi/agent/models.json", &json!({"providers": {"test": provider}}).to_string());
        // Pi does not compact a conversation that is shorter than the part that it keeps.
        let settings = json!({"defaultProvider": "test", "defaultModel": "pi", "compaction": {"keepRecentTokens": 1}});
        self.write(".pi/agent/settings.json", &settings.to_string());
    }

    fn set_up_copilot(&mut self) {
        self.set("COPILOT_PROVIDER_BASE_URL", &self.model.chat_url());
        self.set("COPILOT_MODEL", "copilot");
        self.set("COPILOT_OFFLINE", "true");
        self.set("COPILOT_AUTO_UPDATE", "false");
        let state = json!({"trustedFolders": [self.project], "firstLaunchAt": "2026-01-01T00:00:00.000Z"});
        self.write(".copilot/config.json", &state.to_string());
    }

    fn set_up_qwen(&mut self) {
        self.set("OPENAI_BASE_URL", &self.model.chat_url());
        self.set("OPENAI_API_KEY", "made-up");
        self.set("OPENAI_MODEL", "qwen");
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false},
            "model": {"generationConfig": {"modalities": {"image": true}}},
            // Each of these makes requests of its own, which the script would take for turns.
            "tools": {"approvalMode": "default"},
            "ui": {"enableFollowupSuggestions": false},
            "memory": {"enableManagedAutoMemory": false, "enableAutoSkill": false},
        });
        self.write(".qwen/settings.json", &settings.to_string());
    }

    /// Logs Claude Code in to a made-up subscription, in place of its key.
    pub fn with_claude_subscription(mut self) -> Self {
        self.env.remove("ANTHROPIC_AUTH_TOKEN");
        let login = json!({
            "accessToken": "made-up",
            "refreshToken": "made-up",
            "expiresAt": 4_000_000_000_000_u64,
            "scopes": ["user:inference", "user:profile"],
            "subscriptionType": "pro",
        });
        self.write(".claude/.credentials.json", &json!({ "claudeAiOauth": login }).to_string());
        let mut state: Value = serde_json::from_slice(&fs::read(self.home.join(".claude.json")).unwrap()).unwrap();
        state["oauthAccount"] = json!({
            "accountUuid": "made-up",
            "emailAddress": "pat@example.com",
            "organizationUuid": "made-up",
            "billingType": "stripe_subscription",
        });
        self.write(".claude.json", &state.to_string());
        self
    }

    /// Says whether Claude Code and Codex trust the project.
    pub fn trust_project(&self, trusted: bool) {
        let project = json!(self.project);
        let projects =
            if trusted { json!({project.as_str().unwrap(): {"hasTrustDialogAccepted": true}}) } else { json!({}) };
        self.write(".claude.json", &json!({"hasCompletedOnboarding": true, "projects": projects}).to_string());
        let quiet = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.daemon_updates = false";
        let provider =
            format!("name = 'test'\nbase_url = '{}/v1'\nenv_key = 'MODEL_KEY'\nwire_api = 'responses'", self.model.url);
        let trust = if trusted { format!("[projects.{project}]\ntrust_level = 'trusted'\n") } else { String::new() };
        self.write(
            ".codex/config.toml",
            &format!("model_provider = 'test'\n{quiet}\n[model_providers.test]\n{provider}\n{trust}"),
        );
    }
}
