format: 1
id: everyday-coding-small-tool-zh
title: Start a small project, then change it
language: zh
turns:
  - prompt: 帮我写个小工具，把摄氏度换算成华氏度，放在 tools/temp 下面
    steps:
      - write: { path: tools/temp/convert.py, content: "import sys\n\nprint(f'{float(sys.argv[1]) * 1.8 + 32:.0f} F')\n" }
      - write: { path: tools/temp/README.md, content: "用法：`python3 convert.py 20`\n" }
      - run: cd tools/temp && python3 convert.py 20
    find: (\d+ F)
    reply: 写好了，20 度是 {{found}}。
    check: { reply: 68 F }
  - prompt: 保留一位小数，然后建个 git 仓库提交一下
    steps:
      - call: { tool: edit, args: { path: tools/temp/convert.py, edits: [{ oldText: ":.0f", newText: ":.1f" }] } }
      - run: cd tools/temp && python3 convert.py 21 && git init -q && git add . && git -c user.name=Owner -c user.email=owner@home.example commit -m "温度换算"
    find: (2 files changed)
    reply: 已提交：{{found}}。
    check: { reply: 2 files changed, file: { path: tools/temp/convert.py, contains: ":.1f" } }
