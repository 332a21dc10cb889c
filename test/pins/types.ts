// Reads the types of the package's exports into plain data, which a later version can be compared with.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SymbolFlags, TypeFlags } from 'typescript/sync';

/**
 * `exports` maps "entry point, name, value or type" to an index in `shapes`. A shape is one of:
 * `{ text, base? }`, a primitive or literal; `{ union }`; `{ name, args }`, an array or another package's type; and
 * `{ props, calls, constructs }`. A property or parameter is `[shape, mark]`, where the mark is "", "?" or "...".
 */
export function readTypes(root) {
  const api = new API({ cwd: root });
  try {
    const [{ program, checker }] = api.createSnapshot({ openProjects: [join(root, 'tsconfig.json')] }).getProjects();
    const { shapes, indexOf } = shapeTable(checker);
    const exports = {};
    for (const [entry, { types }] of Object.entries(JSON.parse(readFileSync(join(root, 'package.json'))).exports)) {
      const file = program.getSourceFile(join(root, types.replace('dist', 'src').replace('.d.ts', '.ts')));
      for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(file))) {
        const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
        const name = `${join('clawproof', entry)} ${exported.name}`;
        // A constant's text may be reworded, so only its kind is pinned.
        if (symbol.flags & SymbolFlags.Value)
          exports[`${name} (value)`] = indexOf(checker.getBaseTypeOfLiteralType(checker.getTypeOfSymbol(symbol)));
        if (symbol.flags & SymbolFlags.Type)
          exports[`${name} (type)`] = indexOf(checker.getDeclaredTypeOfSymbol(symbol));
      }
    }
    return { exports, shapes };
  } finally {
    api.close();
  }
}

const isForeign = (symbol) =>
  Boolean(symbol?.flags & (SymbolFlags.Class | SymbolFlags.Interface)) &&
  symbol.declarations.every(({ path }) => /\/node_modules\/|\/lib\.[\w.]+\.d\.ts$/.test(path));

function shapeTable(checker) {
  const shapes = [];
  const indexes = new Map();

  function indexOf(type) {
    if (!indexes.has(type.id)) {
      indexes.set(type.id, shapes.push(null) - 1);
      shapes[indexes.get(type.id)] = shapeOf(type);
    }
    return indexes.get(type.id);
  }

  function shapeOf(type) {
    if (type.isUnionType()) return { union: type.getTypes().map(indexOf) };
    // A type that depends on a type parameter is taken at its widest.
    if (type.isTypeParameter() || type.isConditionalType() || type.isIndexedAccessType())
      return { union: [indexOf(checker.getBaseConstraintOfType(type) ?? checker.getUnknownType())] };
    if (type.isLiteralType()) return { text: checker.typeToString(type), base: typeof type.value };
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return { text: checker.typeToString(type) };
    const args = () => (type.isTypeReference() ? checker.getTypeArguments(type).map(indexOf) : []);
    if (checker.isTupleType(type)) return { name: 'tuple', args: args() };
    if (isForeign(type.getSymbol())) return { name: type.getSymbol().name, args: args().filter(isNotItself(type)) };
    return {
      props: Object.fromEntries([...type.getProperties().flatMap(propertyOf), ...type.getIndexInfos().map(anyKeyOf)]),
      calls: type.getCallSignatures().map(signatureOf),
      constructs: type.getConstructSignatures().map(signatureOf),
    };
  }

  /** An interface's last type argument may be its own `this`. */
  const isNotItself = (type) => (index) => index !== indexes.get(type.id);
  const anyKeyOf = ({ keyType, valueType }) => [`[${checker.typeToString(keyType)}]`, [indexOf(valueType), '?']];

  function propertyOf(symbol) {
    if (/^(__)?#/.test(symbol.name) || symbol.name === 'prototype') return [];
    // The compiler numbers the names of symbols, such as Symbol.asyncDispose, anew in each run.
    const name = symbol.name.replace(/^__@(\w+)@\d+$/, '[Symbol.$1]');
    return [[name, [indexOf(checker.getTypeOfSymbol(symbol)), symbol.flags & SymbolFlags.Optional ? '?' : '']]];
  }

  function signatureOf(signature) {
    const params = signature.getParameters().map((symbol) => {
      const { dotDotDotToken, questionToken, initializer } = symbol.valueDeclaration?.resolve() ?? {};
      const mark = dotDotDotToken ? '...' : questionToken || initializer ? '?' : '';
      return [indexOf(checker.getTypeOfSymbol(symbol)), mark];
    });
    return { params, returns: indexOf(signature.getReturnType()) };
  }

  return { shapes, indexOf };
}
