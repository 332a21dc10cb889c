format: 1
id: everyday-shell-access-log
title: Count errors in a log with a pipeline, and save the worst paths
language: en
world:
  files:
    logs/access.log: |
      192.0.2.4 GET /cart 500
      192.0.2.9 GET /home 200
      192.0.2.4 POST /cart 500
      192.0.2.7 GET /search 500
turns:
  - prompt: The site was flaky last night. Anything in the access log?
    steps:
      - run: wc -l logs/access.log && awk '$4 >= 500 {print $3}' logs/access.log | sort | uniq -c | sort -rn | head
    find: 2 (/\w+)
    reply: Most of the errors were on {{found}}.
    check: { reply: /cart }
  - prompt: Dump those lines somewhere so I can send them to the host
    steps:
      - run: mkdir -p reports && grep ' 500$' logs/access.log > reports/errors.txt && wc -l reports/errors.txt
    check: { file: { path: reports/errors.txt, contains: POST /cart 500 } }
