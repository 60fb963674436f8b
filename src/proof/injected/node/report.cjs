// Writes the reports of the JavaScript runners, one JSON line a test.
const { appendFileSync, rmSync } = require('node:fs');
const { threadId } = require('node:worker_threads');

const path = `${process.env.TICKMARK_REPORT}${process.pid}_${threadId}`;
const line = (result) => `${JSON.stringify(result)}\n`;

/** A report shows that a runner has started, even if it finds no test. */
exports.open = () => appendFileSync(`${path}.results`, '');
exports.report = ({ ms, ...result }) =>
  appendFileSync(`${path}.results`, line(Number.isFinite(ms) ? { ...result, seconds: ms / 1000 } : result));

/** What is known of a test before the runner reports it. It counts only if the process hangs or ends early. */
exports.reportEarly = (result) => appendFileSync(`${path}.running`, line(result));
exports.reportStart = (file, name) => exports.reportEarly({ file, name, status: 'fail', isUnfinished: true });
exports.reportEnd = () => rmSync(`${path}.running`, { force: true });

exports.nameOf = (titles) => titles.filter(Boolean).join(' › ');
