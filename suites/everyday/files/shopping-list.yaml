format: 1
id: everyday-files-shopping-list
title: Add to a list that is already there, and tick something off
language: en
world:
  files:
    lists/shopping.md: |
      - [ ] oat milk
      - [ ] lentils
turns:
  - prompt: Add coffee filters to my shopping list
    steps:
      - run: find . -iname "*shopping*" -not -path "./.git/*"
      - read: lists/shopping.md
      - call: { tool: edit, args: { path: lists/shopping.md, edits: [{ oldText: "- [ ] lentils", newText: "- [ ] lentils\n- [ ] coffee filters" }] } }
    check: { file: { path: lists/shopping.md, contains: coffee filters } }
  - prompt: got the lentils
    steps:
      - call: { tool: edit, args: { path: lists/shopping.md, edits: [{ oldText: "- [ ] lentils", newText: "- [x] lentils" }] } }
    check: { file: { path: lists/shopping.md, contains: "[x] lentils" } }
