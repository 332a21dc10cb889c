format: 1
id: everyday-files-minutes-to-actions
title: Turn meeting notes into a list of actions, then add to it
language: en
world:
  files:
    meetings/kickoff.md: |
      # Kick-off
      Priya will order the shelving by 14 March. Tom books the van. The budget is 4200.
turns:
  - prompt: Go through the kick-off notes and pull out who has to do what.
    steps:
      - run: ls -la meetings
      - read: meetings/kickoff.md
      - write: { path: docs/actions.md, content: "# Actions\n\n- Priya: order the shelving by {{found}}\n- Tom: book the van\n" }
    find: by (\d+ March)
    reply: There are two actions. I put them in docs/actions.md.
    check: { file: { path: docs/actions.md, contains: 14 March } }
  - prompt: I'm doing the keys, put that in too
    steps:
      - call: { tool: edit, args: { path: docs/actions.md, edits: [{ oldText: "- Tom: book the van", newText: "- Tom: book the van\n- Me: the keys" }] } }
    check: { file: { path: docs/actions.md, contains: the keys } }
