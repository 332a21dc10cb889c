format: 1
id: everyday-shell-scratch-file
title: Work through a temporary file, and use it again in the next turn
language: en
world:
  files:
    club/members.txt: "noor\nsam\nlena\n"
    club/paid.txt: "lena\nnoor\n"
turns:
  - prompt: Who in the club hasn't paid yet?
    steps:
      - run: sort club/members.txt > /tmp/members.sorted && sort club/paid.txt > /tmp/paid.sorted && echo "unpaid $(comm -23 /tmp/members.sorted /tmp/paid.sorted)"
    find: unpaid ([a-z]+)
    reply: Only {{found}}.
    check: { reply: sam }
  - prompt: And how many have?
    steps:
      - run: echo "paid $(comm -12 /tmp/members.sorted /tmp/paid.sorted | wc -l) of $(wc -l < /tmp/members.sorted)"; rm -f /tmp/members.sorted /tmp/paid.sorted
    find: paid (\d+ of \d+)
    reply: "{{found}}."
    check: { reply: 2 of 3 }
