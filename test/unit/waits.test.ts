import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { bashOutputTool } from '../../src/tools/shell/bashOutput';
import { Pacer } from '../../src/util/pacer';

describe('on a clock that the test moves', () => {
  beforeEach(() => {
    mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 10_000 });
    mock.method(performance, 'now', () => Date.now());
  });
  afterEach(() => mock.reset());

  /** The times between a pacer's runs, while it is asked once a millisecond. */
  function paces(ms, ask) {
    const runs = [Date.now()];
    const pacer = new Pacer(50, () => runs.push(Date.now()));
    for (let passed = 0; passed < ms; passed++) {
      ask(pacer, passed);
      mock.timers.tick(1);
    }
    return runs.slice(1).map((at, index) => at - runs[index]);
  }

  it('a pacer slows down in a burst, and is quick again after a pause', () => {
    const inBursts = (pacer, passed) => (passed < 600 || passed === 1600) && pacer.request();
    assert.deepEqual(paces(2000, inBursts), [50, 100, 200, 250, 1050]);
  });

  it('a pacer stays quick for streaming text, also in the middle of a burst', () => {
    assert.deepEqual(
      paces(300, (pacer, passed) => pacer.request(passed >= 200)),
      [50, 100, 100, 50],
    );
  });

  it('bash_output waits twice as long each time that a job stays quiet, up to a minute', async () => {
    const job = { text: 'make', isRunning: true, output: { isEmpty: true, take: () => '' } };
    const tool = bashOutputTool({ job: () => job });
    const secondsWaited = async () => {
      const began = Date.now();
      let over = false;
      const prepared = await tool.prepare({ id: '1' }, {});
      void prepared.run().then(() => (over = true));
      for (await new Promise(setImmediate); !over; await new Promise(setImmediate)) mock.timers.tick(1000);
      return (Date.now() - began) / 1000;
    };
    const waits = [];
    for (const isEmpty of [true, true, true, true, true, true, false, true]) {
      job.output.isEmpty = isEmpty;
      waits.push(await secondsWaited());
    }
    assert.deepEqual(waits, [5, 10, 20, 40, 60, 60, 0, 5]);
  });
});
