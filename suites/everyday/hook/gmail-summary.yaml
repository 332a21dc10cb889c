format: 1
id: everyday-hook-gmail-summary
title: A Gmail hook tells the owner of a mail, and the owner files it
language: en
world:
  mail:
    - { from: bookings@rail.example, subject: Your ticket, body: "Your train leaves at 08:42 from platform 6." }
turns:
  - via: gmail
    mail: { from: bookings@rail.example, subject: Your ticket }
    prompt: Your train leaves at 08:42 from platform 6.
    find: leaves at ([\d:]+)
    reply: Your ticket has come. The train leaves at {{found}}.
    check: { reply: "08:42" }
  - prompt: Put the details of that ticket in my travel notes.
    steps:
      - read: "{{skill:gog}}"
      - run: gog gmail messages search 'from:rail.example' --max 1 --include-body
      - write: { path: notes/travel.md, content: "- Train at 08:42, {{found}}\n" }
    find: (platform \d+)
    check: { file: { path: notes/travel.md, contains: platform 6 } }
