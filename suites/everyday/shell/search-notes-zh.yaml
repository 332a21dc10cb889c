format: 1
id: everyday-shell-search-notes-zh
title: Search the workspace, and count what was found
language: zh
world:
  files:
    工作/周报-10.md: "本周收到投诉一起，编号 T-204。\n"
    工作/周报-11.md: "投诉已处理完毕。\n"
turns:
  - prompt: 我之前在哪儿提到过投诉的事？
    steps:
      - run: grep -rn "投诉" . --include="*.md" | head -20
    find: (T-\d+)
    reply: 在周报里，编号是 {{found}}。
    check: { reply: T-204 }
  - prompt: 一共几份周报提到了
    steps:
      - run: cd 工作 && echo "共 $(grep -l "投诉" *.md | wc -l) 份"
    find: (共 \d+ 份)
    reply: "{{found}}。"
    check: { reply: 共 2 份 }
