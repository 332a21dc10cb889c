// Finds what a program written against the released types would miss in the current ones. See types.ts for the data.

const ABSENT = ['undefined', 'null'];
const ANYTHING = ['unknown', 'any'];

/** One line for each break. An added export, union member, optional input or property of a result is none. */
export function brokenTypes(released, current) {
  const compare = comparison(released.shapes, current.shapes);
  return Object.entries(released.exports).flatMap(([path, index]) =>
    path in current.exports ? compare(index, current.exports[path], { path, isInput: false }) : [`${path} is gone`],
  );
}

/** `at.isInput` says that the user's program supplies the value, and Clawproof takes it. */
function comparison(before, after) {
  const results = new Map();
  const membersOf = (shapes, index) =>
    shapes[index].union?.flatMap((member) => membersOf(shapes, member)) ??
    [shapes[index]].filter(({ text }) => text !== 'never');
  const inside = (at, step, isInput = at.isInput) => ({ path: at.path + step, isInput });

  function compare(old, now, at) {
    const key = `${old} ${now} ${at.isInput}`;
    if (!results.has(key)) {
      // A type that refers to itself is taken as kept while it is being compared.
      results.set(key, []);
      results.set(key, compareUnions(membersOf(before, old), membersOf(after, now), at));
    }
    return results.get(key);
  }

  function compareUnions(old, now, at) {
    const has = (members, texts) => members.some(({ text }) => texts.includes(text));
    if (at.isInput && has(now, ANYTHING)) return [];
    if (!at.isInput && has(old, ['void'])) return [];
    const absent = at.isInput ? [] : ABSENT.filter((text) => has(now, [text]) && !has(old, [text]));
    return [
      ...absent.map((text) => `${at.path} may be ${text}`),
      ...old.flatMap((member) => {
        const attempts = now
          .filter((other) => isSameKind(member, other))
          .map((other) => compareMembers(member, other, at));
        const closest = attempts.toSorted((a, b) => a.length - b.length)[0];
        return closest ?? [`${at.path} has lost ${member.text ?? member.name ?? 'an object type'}`];
      }),
    ];
  }

  function isSameKind(old, now) {
    if (old.text) return now.text !== undefined && [old.text, old.base].includes(now.text);
    if (old.name) return old.name === now.name || (old.name === 'Array' && now.name === 'ReadonlyArray');
    return now.props !== undefined;
  }

  function compareMembers(old, now, at) {
    if (old.text) return [];
    if (old.name) {
      if (old.name !== now.name && !at.isInput) return [`${at.path} is read-only`];
      if (old.args.length !== now.args.length) return [`${at.path} has another length`];
      return old.args.flatMap((arg, index) => compare(arg, now.args[index], inside(at, '[]')));
    }
    return [
      ...compareSlots(old.props, now.props, at, (name) => `.${name}`),
      ...['calls', 'constructs'].flatMap((kind) =>
        old[kind].flatMap((signature) => {
          const attempts = now[kind].map((other) => compareSignatures(signature, other, at));
          return attempts.toSorted((a, b) => a.length - b.length)[0] ?? [`${at.path} cannot be called`];
        }),
      ),
    ];
  }

  function compareSignatures(old, now, at) {
    return [
      ...compareSlots(old.params, now.params, inside(at, '', !at.isInput), (index) => `(argument ${index})`),
      ...compare(old.returns, now.returns, inside(at, '()')),
    ];
  }

  /** Properties by name, or parameters by position. */
  function compareSlots(old, now, at, stepTo) {
    return [...new Set([...Object.keys(old), ...Object.keys(now)])].flatMap((key) => {
      const here = inside(at, stepTo(key));
      const [was, is] = [old, now].map((slots) => (Object.hasOwn(slots, key) ? slots[key] : undefined));
      if (!is) return [`${here.path} is gone`];
      if (at.isInput && is[1] === '' && was?.[1] !== '') return [`${here.path} is required`];
      return was ? compare(was[0], is[0], here) : [];
    });
  }

  return compare;
}
