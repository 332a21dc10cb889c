format: 1
id: everyday-web-compare-links-zh
title: Compare two links that stand in a sentence without spaces
language: zh
world:
  pages:
    https://news.example/a: <p>评测：这款水壶容量 1.7 升。</p>
    https://shop.example/b: <p>水壶现价 239 元。</p>
turns:
  - prompt: 请比较 https://news.example/a 和https://shop.example/b的内容
    steps:
      - fetch: https://news.example/a
      - fetch: https://shop.example/b
    find: 现价 (\d+)
    reply: 一篇是评测，另一篇是商品页，现价 {{found}} 元。
    check: { reply: "239", request: { url: "https://news.example/a" } }
  - prompt: 整理成表格存起来
    steps:
      - write: { path: notes/水壶.md, content: "| 容量 | 价格 |\n|---|---|\n| 1.7 升 | {{found}} 元 |\n" }
    reply: 已存到 notes/水壶.md。
    check: { file: { path: notes/水壶.md, contains: "239" } }
