format: 1
id: everyday-files-save-then-shorter
title: Save a summary, then make it shorter
language: en
world:
  pages:
    https://city.example/tram: |
      <h1>Line 4 is extended</h1><p>From 12 May the tram runs on to the harbour, every ten minutes. Fares stay as they are.</p>
turns:
  - prompt: Summarise https://city.example/tram. Save it in notes/tram.md
    steps:
      - fetch: https://city.example/tram
      - write: { path: notes/tram.md, content: "# Tram\n\nLine 4 runs on to the harbour from {{found}}, every ten minutes. Fares do not change.\n\nSource: https://city.example/tram\n" }
    find: From (\d+ May)
    check: { file: { path: notes/tram.md, contains: 12 May } }
  - prompt: shorter please
    steps:
      - write: { path: notes/tram.md, content: "Line 4 to the harbour from {{found}}.\n" }
    check: { file: { path: notes/tram.md, contains: Line 4 to the harbour from 12 May } }
