#!/usr/bin/env node
import { useAcceptedNode } from '../src/setup/portable/relaunch.js';

await useAcceptedNode();
await import('../src/exports/cli.js');
