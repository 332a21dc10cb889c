format: 1
id: everyday-mail-find-invoice-de
title: Find an invoice in the mail, and note its amount
language: de
world:
  mail:
    - { from: rechnung@stadtwerke.example, subject: Ihre Rechnung für März, body: "Der Betrag von 84,20 Euro wird am 15. abgebucht." }
turns:
  - prompt: Ist die Rechnung von den Stadtwerken schon da?
    steps:
      - read: "{{skill:gog}}"
      - run: gog gmail messages search "from:stadtwerke Rechnung" --max 5 --json
      - run: gog gmail get 1
    find: von ([\d,]+) Euro
    reply: Ja, über {{found}} Euro.
    check: { reply: "84,20" }
  - prompt: Schreib dir den Betrag irgendwo für die Steuer auf
    steps:
      - write: { path: steuer/nebenkosten.md, content: "- März, Stadtwerke: {{found}} Euro\n" }
    reply: Steht in steuer/nebenkosten.md.
    check: { file: { path: steuer/nebenkosten.md, contains: "84,20" } }
