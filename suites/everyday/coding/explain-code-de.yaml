format: 1
id: everyday-coding-explain-code-de
title: Explain a function, and try it out
language: de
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
  - prompt: Was macht eigentlich prices.js im Shop?
    steps:
      - run: cd shop && wc -l src/*.js && sed -n '1,80p' src/prices.js
    find: export const (\w+) = \(
    reply: Sie enthält die Preise und die Funktion {{found}}.
    check: { reply: total }
  - prompt: Was kommt bei drei Metern Eiche raus?
    steps:
      - run: cd shop && node --input-type=module -e "import { total } from './src/prices.js'; console.log('Ergebnis ' + total('oak', 3))"
    find: Ergebnis (\d+)
    reply: "{{found}}. Das ist falsch: sie addiert, statt zu multiplizieren."
    check: { reply: "76" }
