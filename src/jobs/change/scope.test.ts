import { expect, test } from 'vitest';
import { matcher } from './scope.ts';

test.each([
  ['app/(admin)', 'app/(admin)/page.tsx'],
  ['app/(admin)/**', 'app/(admin)/users/page.tsx'],
  ['app/(.)photo/*.tsx', 'app/(.)photo/page.tsx'],
  ['app/[user-id]/**', 'app/[user-id]/page.tsx'],
  ['app/(shop)/[...slug]', 'app/(shop)/[...slug]/page.tsx'],
  ['app/[[...slug]]/**', 'app/[[...slug]]/page.tsx'],
  ['./src//keys/', 'src/keys/a'],
  ['src/[a-c].ts', 'src/b.ts'],
  ['src/*.(js|ts)', 'src/a.ts'],
  ['src/!(keys)/**', 'src/lib/a.ts'],
  ['src/cafe\u0301', 'src/caf\u00e9/a'],
  ['src/caf\u00e9', 'src/cafe\u0301/a'],
  ['.', 'src/a.ts'],
])('the pattern %s covers %s', (glob, path) => {
  expect(matcher([glob])(path)).toBe(true);
});

test('a name in parentheses is not the name without them', () => {
  expect(matcher(['app/(admin)/**'])('app/admin/page.tsx')).toBe(false);
});
