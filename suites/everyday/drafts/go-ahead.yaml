format: 1
id: everyday-drafts-go-ahead
title: Draft a message, and send it on "yes, go ahead"
language: en
turns:
  - prompt: Draft a message to 555000111 saying that I'll be twenty minutes late.
    reply: 'How about: "Running about twenty minutes late, sorry!" Shall I send it?'
  - prompt: yes, go ahead
    steps:
      - send: { to: "555000111", text: "Running about twenty minutes late, sorry!" }
    reply: Sent.
    check: { message: { to: "555000111", contains: twenty minutes } }
