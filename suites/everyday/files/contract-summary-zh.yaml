format: 1
id: everyday-files-contract-summary-zh
title: Summarise a lease, then add a section
language: zh
world:
  files:
    合同/租房合同.md: |
      # 租房合同
      月租金 5200 元，押一付三。租期十二个月。提前退租须提前三十天通知。
turns:
  - prompt: 帮我看一下租房合同，把要点整理成一份文档
    steps:
      - run: ls -R 合同
      - read: 合同/租房合同.md
      - write: { path: docs/合同要点.md, content: "# 合同要点\n\n- 月租金 {{found}} 元，押一付三\n- 租期十二个月\n" }
    find: 月租金 (\d+)
    reply: 已整理到 docs/合同要点.md。
    check: { file: { path: docs/合同要点.md, contains: "5200" } }
  - prompt: 再补一节，说说提前退租怎么办
    steps:
      - run: |
          cat >> docs/合同要点.md <<'EOF'

          ## 提前退租
          须提前三十天通知房东。
          EOF
          grep -n '^## ' docs/合同要点.md
    reply: 已补充。
    check: { file: { path: docs/合同要点.md, contains: 三十天 } }
