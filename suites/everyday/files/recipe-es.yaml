format: 1
id: everyday-files-recipe-es
title: Scale a recipe, and make a shopping list from it
language: es
world:
  files:
    recetas/lentejas.md: "Para 4 personas: 350 g de lentejas, 2 zanahorias, 1 cebolla.\n"
turns:
  - prompt: ¿Cuántas lentejas lleva mi receta?
    steps:
      - run: grep -ri "lentejas" recetas/
    find: (\d+) g de
    reply: Lleva {{found}} g para cuatro personas.
    check: { reply: "350" }
  - prompt: Vamos a ser ocho. Hazme la lista de la compra.
    steps:
      - write: { path: listas/compra.md, content: "- 700 g de lentejas\n- 4 zanahorias\n- 2 cebollas\n" }
    reply: Está en listas/compra.md.
    check: { file: { path: listas/compra.md, contains: 700 g } }
