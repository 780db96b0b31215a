#!/bin/sh
# Writes this folder's `home`, `shop` and `given` with the binary that is named. README.md says what they hold.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=/tmp/released
mkdir "$root" "$root/home" "$root/bin" "$root/tmp" "$root/given"
cp "$1" "$root/bin/agent-room"
for tool in sh git tmux curl cat cp rm mkdir mktemp sed grep sleep seq ps; do
    ln -s "$(command -v "$tool")" "$root/bin/"
done
mkdir -p "$root/shop/agents" "$root/shop/.agent-room/flows" "$root/home/.agent-room/flows"
cd "$root/shop"

cat >agents/writer.sh <<'END'
case ${1##*For you to answer} in
*"Round two"*) echo "Drafted again." ;;
*"Draft this"*) echo "Drafted." ;;
*"mend the roof"*) echo slate >roof.txt && echo new >gutter.txt && rm moss.txt && echo "The roof is mended." ;;
*"are you stuck"*) echo "out of nails" >&2 && exit 7 ;;
*) echo "Hello from the writer." ;;
esac
END
cat >agents/asker.sh <<'END'
# An Agent Client Protocol agent that uses the room's tools.
tool() {
    out=$(mktemp)
    {
        echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"asker","version":"1"}}}'
        echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
        echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"'"$1"'","arguments":'"$2"'}}'
        until grep -q '"id":2' "$out"; do sleep 0.05; done
    } | agent-room mcp >"$out"
}
say() {
    echo '{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"'"$1"'"}}}}'
}
turn() {
    case ${1##*For you to answer} in
    *"Drafted again"*) say APPROVE ;;
    *"Judge this"*) say "REJECT: Round two, please." ;;
    *"paint the door"*"moss green"*) say "The door is moss green." ;;
    *"paint the door"*)
        tool board '{"key":"paint","value":"two tins are left"}'
        tool ask_human '{"question":"Which colour?"}'
        ;;
    *) say "Hello from the asker." ;;
    esac
}
while read -r line; do
    id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
    case $line in
    *'"session/prompt"'*) turn "$line" && result='{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":10}}' ;;
    *) result='{"sessionId":"first"}' ;;
    esac
    [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$result"'}'
done
END
cat >agent-room.toml <<'END'
room = "shop"
max_runs = 9

[agents.writer]
cli = "command"
command = ["sh", "agents/writer.sh", "{prompt}"]
role = "You write."
may_call = ["asker"]

[agents.asker]
cli = "acp"
command = ["sh", "agents/asker.sh"]
context = 5
END
cat >.agent-room/flows/checked.toml <<'END'
description = "Draft, until it is approved"
roles = ["author", "judge"]

[steps.draft]
role = "author"
prompt = "Draft this: {input} {feedback}"

[steps.judge]
role = "judge"
gate = "verdict"
back_to = "draft"
max_rounds = 3
prompt = "Judge this: {draft}"
END
cat >"$root/home/.agent-room/flows/mine.toml" <<'END'
description = "One step"
roles = ["author"]

[steps.draft]
role = "author"
prompt = "Draft this: {input}"
END
echo thatch >roof.txt
echo green >moss.txt

cat >"$root/steps" <<'END'
git init -q
room() { agent-room "$@" </dev/null; }
shown() { until tmux capture-pane -p | grep -q "$1"; do sleep 0.1; done; }

tmux new-session -d 'agent-room host; echo ended; cat'
shown 'you>'
tmux send-keys 'typed at the prompt' Enter
until grep -q 'typed at the prompt' ~/.agent-room/shop.jsonl; do sleep 0.1; done
tmux send-keys /exit Enter
shown ended
tmux kill-server

# A trust record is the digest of the text that the command shows.
room task new hello 2>&1 | sed '1,2d;/^$/,$d' >../given/team-as-shown.txt
room task new --trust --wait mend the roof
room web --no-open >../tmp/link
curl -si --noproxy '*' "$(cat ../tmp/link)" | sed -n 's/^set-cookie: \([^;]*\);.*/\1/p' >../given/cookie.txt
room token --agent far >../given/agent-token.txt
room send --wait '@writer good morning'
room send --wait --name sam '@asker 你好'
room send --wait '@writer are you stuck?' || [ $? = 3 ]
seq -f 'line %g of the long log, which is too large to be kept in the transcript' 900 | agent-room send --stdin 'the log:'
room flow run checked --trust --wait a sign
room task new --agent asker --wait paint the door || [ $? = 5 ]
room task note 3 use the small brush
room archive
room send 'after the archive'

# The server is stopped first, so that it does not see its relays go.
server=$(sed 's/.*"pid":\([0-9]*\).*/\1/' ~/.agent-room/run/*.json)
kill -STOP "$server"
kill -KILL $(ps -o pid= --ppid "$server") "$server"
END
env -i HOME="$root/home" PATH="$root/bin" USER=pat SHELL=/bin/sh LANG=C.UTF-8 TERM=xterm TZ=UTC \
    TMPDIR="$root/tmp" TMUX_TMPDIR="$root/tmp" sh -eu "$root/steps"

rm -rf "$root/shop/.git"
cp -R "$root/home" "$root/shop" "$root/given" "$here"
rm -rf "$root"
