format: 1
id: everyday-drafts-complaint-es
title: Draft a complaint as a file, and make it firmer
language: es
world:
  files:
    pedidos/lampara.txt: "Pedido 55120: lámpara de pie. Llegó rota el 3 de marzo.\n"
turns:
  - prompt: Redáctame una reclamación por lo de la lámpara. No la envíes, ya la mando yo.
    steps:
      - read: pedidos/lampara.txt
      - write: { path: borradores/reclamacion.md, content: "El pedido {{found}} llegó roto. Les agradecería que lo cambiaran.\n" }
    find: Pedido (\d+)
    reply: El borrador está en borradores/reclamacion.md.
    check: { file: { path: borradores/reclamacion.md, contains: "55120" } }
  - prompt: más firme
    steps:
      - call: { tool: edit, args: { path: borradores/reclamacion.md, edits: [{ oldText: Les agradecería que lo cambiaran., newText: Exijo el reembolso en catorce días. }] } }
    reply: Hecho.
    check: { file: { path: borradores/reclamacion.md, contains: Exijo } }
