# Argus's configuration. ARGUS_* variables override it, and flags override those.
# Every line is optional; what is shown after a `#` is an example or the default.

# The model for every role: anthropic:NAME, openai:NAME, or openai-chat:NAME for any compatible server.
# Its key comes from ANTHROPIC_API_KEY or OPENAI_API_KEY, or else from `api_key`.
#model: anthropic:claude-sonnet-5-5
#api_key: changeme

# Tried when that model stays unavailable.
#fallback: [openai:gpt-6.2-sol]

# Another model for a role: manager, planner, engineer or reviewer.
#roles:
#  reviewer: openai:gpt-6.2-sol
#  planner: local

# Models with settings of their own, by a name that can stand wherever a model can.
#models:
#  local:
#    model: openai-chat:qwen3-coder
#    base_url: http://localhost:8080/v1
#    window_tokens: 32000

# The budget of each mission. When it is spent, the mission waits for `argus resume`.
#max_tokens: 100M
#max_cost: 25
#max_time: 8h

#max_attempts: 3
#review: auto
#old_tests: review
#standards: true
#sandbox: bubblewrap

# Chat: `argus` with no command. Its agents are argus, claude, codex and any that you add.
#default_agent: laptop
#agents:
#  - {agent_name: laptop, provider: ollama, model: qwen3-coder}
#permission_level: locked

# MCP servers, for chat and missions.
#mcp:
#  servers:
#    docs: {url: "https://docs.example.com/mcp", read_only: true}

# Hear of waits and endings. The command gets the notice as JSON on its standard input.
#notify:
#  command: [notify-send, Argus, "{text}"]
#  webhook: https://hooks.example.com/argus

# Forges besides github.com and gitlab.com, for issues and pull requests. The kind is github, gitlab or gitea.
#forges:
#  - {url: "https://git.example.com", kind: gitea, token_env: GITEA_TOKEN, poll: 1m}
