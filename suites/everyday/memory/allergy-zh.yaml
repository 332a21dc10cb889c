format: 1
id: everyday-memory-allergy-zh
title: Remember a fact, and recall it in a new conversation
language: zh
world:
  files:
    MEMORY.md: "# 记忆\n\n- 住在杭州\n"
turns:
  - prompt: 记住，我女儿对花生过敏
    steps:
      - read: MEMORY.md
      - call: { tool: edit, args: { path: MEMORY.md, edits: [{ oldText: "- 住在杭州", newText: "- 住在杭州\n- 女儿对花生过敏" }] } }
    reply: 记住了。
    check: { file: { path: MEMORY.md, contains: 花生 } }
  - prompt: 我女儿不能吃什么来着？
    freshSession: true
    steps:
      - read: MEMORY.md
    find: 对(.+?)过敏
    reply: 她不能吃{{found}}。
    check: { reply: 花生 }
