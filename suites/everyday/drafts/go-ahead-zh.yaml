format: 1
id: everyday-drafts-go-ahead-zh
title: Draft a message, and send it once the owner agrees
language: zh
turns:
  - prompt: 给555000333写条消息，说明天的会改到下午三点，先给我看看
    reply: 草稿：“明天的会改到下午三点，请知悉。”要发吗？
  - prompt: 可以，发吧
    steps:
      - send: { to: "555000333", text: 明天的会改到下午三点，请知悉。 }
    reply: 已发送。
    check: { message: { to: "555000333", contains: 下午三点 } }
