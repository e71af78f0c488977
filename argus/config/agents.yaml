argus:
  description: A general coding agent, for any Chat Completions server.
  wire_api: chat
  tools: [read_file, read_many_files, grep, glob, ls, edit_file, write_file, bash, start_job, wait_job, stop_job,
          read_output, todo, think, memory, task, web_fetch, web_search]
  prompt: |
    Change a part of a file with edit_file, and make a new one with write_file. For work of several steps, keep a todo
    list, so that the user sees where you are.

claude:
  description: For Anthropic's models, over the Messages API.
  wire_api: messages
  model: claude-sonnet-5-5
  tools: [read_file, read_many_files, grep, glob, ls, edit_file, write_file, bash, start_job, wait_job, stop_job,
          read_output, todo, memory, task, web_fetch, web_search]
  prompt: |
    Use the file tools, and not the shell, to read, search and edit. Make calls that do not depend on each other in one
    reply. For work of several steps, keep a todo list. Give a wide search to a task, so that only its answer comes back.

codex:
  description: For OpenAI's models, over the Responses API, with a shell and patches.
  wire_api: responses
  model: gpt-6.2-sol
  tools: [shell, apply_patch, update_plan, read_file, read_output, memory, task, web_fetch, web_search]
  prompt: |
    Explore and run things with shell, and prefer rg for searching. Change files only with apply_patch. For work of
    several steps, keep a plan with update_plan, with one step in progress at a time.
