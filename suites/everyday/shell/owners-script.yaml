format: 1
id: everyday-shell-owners-script
title: Run a script of the owner's, and keep its output
language: en
world:
  files:
    bin/rota.sh: |
      #!/bin/sh
      echo "week ${1:-1}: $(sed -n "${1:-1}p" rota.txt)"
    rota.txt: "Ines\nKofi\nMarta\n"
turns:
  - prompt: Whose turn is it for the bins in week 2? There's a script for it.
    steps:
      - run: ls bin && cat bin/rota.sh
      - run: sh bin/rota.sh 2
    find: "week 2: (\\w+)"
    reply: It is {{found}}'s turn.
    check: { reply: Kofi }
  - prompt: Print all three weeks to a file for the fridge
    steps:
      - run: for week in 1 2 3; do sh bin/rota.sh "$week"; done | tee fridge.txt
    check: { file: { path: fridge.txt, contains: "week 3: Marta" } }
