#!/usr/bin/env node
import module from 'node:module';
import { join } from 'node:path';
import { cacheDirectory } from '../src/setup/portable/cache.js';
import { useAcceptedNode } from '../src/setup/portable/relaunch.js';

await useAcceptedNode();
// In a clone, this also saves loading Node's type stripper, which takes longer than `--help` itself.
module.enableCompileCache(join(cacheDirectory(), 'compiled'));
await import('../src/exports/cli.js');
