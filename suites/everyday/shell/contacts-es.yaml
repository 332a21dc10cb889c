format: 1
id: everyday-shell-contacts-es
title: Convert a CSV file, and remove its duplicates
language: es
world:
  files:
    datos/invitados.csv: "nombre,mesa\nLucía,1\nMateo,2\nLucía,1\n"
turns:
  - prompt: Pásame la lista de invitados a JSON
    steps:
      - read: datos/invitados.csv
      - run: |
          node -e "const rows = require('fs').readFileSync('datos/invitados.csv', 'utf8').trim().split('\n').slice(1).map((line) => line.split(',')); console.log(JSON.stringify(rows.map(([nombre, mesa]) => ({ nombre, mesa }))))" > datos/invitados.json
    reply: Está en datos/invitados.json.
    check: { file: { path: datos/invitados.json, contains: Mateo } }
  - prompt: Hay alguien repetido, quítalo del JSON
    steps:
      - run: |
          python3 - <<'PY'
          import json
          path = 'datos/invitados.json'
          unique = list({guest['nombre']: guest for guest in json.load(open(path, encoding='utf-8'))}.values())
          json.dump(unique, open(path, 'w', encoding='utf-8'), ensure_ascii=False)
          print('quedan', len(unique))
          PY
    find: (quedan \d+)
    reply: Listo, {{found}}.
    check: { reply: quedan 2, file: { path: datos/invitados.json, contains: Lucía } }
