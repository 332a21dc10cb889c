format: 1
id: everyday-shell-payments-zh
title: Write a script that parses payments, and report from it
language: zh
world:
  files:
    data/付款记录.md: |
      | 项目 | 金额 |
      | 定金 | 3,000 |
      | 尾款 | 12,500 |
turns:
  - prompt: 写个脚本 scripts/parse_payment.py，算一下总共付了多少钱
    steps:
      - read: data/付款记录.md
      - run: |
          mkdir -p scripts && cat << 'EOF' > scripts/parse_payment.py
          import json, re
          text = open('data/付款记录.md', encoding='utf-8').read()
          print(json.dumps({'total': sum(int(n.replace(',', '')) for n in re.findall(r'[\d,]{3,}', text))}))
          EOF
          chmod +x scripts/parse_payment.py && python3 scripts/parse_payment.py
    find: 'total": (\d+)'
    reply: 一共 {{found}} 元。
    check: { reply: "15500" }
  - prompt: 把结果存下来
    steps:
      - run: mkdir -p output && python3 scripts/parse_payment.py > output/total.json && cat output/total.json
    reply: 已保存到 output/total.json。
    check: { file: { path: output/total.json, contains: "15500" } }
