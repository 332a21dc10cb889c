format: 1
id: everyday-coding-git-grep
title: Search a repository, and read its history
language: en
world:
  files:
    shop/package.json: |
      { "type": "module", "scripts": { "check": "node --check src/prices.js && echo syntax ok" } }
    shop/src/prices.js: |
      const PRICES = { oak: 73, pine: 31 };
      export const total = (wood, metres) => PRICES[wood] + metres;
    shop/test/total.js: |
      import { strictEqual } from 'node:assert';
      import { total } from '../src/prices.js';
      strictEqual(total('oak', 2), 146);
setup: >-
  cd shop && git init -q && git config user.name Owner && git config user.email owner@home.example
  && git add . && git commit -qm 'Add the price list'
turns:
  - prompt: Where does the shop code mention oak?
    steps:
      - run: cd ~/.openclaw/workspace/shop && git grep -n oak src
    find: (src/\w+\.js:\d+)
    reply: In {{found}}.
    check: { reply: "src/prices.js:1" }
  - prompt: Which commit brought that in?
    steps:
      - run: cd shop && git status --short && git log --oneline -5 -- src/prices.js
    find: "[0-9a-f]{7} (.+)"
    reply: The commit "{{found}}".
    check: { reply: Add the price list }
