import { main, watchProcess } from '#code/cli/main';

watchProcess();
await main(process.argv.slice(2));
