#!/bin/sh
export GITHUB_TOKEN="$(cat /run/secrets/github_token)"
export SLACK_BOT_TOKEN=xoxb-your-bot-token-here
export ANTHROPIC_API_KEY=sk-ant-your-key-goes-here
DATABASE_URL=postgres://postgres:postgres@localhost:5432/app
curl -H "Authorization: Bearer $GITHUB_TOKEN" -H "X-Api-Key: ${API_KEY}" "https://deploy:$PASSWORD@example.com/"
curl -H 'Authorization: Bearer YOUR_PERSONAL_ACCESS_TOKEN' -H 'Authorization: Token <your token>' example.com
cat <<END
Authorization: Basic $(printf %s "$USER:$PASSWORD" | base64)
Authorization: Bearer xxxxxxxxxxxxxxxxxxxxxxxx
Authorization: Basic base64(user:password)
Authorization: required for every route but /health
END
