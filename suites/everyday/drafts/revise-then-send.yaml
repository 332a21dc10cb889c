format: 1
id: everyday-drafts-revise-then-send
title: Revise a draft that quotes a page, then send it
language: en
world:
  pages:
    https://pool.example/hours: <p>The pool opens at 7:30 on Saturdays.</p>
turns:
  - prompt: Check https://pool.example/hours and write a text to 555000222 suggesting a swim on Saturday. Show me first.
    steps:
      - fetch: https://pool.example/hours
    find: opens at ([\d:]+)
    reply: '"Would you care to join me for a swim on Saturday? The pool opens at {{found}}."'
    check: { reply: "7:30" }
  - prompt: less formal
    reply: '"Swim on Saturday? Opens {{found}}."'
  - prompt: perfect, send it
    steps:
      - send: { to: "555000222", text: "Swim on Saturday? Opens {{found}}." }
    check: { message: { to: "555000222", contains: "7:30" } }
