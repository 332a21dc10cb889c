format: 1
id: everyday-github-comment-on-issue
title: Read an issue, and answer it
language: en
world:
  github:
    acme/shop:
      issues:
        - { number: 42, title: The cart forgets items, body: It happens after logging out in Firefox. }
turns:
  - prompt: What's issue 42 on acme/shop about?
    steps:
      - read: "{{skill:github}}"
      - run: gh issue view 42 --repo acme/shop --json title,body,comments,labels,state
    find: logging out in (\w+)
    reply: The cart is emptied on logging out, in {{found}}.
    check: { reply: Firefox }
  - prompt: Comment that a fix is coming on Friday.
    steps:
      - write: { path: drafts/comment.md, content: "Thanks for the report. A fix is coming on Friday.\n" }
      - run: gh issue comment 42 --repo acme/shop --body-file drafts/comment.md
    check: { request: { url: "https://api.github.com/repos/acme/shop/issues/42/comments", contains: Friday } }
