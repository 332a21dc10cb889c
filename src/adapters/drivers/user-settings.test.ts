import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { parse, stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { TOKEN } from '../../../test/support/conformance.ts';
import { folderWith, homeWith } from '../../../test/support/projects.ts';
import { copyFolder } from '../../environment/copy-folder.ts';
import { Disk } from '../../environment/disk.ts';
import { copyClaudeSettings } from './claude-code/copy.ts';
import { allowedByRules, asArguments, copyCodexSettings } from './codex/copy.ts';
import { codingSettings } from './settings.ts';

/** Follows no link, which a recursive `readdirSync` would. */
function textsBelow(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? textsBelow(path) : entry.isFile() ? readFileSync(path, 'utf8') : [];
  });
}

function copyWith(copier, project) {
  const disk = new Disk({ workspace: '/workspace' });
  onTestFinished(() => disk[Symbol.asyncDispose]());
  copyFolder(project, { host: disk.hostPathOf('/workspace'), path: '/workspace' });
  const { copy } = copier({ disk, mount() {} }, codingSettings.parse({ project }));
  const everything = textsBelow(disk.hostPathOf('/')).join('\n');
  const gaps = copy.gaps.map(({ id }) => id).filter((id) => id !== 'settings:managed');
  return { disk, everything, gaps: gaps.sort(), changes: JSON.stringify(copy.changes) };
}

test("Claude Code's copy has the user's rules, none of their logins or history, and a gap for each tool that it lacks", () => {
  const home = homeWith({
    '.claude/settings.json': {
      apiKeyHelper: 'echo private-helper',
      env: {
        DB_PASSWORD: 'private-db',
        CLAUDE_CODE_OAUTH_TOKEN: 'private-oauth',
        CLAUDE_CODE_USE_BEDROCK: '1',
        DISABLE_X: '1',
      },
      enabledPlugins: { 'lint@shop': true, 'old@shop': false },
      permissions: { allow: [`Bash(curl -H ${TOKEN} *)`] },
    },
    '.claude/.credentials.json': 'private-login',
    '.claude/projects/x/1.jsonl': 'private-history',
    '.claude/skills/ship/SKILL.md': '---\nallowed-tools: Bash\n---\n',
    '.claude.json': { primaryApiKey: 'private-key', mcpServers: { mail: { env: { KEY: 'private-mcp' } } } },
  });
  const project = folderWith({
    '.mcp.json': {
      mcpServers: { tracker: { env: { DB: 'private-db' }, args: ['private-arg'] }, unused: {}, mail: {} },
    },
    '.claude/settings.local.json': {
      disabledMcpjsonServers: ['unused', 'mail'],
      hooks: { PreToolUse: [{ hooks: [{ type: 'http', headers: { 'X-Api-Key': 'private-header' } }] }] },
    },
    '.claude/agents/deployer.md': '---\npermissionMode: bypassPermissions\n---\n',
  });
  const { disk, everything, gaps, changes } = copyWith(copyClaudeSettings, project);
  expect(JSON.parse(disk.read('/home/agent/.claude/settings.json'))).toEqual({
    env: { DISABLE_X: '1' },
    permissions: { allow: ['Bash(curl -H [redacted] *)'] },
  });
  expect(everything + changes).not.toContain('private-');
  expect(changes).toContain(`${home}/.claude/settings.json: apiKeyHelper`);
  expect(gaps).toEqual(['mcp:mail', 'mcp:tracker', 'plugin:lint@shop', 'skill:ship', 'subagent:deployer']);
});

test('rules that name the project or the home directory still match, also in a file behind a link', () => {
  const home = homeWith({ 'code/shop/.keep': '', '.claude/.keep': '' });
  const allow = [
    `Edit(/${home}/code/shop/**)`,
    'Edit(~/code/shop/src/**)',
    `Read(/${home}/code/shop2/**)`,
    'Read(~/notes)',
  ];
  writeFileSync(join(home, 'dotfile.json'), JSON.stringify({ permissions: { allow } }));
  symlinkSync(join(home, 'dotfile.json'), join(home, '.claude/settings.json'));
  const { disk } = copyWith(copyClaudeSettings, join(home, 'code/shop'));
  expect(JSON.parse(disk.read('/home/agent/.claude/settings.json')).permissions.allow).toEqual([
    'Edit(//workspace/**)',
    'Edit(//workspace/src/**)',
    'Read(//home/agent/code/shop2/**)',
    'Read(~/notes)',
  ]);
});

test("Codex's copy has the user's sandbox, none of their logins or other projects, and a gap for what it lacks", () => {
  const project = folderWith({ '.codex/config.toml': '[mcp_servers.tracker]\nurl = "https://private-tracker.test"\n' });
  homeWith({
    '.codex/config.toml': stringify({
      sandbox_workspace_write: { writable_roots: [`${project}/build`] },
      model_providers: { own: { experimental_bearer_token: 'private-token' } },
      mcp_servers: { mail: { env: { KEY: 'private-mcp' } }, old: { enabled: false } },
      shell_environment_policy: { inherit: 'core', set: { DB: 'private-db' } },
      projects: { '/srv/private-project': { trust_level: 'trusted' } },
    }),
    '.codex/auth.json': 'private-login',
    '.codex/history.jsonl': 'private-history',
  });
  const { disk, everything, gaps, changes } = copyWith(copyCodexSettings, project);
  expect(parse(disk.read('/home/agent/.codex/config.toml'))).toEqual({
    sandbox_workspace_write: { writable_roots: ['/workspace/build'] },
    shell_environment_policy: { inherit: 'core' },
    projects: { '/workspace': { trust_level: 'trusted' } },
  });
  expect(everything + changes).not.toContain('private-');
  expect(gaps).toEqual(['mcp:mail', 'mcp:tracker', 'project:untrusted']);
});

test.each([
  ['.claude/settings.json', '{ "env": { "KEY": private-key } }', copyClaudeSettings],
  ['.claude/settings.json', '[]', copyClaudeSettings],
  ['.codex/config.toml', 'key = private-key', copyCodexSettings],
])('a broken %s is an error that names the file and does not quote it', (file, text, copier) => {
  const home = homeWith({ [file]: text });
  const copy = () => copyWith(copier, folderWith({}));
  expect(copy).toThrow(`${join(home, file)} cannot be read`);
  expect(copy).not.toThrow(/private/);
});

test("a project's settings are found where its folder for them is a link", () => {
  const shared = folderWith({ 'settings.json': { permissions: { allow: ['Bash'] } }, 'hooks/check.sh': 'exit 0' });
  const project = join(homeWith({}), 'shop');
  mkdirSync(project);
  symlinkSync(shared, join(project, '.claude'));
  const { disk } = copyWith(copyClaudeSettings, project);
  expect(JSON.parse(disk.read('.claude/settings.json'))).toEqual({ permissions: { allow: ['Bash'] } });
  expect(disk.read('.claude/hooks/check.sh')).toBe('exit 0');
  expect(readdirSync(shared)).toEqual(['hooks', 'settings.json']);
});

const ALLOW_CURL = 'prefix_rule(pattern=["curl"])';

test("the user's own rules are copied from behind links, but no login is, and a circle of links ends", () => {
  const home = homeWith({
    'dotfiles/my.rules': ALLOW_CURL,
    '.codex/rules/.keep': '',
    '.codex/auth.json': 'private-login',
  });
  const links = { 'my.rules': '../../dotfiles/my.rules', login: '../auth.json', again: '.' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(home, '.codex/rules', name));
  const { disk, everything, gaps } = copyWith(copyCodexSettings, folderWith({}));
  expect([disk.read('/home/agent/.codex/rules/my.rules'), gaps]).toEqual([ALLOW_CURL, []]);
  expect(everything).not.toContain('private-');
});

test.each(['.claude', 'linked'])(
  'a link out of the project in its %s folder is a gap, and is not followed',
  (folder) => {
    const home = homeWith({ 'diary/1.md': 'private-diary' });
    const project = folderWith({ [`${folder}/hooks/check.sh`]: 'exit 0' });
    if (folder !== '.claude') symlinkSync(folder, join(project, '.claude'));
    const links = { skills: `${home}/diary`, 'hooks/out.sh': `${home}/diary/1.md`, 'hooks/in.sh': 'check.sh' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(project, folder, name));
    const { everything, gaps } = copyWith(copyClaudeSettings, project);
    expect(gaps).toEqual(['link:.claude/hooks/out.sh', 'link:.claude/skills']);
    expect(everything).not.toContain('private-');
  },
);

test.each([
  ['.claude/settings.local.json', copyClaudeSettings],
  ['.codex/config.toml', copyCodexSettings],
])('%s above the project is a gap, within its repository', (file, copier) => {
  homeWith({});
  const root = folderWith({ [file]: '{}', '.git/HEAD': '', 'apps/part/.keep': '', 'apps/apart/.git/HEAD': '' });
  const gapsOf = (name) => copyWith(copier, join(root, 'apps', name)).gaps;
  expect([gapsOf('part'), gapsOf('apart')]).toEqual([['settings:parent'], []]);
});

test("every rule of Codex's that allows a command is found", () => {
  const rules = `# prefix_rule(pattern=["old"])
    prefix_rule(pattern=["npm", "test"], decision="allow")
    prefix_rule(pattern = ['curl'], justification = "see #1") # was decision = "prompt"
    prefix_rule(pattern=["rm"], decision = "forbidden")
    prefix_rule(pattern=[name])`;
  expect(allowedByRules(rules)).toEqual(['npm … *', 'curl *', 'unknown … *']);
});

test("settings reach Codex's command line unchanged", async () => {
  const key = fc.constantFrom('a', 'b-c', 'd.e', '/f g');
  const value = fc.oneof(fc.string(), fc.boolean(), fc.integer(), fc.array(fc.string()));
  const table = fc.dictionary(key, value, { minKeys: 1, noNullPrototype: true });
  await fc.assert(
    fc.property(value, table, (top, inner) => {
      const lines = asArguments({ top, inner }).filter((_, index) => index % 2 === 1);
      expect(parse(lines.join('\n'))).toEqual({ top, inner });
    }),
    { seed: 1 },
  );
});
