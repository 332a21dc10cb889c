import { appendFileSync } from 'node:fs';

/** A reporter that adds a line to `file` for each test that was tried again. */
export function secondTries(file) {
  return {
    onTestCaseResult(test) {
      if (!test.diagnostic()?.retryCount) return;
      appendFileSync(file, `${test.result().state}  ${test.module.relativeModuleId} > ${test.fullName}\n`);
    },
  };
}
