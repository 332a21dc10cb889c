// Preloaded into a scan. At exit it prints every host that the process looked up or connected to, and its peak memory.
import { subscribe } from 'node:diagnostics_channel';

const hosts = new Set();
subscribe('net.client.socket', ({ socket }) => {
  socket.on('connectionAttempt', (address) => hosts.add(address));
  socket.on('lookup', (_error, _address, _family, host) => hosts.add(host));
});
process.on('exit', () => {
  const peakMb = Math.round(process.resourceUsage().maxRSS / 1024);
  process.stderr.write(`watched: ${JSON.stringify({ hosts: [...hosts], peakMb })}\n`);
});
