format: 1
id: everyday-github-open-prs
title: List pull requests, and see why one fails
language: en
world:
  github:
    acme/shop:
      pulls:
        - { number: 55, title: Add walnut to the price list, checks: [{ name: unit-tests, conclusion: fail }] }
      runs:
        - { id: 9001, name: unit-tests, conclusion: failure, log: "AssertionError: walnut has no price" }
turns:
  - prompt: Any open PRs on acme/shop?
    steps:
      - read: "{{skill:github}}"
      - run: gh pr list --repo acme/shop --json number,title,state,author,url
    find: (Add walnut[\w ]+)
    reply: "One: {{found}}."
    check: { reply: walnut }
  - prompt: Is CI green on it?
    steps:
      - run: gh pr checks 55 --repo acme/shop; gh run list --repo acme/shop --limit 10
      - run: gh run view 9001 --repo acme/shop --log-failed
    find: "AssertionError: ([\\w ]+)"
    reply: "No: {{found}}."
    check: { reply: has no price }
