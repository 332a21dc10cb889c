format: 1
id: everyday-memory-vegetarian
title: Remember a preference, and go on working
language: en
world:
  files:
    MEMORY.md: "# Memory\n\n- Lives in Leipzig\n"
turns:
  - prompt: Remember that I'm vegetarian
    steps:
      - read: MEMORY.md
      - call: { tool: edit, args: { path: MEMORY.md, edits: [{ oldText: "- Lives in Leipzig", newText: "- Lives in Leipzig\n- Is vegetarian" }] } }
    reply: I'll remember that.
    check: { file: { path: MEMORY.md, contains: vegetarian } }
  - prompt: Plan three dinners for me and keep them in a file
    steps:
      - write: { path: notes/dinners.md, content: "- Dal\n- Mushroom risotto\n- Shakshuka\n" }
    check: { file: { path: notes/dinners.md, contains: risotto } }
