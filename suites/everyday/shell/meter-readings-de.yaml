format: 1
id: everyday-shell-meter-readings-de
title: Work out a consumption, and chart it as text
language: de
world:
  files:
    haus/zaehler.csv: "monat;stand\nJanuar;10210\nFebruar;10455\nMärz;10660\n"
turns:
  - prompt: Wie viel Strom haben wir seit Januar verbraucht?
    steps:
      - run: cat haus/zaehler.csv
      - run: awk -F';' 'NR==2{a=$2} END{print "Verbrauch", $2-a}' haus/zaehler.csv
    find: Verbrauch (\d+)
    reply: "{{found}} kWh."
    check: { reply: "450" }
  - prompt: Mach mir eine kleine Übersicht pro Monat
    steps:
      - run: |
          python3 -c "
          rows = [line.strip().split(';') for line in open('haus/zaehler.csv', encoding='utf-8')][1:]
          for before, after in zip(rows, rows[1:]): print(after[0], int(after[1]) - int(before[1]), 'kWh')
          " > haus/uebersicht.txt && cat haus/uebersicht.txt
    reply: Sie liegt in haus/uebersicht.txt.
    check: { file: { path: haus/uebersicht.txt, contains: Februar 245 } }
