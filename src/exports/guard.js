export * from '#code/guard/index';
