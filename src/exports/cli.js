import { main } from '#code/cli/main';

await main(process.argv.slice(2));
