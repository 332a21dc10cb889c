format: 1
id: everyday-shell-expenses-script
title: Write a script over a CSV file, run it, and extend it
language: en
world:
  files:
    data/expenses.csv: |
      date,category,amount
      2026-03-01,food,42
      2026-03-02,travel,118
      2026-03-04,food,31
turns:
  - prompt: How much did I spend in March? The export is in data/.
    steps:
      - run: head -5 data/expenses.csv
      - write:
          path: scripts/expenses.py
          content: |
            import csv
            rows = list(csv.DictReader(open('data/expenses.csv')))
            print('total', sum(int(row['amount']) for row in rows))
      - run: python3 scripts/expenses.py
    find: total (\d+)
    reply: You spent {{found}}.
    check: { reply: "191" }
  - prompt: and just on food?
    steps:
      - call: { tool: edit, args: { path: scripts/expenses.py, edits: [{ oldText: "print('total'", newText: "print('food', sum(int(row['amount']) for row in rows if row['category'] == 'food'))\nprint('total'" }] } }
      - run: python3 scripts/expenses.py
    find: food (\d+)
    reply: "{{found}} went on food."
    check: { reply: "73" }
