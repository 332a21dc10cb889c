format: 1
id: everyday-mail-answer-a-mail
title: Answer the sender of a mail, through himalaya
language: en
world:
  mail:
    - { from: Lena <lena@choir.example>, subject: Rehearsal, body: Can you make Thursday at seven? }
turns:
  - prompt: Did Lena write?
    steps:
      - read: "{{skill:himalaya}}"
      - run: himalaya envelope list from lena
      - run: himalaya message read 1
    find: make (\w+ at \w+)
    reply: Yes, she asks whether you can make {{found}}.
    check: { reply: Thursday at seven }
  - prompt: Reply that Thursday works for me.
    steps:
      - run: |
          himalaya template send <<'EOF'
          From: owner@home.example
          To: lena@choir.example
          Subject: Re: Rehearsal

          Thursday works for me.
          EOF
    check: { message: { to: lena@choir.example, contains: Thursday works } }
