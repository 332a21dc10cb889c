format: 1
id: everyday-files-timeline-zh
title: Build a timeline from chat records, and check it
language: zh
world:
  files:
    records/客服记录.md: |
      6月18日 下单，订单号 88213。
      6月20日 收到的型号不对。
      6月21日 客服承诺换货。
turns:
  - prompt: 根据客服记录，生成 analysis/timeline.json，每一步要有日期和事件
    steps:
      - read: records/客服记录.md
      - run: |
          mkdir -p analysis && python3 - <<'PY'
          import json
          from pathlib import Path
          lines = Path('records/客服记录.md').read_text(encoding='utf-8').splitlines()
          steps = [dict(zip(('date', 'event'), line.split(' ', 1))) for line in lines]
          Path('analysis/timeline.json').write_text(json.dumps(steps, ensure_ascii=False, indent=2), encoding='utf-8')
          PY
    reply: 时间线已生成。
    check: { file: { path: analysis/timeline.json, contains: 客服承诺换货 } }
  - prompt: 核对一下，订单号是多少？
    steps:
      - run: grep -n "订单号" analysis/timeline.json records/客服记录.md
    find: 订单号 (\d+)
    reply: 订单号是 {{found}}，两处一致。
    check: { reply: "88213" }
