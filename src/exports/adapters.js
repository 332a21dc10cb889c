export * from '#code/adapters/index';
