format: 1
id: everyday-files-translate-letter-de
title: Translate a letter, then change its tone
language: de
world:
  files:
    post/letter.txt: "Dear tenant, the water will be off on 9 April from eight until noon.\n"
turns:
  - prompt: Übersetz mir bitte den Brief in post/letter.txt und leg die Übersetzung daneben ab.
    steps:
      - read: post/letter.txt
      - write: { path: post/letter.de.txt, content: "Sehr geehrte Mieter, am {{found}}. April ist das Wasser von acht bis zwölf Uhr abgestellt.\n" }
    find: on (\d+) April
    reply: Die Übersetzung liegt in post/letter.de.txt.
    check: { file: { path: post/letter.de.txt, contains: 9. April } }
  - prompt: Etwas lockerer, das geht an die WG
    steps:
      - write: { path: post/letter.de.txt, content: "Hallo zusammen, am {{found}}. April gibt es von acht bis zwölf kein Wasser.\n" }
    reply: Erledigt.
    check: { file: { path: post/letter.de.txt, contains: Hallo zusammen } }
