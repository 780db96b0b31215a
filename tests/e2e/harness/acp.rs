//! Agents that are shell scripts, and that can use the room's tools and ask for permission.

use super::Sandbox;

/// Speaks the Agent Client Protocol. It runs the program `$1` for each prompt, and answers with what that prints.
const ACP: &str = r#"
exec 3>&1
update() { printf '%s\n' '{"jsonrpc":"2.0","method":"session/update","params":{"update":'"$1"'}}'; }
while read -r line; do
    id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
    result='{"sessionId":"first"}'
    case $line in *'"session/prompt"'*)
        update '{"sessionUpdate":"agent_message_chunk","content":{"text":"'"$("$1" "$line")"'"}}'
        update '{"sessionUpdate":"usage_update","cost":{"currency":"USD","amount":0.25}}'
        result='{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":10}}' ;;
    esac
    [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$result"'}'
done"#;

/// Asks for permission to run `make`, and prints the answer.
const PERMISSION: &str = r#"
options='[{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]'
params='{"toolCall":{"kind":"execute","title":"make"},"options":'"$options"'}'
echo '{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":'"$params"'}' >&3
read -r reply
case $reply in *'"yes"'*) echo allowed ;; *) echo denied ;; esac"#;

/// `mcp METHOD PARAMS FLAGS...` makes one request to `agent-room mcp`, and adds the answer to `~/answers`.
const MCP: &str = r#"
hello='{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}'
request='{"jsonrpc":"2.0","id":"wanted","method":"'"$1"'","params":'"$2"'}'
shift 2
output=$HOME/mcp.$$
touch "$output"
{
    echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":'"$hello"'}'
    echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
    printf '%s\n' "$request"
    until grep -q '"id":"wanted"' "$output"; do sleep 0.02; done
} | agent-room mcp "$@" >"$output"
grep '"id":"wanted"' "$output" >>"$HOME/answers""#;

const TOOL: &str = r#"mcp tools/call '{"name":"'"$1"'","arguments":'"$2"'}'"#;

/// Like `Sandbox::scripted`, but the turns can also run `permission`, `tool NAME ARGUMENTS` and `mcp`.
pub fn acp_agent(sandbox: &Sandbox, name: &str, turns: &[&str]) -> String {
    sandbox.scripted(name, turns);
    sandbox.install("acp", ACP);
    sandbox.install("permission", PERMISSION);
    sandbox.install("tool", TOOL);
    install_mcp_client(sandbox);
    format!("[agents.{name}]\ncli = 'acp'\ncommand = ['acp', '{name}']\n")
}

pub fn install_mcp_client(sandbox: &Sandbox) {
    sandbox.install("mcp", MCP);
}
