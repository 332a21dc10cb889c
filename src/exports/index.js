export * from '#code/index';
