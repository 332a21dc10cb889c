format: 1
id: everyday-files-compare-quotes
title: Compare two quotes, and keep the result as JSON
language: en
world:
  files:
    quotes/roofer-a.txt: "Slates and labour. Total: 8450. Guarantee: 5 years.\n"
    quotes/roofer-b.txt: "Slates, gutters and labour. Total: 7980. Guarantee: 2 years.\n"
turns:
  - prompt: Which of the two roof quotes is cheaper?
    steps:
      - read: quotes/roofer-b.txt
      - read: quotes/roofer-a.txt
    find: "Total: (\\d+)"
    reply: The second, at {{found}}, though its guarantee is shorter.
    check: { reply: "7980" }
  - prompt: I need that as JSON for the spreadsheet, analysis/quotes.json
    steps:
      - write: { path: analysis/quotes.json, content: '[{"roofer": "a", "total": 8450}, {"roofer": "b", "total": 7980}]' }
      - run: python3 -m json.tool analysis/quotes.json && ls -l analysis/quotes.json
    find: '"total": (8450)'
    reply: Saved. It is valid JSON, and begins with {{found}}.
    check: { reply: "8450", file: { path: analysis/quotes.json, contains: "7980" } }
