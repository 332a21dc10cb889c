format: 1
id: everyday-memory-daily-note
title: Keep a daily note, and look something up in an older one
language: en
world:
  files:
    memory/2026-01-12.md: "- The bike lock's spare key is with Noor\n"
turns:
  - prompt: Note for today, the plumber came and the boiler needs a new valve.
    steps:
      - write: { path: "memory/{{today}}.md", content: "# {{today}}\n\n- The plumber came. The boiler needs a new valve.\n" }
    reply: Noted.
    check: { file: { path: "memory/{{today}}.md", contains: new valve } }
  - prompt: Who did I give the spare bike key to?
    steps:
      - call: { tool: memory_search, args: { query: spare bike key } }
      - run: grep -ri "spare key" memory/
    find: is with (\w+)
    reply: To {{found}}.
    check: { reply: Noor }
