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
