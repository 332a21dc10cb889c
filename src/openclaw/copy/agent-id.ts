/** An agent's id as OpenClaw spells it. */
export function normalizeId(id: string | undefined): string {
  const lower = (id ?? '').trim().toLowerCase();
  if (/^[a-z0-9][\w-]{0,63}$/.test(lower)) return lower;
  return (
    lower
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+|-+$/g, '')
      .slice(0, 64) || 'main'
  );
}
