// Reports as jest goes. Its own JSON report comes at the very end, so a hang or a crash would lose every result.
const { nameOf, open, report, reportEarly, reportEnd, reportStart } = require('./report.cjs');

const resultOf = (file, { ancestorTitles, title, status, failureMessages, duration, location }) => ({
  file,
  line: location?.line,
  ms: duration,
  name: nameOf([...ancestorTitles, title]),
  status: status === 'passed' ? 'pass' : status === 'failed' ? 'fail' : 'skip',
  output: failureMessages?.join('\n'),
});

module.exports = class {
  onRunStart() {
    open();
  }

  onTestStart({ path }) {
    reportStart(path, '');
  }

  onTestCaseStart({ path }, { ancestorTitles, title }) {
    reportStart(path, nameOf([...ancestorTitles, title]));
  }

  onTestCaseResult({ path }, test) {
    reportEarly(resultOf(path, test));
  }

  onTestResult({ path }, { testResults, testExecError, failureMessage }) {
    for (const test of testResults) report(resultOf(path, test));
    if (testExecError && !testResults.some(({ status }) => status === 'failed')) {
      report({ file: path, name: '', status: 'fail', output: failureMessage ?? '' });
    }
  }

  onRunComplete() {
    reportEnd();
  }
};
